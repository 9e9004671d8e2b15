// Keeps a view current, and says so when it cannot.
import { Refusal } from "./api.js";
import { h, render } from "./dom.js";
import { clock, sentence } from "./format.js";

export const view = document.getElementById("view");
const banner = document.getElementById("connection");

/** @param {number} milliseconds @returns {Promise<void>} */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Calls refresh again and again while the tab is visible, until it returns true.
 * @param {number} pause the milliseconds between two calls; a slow answer lengthens it
 * @param {() => Promise<boolean | void>} refresh
 */
export async function keepCurrent(pause, refresh) {
  for (let shownAt = null; ; ) {
    const began = performance.now();
    let wait = 2000;
    try {
      const finished = await refresh();
      shownAt = new Date();
      render(banner);
      if (finished) return;
      wait = Math.max(pause, Math.min(3 * (performance.now() - began), 5000));
    } catch (error) {
      showTrouble(error, shownAt);
    }
    await sleep(wait);
    while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/** @param {Error} error @param {Date | null} shownAt */
function showTrouble(error, shownAt) {
  if (error instanceof Refusal) {
    render(banner);
    render(view, h("p", { class: "card empty" }, sentence(error.message), " ", h("a", { href: "/ui" }, "See all apps")));
    return;
  }
  const why = error.constructor === Error ? sentence(error.message) : "podsvc does not answer.";
  render(banner, h("strong", {}, "Disconnected. "), why, " Trying again.", shownAt && ` What you see is from ${clock(shownAt)}.`);
}

/**
 * Names the view, in the tab's title and in the header.
 * @param {string} title
 * @param {...Element} trail
 */
export function setTitle(title, ...trail) {
  document.title = `${title} · podsvc`;
  render(document.getElementById("trail"), trail);
}
