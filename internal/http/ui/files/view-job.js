// One job: its verdict with the evidence, its timeline, its commands' output and its log.
import { get } from "./api.js";
import { cancelControl } from "./cancel.js";
import { h, render } from "./dom.js";
import { failureBox } from "./failure.js";
import { between, commandLine, duration, jobName, sentence } from "./format.js";
import { setTitle, view } from "./frame.js";
import { keepCurrent } from "./live.js";
import { commandOutput } from "./output.js";
import { appLink, callout, empty, jobBadge, jobLink, logBox, logLine, metaFacts, section, timeAgo, troubleWith } from "./parts.js";
import { Reading } from "./reading.js";
import { stageTimeline, stepTimeline } from "./timeline.js";

/** @param {string} id */
export function showJob(id) {
  const path = `/v1/jobs/${encodeURIComponent(id)}`;
  const cancel = cancelControl(path);
  const outputs = [commandOutput(path), commandOutput(path, "verify_command")];
  const log = new Reading(async ({ lines, next } = { lines: [], next: 0 }) => {
    const more = await get(`${path}/logs?after=${next}`);
    return { lines: lines.concat(more.items), next: more.next, done: more.done };
  });
  let job;
  const refresh = async () => {
    job = await get(path);
    const hasLog = log.value?.done || log.refused;
    if (!log.value?.done) log.refresh();
    const hasOutput = outputs.map((output) => output.refresh(job)).every(Boolean);
    return Boolean(job.finished_at) && hasLog && hasOutput;
  };
  keepCurrent(700, refresh, () => {
    setTitle(`${job.status}: ${job.namespace} ${jobName(job)}`, appLink(job.namespace), h("span", {}, jobName(job)));
    render(view,
      h("div", { class: "title" }, h("h1", {}, jobName(job)), jobBadge(job), cancel.buttons(job)),
      facts(job),
      metaFacts(job.meta),
      h("div", { class: "stack spaced" }, cancel.notice(job), notices(job)),
      job.steps.length > 0 && section("Steps", stepTimeline(job)),
      job.command?.length > 0 && section(job.kind === "run" ? "Command" : "Release command", h("pre", { class: "card command", tabindex: 0 }, commandLine(job.command))),
      outputs.map((output) => output.section(job)),
      section("Time in each stage", stageTimeline(job)),
      section("Log", h("div", { class: "stack" }, troubleWith("The log", log), log.value && jobLog(log.value))));
  });
}

/** @param {{lines: any[], done: boolean}} log @returns {Element} */
function jobLog({ lines, done }) {
  if (!lines.length) return empty(done ? "podsvc keeps no log of this job." : "Nothing yet.");
  return logBox("The job's log", lines.map((line) => logLine(line.time, line.level, line.message)));
}

/** @param {any} job @returns {Element} */
function facts(job) {
  const { desired, ready } = job.progress;
  return h("p", { class: "facts" },
    h("span", {}, "created ", timeAgo(job.created_at), ` by ${job.created_by}`),
    h("span", {}, `${job.finished_at ? "took" : "so far"} ${duration(between(job.created_at, job.finished_at))}`),
    !job.finished_at && desired > 0 && h("span", {}, `${ready} of ${desired} pods ready`),
    job.result.exit_code !== null && job.kind === "run" && h("span", {}, `exit code ${job.result.exit_code}`),
    job.image && h("span", {}, h("code", {}, job.image)));
}

/** @param {any} job @returns {unknown[]} what a visitor should read first */
function notices(job) {
  const { blocked_by: blocker, waiting_for: ahead } = job.progress;
  const { rolled_back: rolledBack, rollback_error: rollbackError } = job.result;
  return [
    job.error && failureBox(job.namespace, job.error),
    !job.finished_at && !job.error && blocker && callout("warn", blocker.reason, blocker.message),
    job.status === "queued" && ahead && callout("idle", "Queued", "behind ", jobLink(ahead, "another job"), "."),
    rolledBack && callout("idle", "Rolled back.", "The job's changes to the app's processes have been taken back."),
    rollbackError && callout("bad", "Not rolled back.", sentence(rollbackError)),
    job.warnings.map((warning) => callout("warn", "Warning.", sentence(warning.message))),
  ];
}
