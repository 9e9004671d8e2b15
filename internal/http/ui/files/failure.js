// Why a job has failed, or a process or a pod is unwell, with the evidence.
import { call } from "./api.js";
import { h } from "./dom.js";
import { explain, sentence } from "./format.js";
import { logBox, logLine } from "./parts.js";
import { Reading } from "./reading.js";
import { asOnTerminal } from "./terminal.js";

/** @type {Map<string, Reading<string>>} the logs that failures came without, by their path */
const logs = new Map();

/** @param {string} namespace @param {any} failure a job's error, or a problem @returns {Element} */
export function failureBox(namespace, failure) {
  const fact = (name, value) => (value || value === 0) && h("span", {}, `${name} `, h("code", {}, value));
  const events = failure.events ?? [];
  const eventLine = (event) => logLine(event.time, event.type.toLowerCase(), `${event.reason}: ${event.message}${event.count > 1 ? ` (${event.count} times)` : ""}`);
  return h("div", { class: "callout tone-bad failure", "data-key": `failure ${failure.pod}` },
    h("p", { class: "lead" }, h("strong", {}, failure.reason), " ", failure.message),
    failure.hint && h("p", {}, sentence(failure.hint)),
    h("p", { class: "facts" }, fact("step", failure.step), fact("pod", failure.pod), fact("container", failure.container), fact("exit code", failure.exit_code)),
    failure.log_tail ? tailBox(failure.log_tail) : failure.pod && failure.container && missingLog(namespace, failure),
    events.length > 0 && h("details", {}, h("summary", {}, `Events (${events.length})`), logBox("Events", events.map(eventLine))));
}

/** @param {string} tail @returns {Element} */
function tailBox(tail) {
  return logBox("The end of the container's log", asOnTerminal(tail));
}

/**
 * A failure does not say why it has no log. Asking for the log gives either that or the reason.
 * @param {string} namespace
 * @param {any} failure
 * @returns {Element | false}
 */
function missingLog(namespace, { pod, container }) {
  const path = `/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}/logs?${new URLSearchParams({ container, tail: 50 })}`;
  if (!logs.has(path)) logs.set(path, new Reading(async () => (await (await call(path)).text()).slice(-16_000)));
  const log = logs.get(path);
  log.refresh(10_000);
  const noLog = (why) => h("p", { class: "quiet" }, "There is no log to show. ", why);
  if (log.error?.status === 404) return noLog("The pod is gone. Its container had printed nothing, or podsvc could not read it in time.");
  if (log.error) return noLog(explain(log.error));
  return log.value !== undefined && (log.value ? tailBox(log.value) : noLog("The container has printed nothing."));
}
