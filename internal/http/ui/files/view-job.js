// One job: its verdict with the evidence, its timeline, its command's output and its log.
import { get } from "./api.js";
import { cancelControl } from "./cancel.js";
import { h, render } from "./dom.js";
import { between, duration, jobName, plain, sentence } from "./format.js";
import { keepCurrent, setTitle, view } from "./live.js";
import { followOutput } from "./output.js";
import { appLink, empty, failureBox, jobLink, logBox, logLine, section, timeAgo } from "./parts.js";
import { badge } from "./state.js";
import { stageTimeline, stepTimeline } from "./timeline.js";

/** @param {string} id */
export function showJob(id) {
  const path = `/v1/jobs/${encodeURIComponent(id)}`;
  const lines = [];
  let job;
  let output;
  const draw = () => {
    setTitle(`${job.status}: ${job.namespace} ${jobName(job)}`, appLink(job.namespace), h("span", {}, jobName(job)));
    render(view,
      h("div", { class: "title" }, h("h1", {}, jobName(job)), badge(job.status), !job.finished_at && cancel.buttons()),
      facts(job),
      h("div", { class: "stack spaced" }, cancel.trouble() && callout("bad", "Not canceled.", cancel.trouble()), notices(job)),
      job.steps.length > 0 && section("Steps", stepTimeline(job)),
      output && section(job.kind === "run" ? "Output" : "Output of the release command", outputBox(output)),
      section("Time in each stage", stageTimeline(job)),
      section("Log", lines.length ? logBox("The job's log", lines.map((line) => logLine(line.time, line.level, line.message))) : empty("Nothing yet.")));
  };
  const cancel = cancelControl(path, draw);
  keepCurrent(700, async () => {
    job = await get(path);
    const log = await get(`${path}/logs?after=${lines.at(-1)?.seq ?? 0}`);
    lines.push(...log.items);
    if (job.kind === "run" || job.steps.some((step) => step.name === "release_command")) output ??= followOutput(path, draw);
    draw();
    return Boolean(job.finished_at) && log.done;
  });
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

/** @param {string} tone @param {string} heading @param {...unknown} text @returns {Element} */
function callout(tone, heading, ...text) {
  return h("div", { class: `callout tone-${tone}` }, h("p", {}, h("strong", {}, heading), " ", text));
}

/** @param {any} job @returns {unknown[]} what a visitor should read first */
function notices(job) {
  const { blocked_by: blocker, waiting_for: ahead } = job.progress;
  const { rolled_back: rolledBack, rollback_error: rollbackError } = job.result;
  return [
    job.error && failureBox(job.error),
    !job.finished_at && !job.error && blocker && callout("warn", blocker.reason, blocker.message),
    job.status === "queued" && ahead && callout("idle", "Queued", "behind ", jobLink(ahead, "another job"), "."),
    rolledBack && callout("idle", "Rolled back.", "The job's changes to the app's processes have been taken back."),
    rollbackError && callout("bad", "Not rolled back.", sentence(rollbackError)),
    job.warnings.map((warning) => callout("warn", "Warning.", sentence(warning.message))),
  ];
}

/** @param {import("./output.js").Output} output @returns {Element} */
function outputBox({ text, cut, ended, refusal }) {
  if (!text) return empty(refusal || (ended ? "The command has printed nothing." : "Nothing yet."));
  return logBox("The command's output", cut && "[the start is left out]\n", plain(text));
}
