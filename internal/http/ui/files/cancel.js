// The page's one action: canceling a job, after a second click.
import { call, Refusal } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { view } from "./live.js";

/**
 * @param {string} jobPath
 * @param {() => void} draw shows the view again
 * @returns {{buttons: () => Element, trouble: () => string}}
 */
export function cancelControl(jobPath, draw) {
  let state = "idle";
  let trouble = "";
  view.addEventListener("click", async (event) => {
    if (!event.target.dataset.next) return;
    state = event.target.dataset.next;
    trouble = "";
    draw();
    view.querySelector("[data-next]")?.focus();
    if (state !== "canceling") return;
    try {
      await call(`${jobPath}/cancel`, { method: "POST" });
    } catch (error) {
      state = "idle";
      trouble = error instanceof Refusal ? sentence(error.message) : "The cancel may not have reached podsvc. Try again.";
      draw();
    }
  });
  const button = (next, text, style) => h("button", { type: "button", class: style, "data-next": next }, text);
  const byState = () => ({
    idle: button("asking", "Cancel job"),
    asking: [button("idle", "Keep it running"), button("canceling", "Yes, cancel it", "danger")],
    canceling: h("span", { class: "quiet", role: "status" }, "Canceling…"),
  });
  return { buttons: () => h("div", { class: "end" }, byState()[state]), trouble: () => trouble };
}
