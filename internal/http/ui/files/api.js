// Calls podsvc's public API. No call is a stream: a browser has six connections to a server for all of its tabs.
import { askForToken, token } from "./token.js";

const answerTimeout = 20_000;

/** How far podsvc's clock is ahead of the browser's, in milliseconds. */
let clockOffset = 0;

/** @returns {number} the time by podsvc's clock */
export function now() {
  return Date.now() + clockOffset;
}

/** An answer that says no, and that asking again at once would not change. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Sends a request. If podsvc wants a token, it asks the visitor for one and never returns, since signing in reloads the page.
 * @param {string} path
 * @param {string} method
 * @returns {Promise<Response>} a successful answer
 */
export async function call(path, method = "GET") {
  const response = await fetch(path, {
    method,
    cache: "no-store",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(answerTimeout),
  });
  // The header is in whole seconds, so a small difference means nothing.
  const offset = Date.parse(response.headers.get("Date")) + 500 - Date.now();
  clockOffset = Math.abs(offset) > 2000 ? offset : 0;
  if (response.ok) return response;

  const { status } = response;
  const { detail } = await response.json().catch(() => ({}));
  if (status === 401) {
    askForToken(detail ?? "");
    return new Promise(() => {});
  }
  const message = detail ?? `the answer is ${status}`;
  // A 502 of podsvc's own means that its account lacks a right.
  const passing = status === 429 || (status >= 500 && !(status === 502 && detail));
  throw passing ? new Error(message) : new Refusal(message, status);
}

/** @param {string} path @returns {Promise<any>} */
export async function get(path) {
  return (await call(path)).json();
}
