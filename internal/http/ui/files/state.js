// Shows a health or a status as a shape, a word and a colour, so that none of them has to do alone.
import { h } from "./dom.js";

const tones = {
  good: ["healthy", "succeeded", "up", "current"],
  bad: ["down", "failed", "crashed", "error"],
  warn: ["degraded", "canceling", "canceled"],
  busy: ["rolling", "running", "creating", "starting", "initializing"],
};

const shapes = {
  good: "M2.5 6.5 5 9l4.5-5.5",
  bad: "M3 3l6 6M9 3 3 9",
  warn: "M6 2v5M6 10v0",
  busy: "M10 6a4 4 0 1 1-4-4",
  idle: "M3 6h6",
};

/** @param {string} state @returns {string} good, bad, warn, busy or idle */
export function toneOf(state) {
  return Object.keys(tones).find((tone) => tones[tone].includes(state)) ?? "idle";
}

/** @param {string} state @param {string} word what to call it @returns {Element} */
export function badge(state, word = state) {
  const tone = toneOf(state);
  const shape = h("svg", { viewBox: "0 0 12 12", "aria-hidden": "true" }, h("path", { d: shapes[tone] }));
  return h("span", { class: `state tone-${tone}` }, shape, word.replaceAll("_", " "));
}
