// Calls podsvc's public API. No call is a stream: a browser has six connections to a server for all of its tabs.
import { askForToken, token } from "./token.js";

const answerTimeout = 20_000;
const shortestPause = 2000;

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
  if (!mayPass(status, Boolean(detail))) throw new Refusal(message, status);
  throw Object.assign(new Error(message), { retryAfter: retryAfter(response.headers.get("Retry-After")) });
}

/** The table in docs/using.md. @param {number} status @param {boolean} fromPodsvc @returns {boolean} whether a later call may do better */
function mayPass(status, fromPodsvc) {
  return [408, 429, 500, 503, 504].includes(status) || status >= 520 || (status === 502 && !fromPodsvc);
}

/** @param {string | null} header seconds or a date @returns {number} milliseconds */
function retryAfter(header) {
  return (/^\d+$/.test(header) ? header * 1000 : Date.parse(header) - now()) || 0;
}

/** @param {Error & {retryAfter?: number}} error that of a call @returns {number} the milliseconds to wait before the next */
export function pauseAfter(error) {
  return Math.max(shortestPause, error.retryAfter ?? 0);
}

/** @param {string} path @returns {Promise<any>} */
export async function get(path) {
  return (await call(path)).json();
}
