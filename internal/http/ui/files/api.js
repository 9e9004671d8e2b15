// Calls podsvc's public API.
import { askForToken, token } from "./token.js";

const answerTimeout = 20_000;

/** How far podsvc's clock is ahead of the browser's, in milliseconds. */
let clockOffset = 0;

/** @returns {number} the time by podsvc's clock */
export function now() {
  return Date.now() + clockOffset;
}

/** An answer that says no, and that asking again at once would not change. */
export class Refusal extends Error {}

/**
 * Sends a request, and asks for a token whenever podsvc wants one.
 * @param {string} path
 * @param {{method?: string, endless?: boolean}} options endless is for a stream
 * @returns {Promise<Response>} a successful answer
 */
export async function call(path, { method = "GET", endless = false } = {}) {
  for (;;) {
    const sent = token();
    const response = await fetch(path, {
      method,
      cache: "no-store",
      headers: sent ? { Authorization: `Bearer ${sent}` } : {},
      signal: endless ? null : AbortSignal.timeout(answerTimeout),
    });
    // The header is in whole seconds, so a small difference means nothing.
    const offset = Date.parse(response.headers.get("Date")) + 500 - Date.now();
    clockOffset = Math.abs(offset) > 2000 ? offset : 0;
    if (response.ok) return response;

    const { detail } = await response.json().catch(() => ({}));
    if (response.status !== 401) {
      // A 502 of podsvc's own means that its account lacks a right.
      const passing = response.status === 429 || (response.status >= 500 && !(response.status === 502 && detail));
      throw new (passing ? Error : Refusal)(detail ?? `the answer is ${response.status}`);
    }
    if (!token() || token() === sent) await askForToken();
  }
}

/** @param {string} path @returns {Promise<any>} */
export async function get(path) {
  return (await call(path)).json();
}

/**
 * Is get for a list that a view can do without.
 * @param {string} path
 * @returns {Promise<{items: any[], refusal?: string}>}
 */
export async function getList(path) {
  try {
    return await get(path);
  } catch (error) {
    if (error instanceof Refusal) return { items: [], refusal: error.message };
    throw error;
  }
}
