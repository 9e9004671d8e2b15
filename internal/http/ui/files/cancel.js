// The page's one action: canceling a job, once the visitor has confirmed it.
import { call, Refusal } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { view } from "./frame.js";
import { redraw } from "./live.js";
import { callout, jobLink } from "./parts.js";

/**
 * @param {string} jobPath
 * @returns {{buttons: (job: any) => Element | false, notice: (job: any) => unknown[]}}
 */
export function cancelControl(jobPath) {
  let state = "idle";
  let trouble = "";
  view.addEventListener("click", async (event) => {
    // The second click of a double click was not aimed at what the first has put there.
    if (!event.target.dataset.next || event.detail > 1) return;
    state = event.target.dataset.next;
    trouble = "";
    redraw();
    view.querySelector("[data-next]:last-child")?.focus();
    if (state !== "sent") return;
    try {
      await call(`${jobPath}/cancel`, "POST");
    } catch (error) {
      state = "idle";
      trouble = error instanceof Refusal ? sentence(error.message) : `${sentence(error.message)} It may not have been stored, so try again.`;
      redraw();
    }
  });
  const button = (next, text, style) => h("button", { type: "button", class: style, "data-next": next }, text);
  // The harmless answer takes the first button's place, and its focus.
  const byState = () => ({
    idle: button("asking", "Cancel job"),
    asking: [button("sent", "Yes, cancel it", "danger"), button("idle", "Keep it running")],
    sent: h("span", { class: "quiet", role: "status" }, "Canceling…"),
  });
  const canCancel = (job) => !job.finished_at && (!job.cancel || finishesItsCommand(job));
  return {
    buttons: (job) => canCancel(job) && h("div", { class: "end" }, byState()[state]),
    notice: (job) => [job.cancel && cancelNotice(job), canCancel(job) && trouble && callout("bad", "Not canceled.", trouble)],
  };
}

/** A release that is only superseded lets its command run on. @param {any} job @returns {boolean} */
function finishesItsCommand({ cancel, steps }) {
  return Boolean(cancel.superseded_by) && steps.some((step) => step.name === "release_command" && step.status === "running");
}

/** @param {any} job one that has been asked to stop @returns {Element} */
function cancelNotice(job) {
  const { cancel, status, finished_at: finished } = job;
  const who = cancel.superseded_by ? [jobLink(cancel.superseded_by, "A later job"), ` of ${cancel.by} superseded it`] : `Asked for by ${cancel.by}`;
  if (finishesItsCommand(job)) return callout("warn", "Superseded.", who, ", and waits until its command has ended. Only a cancel stops that.");
  if (!finished) return callout("warn", "Canceling…", who, ".");
  return status === "canceled" ? callout("idle", "Canceled.", who, ".") : callout("idle", "A cancel came too late.", who, ", but the job had its verdict first.");
}
