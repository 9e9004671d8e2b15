// Keeps a view current, and says so when it cannot.
import { pauseAfter, Refusal } from "./api.js";
import { h, render } from "./dom.js";
import { ago, clock, explain } from "./format.js";
import { banner, setTitle, view } from "./frame.js";

/** @type {(() => void) | null} draws the view; null until podsvc has answered, and while it refuses */
let drawView = null;

/** Shows the view again, after a change that came between two refreshes. */
export function redraw() {
  drawView?.();
}

/**
 * Calls refresh and then draw, again and again while the tab is visible, until refresh returns true.
 * @param {number} pause the milliseconds between two calls; a slow answer lengthens it
 * @param {() => Promise<boolean | void>} refresh
 * @param {() => void} draw
 */
export async function keepCurrent(pause, refresh, draw) {
  setInterval(renewAges, 1000);
  for (let shownAt = null; view.isConnected; ) {
    const began = performance.now();
    let wait;
    try {
      const finished = await refresh();
      shownAt = new Date();
      drawView = draw;
      draw();
      render(banner);
      if (finished) return;
      wait = Math.max(pause, Math.min(3 * (performance.now() - began), 5000));
    } catch (error) {
      wait = pauseAfter(error);
      if (error instanceof Refusal) showRefusal(error);
      else render(banner, h("strong", {}, "Disconnected. "), explain(error), " Trying again.", drawView && ` What you see is from ${clock(shownAt)}.`);
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
    while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/** @param {Refusal} refusal */
function showRefusal(refusal) {
  drawView = null;
  setTitle("");
  render(banner);
  render(view, h("p", { class: "card empty" }, explain(refusal), " ", h("a", { href: "/ui" }, "See all apps")));
}

/** Ages go on when nothing is drawn any more, as when a job has finished. */
function renewAges() {
  for (const age of view.querySelectorAll("time.age")) render(age, ago(age.dateTime));
}
