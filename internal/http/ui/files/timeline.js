// Where a job has spent its time: a bar for each step, or for each stage, on one axis.
import { h } from "./dom.js";
import { between, duration } from "./format.js";
import { badge, toneOf } from "./state.js";

const stageOrder = ["queued", "applying", "scheduling", "pulling", "starting", "running", "terminating", "watching", "rolling_back"];

/** @typedef {{name: string, status: string, word?: string, from: number, length: number | null}} Bar in seconds from the job's creation */

/** @param {any} job @returns {Element} */
export function stepTimeline(job) {
  const bars = job.steps.map((step) => ({
    name: step.name,
    status: step.status,
    word: step.status === "running" ? step.stage : step.status,
    from: step.started_at ? between(job.created_at, step.started_at) : 0,
    length: step.started_at && between(step.started_at, step.finished_at),
  }));
  const waits = stageBars(job).filter((bar) => bar.name === "queued" && bar.length >= 0.5);
  const undoing = stageBars(job).filter((bar) => bar.name === "rolling back");
  return timeline(job, [...waits, ...bars, ...undoing]);
}

/** @param {any} job @returns {Element} */
export function stageTimeline(job) {
  // Each step goes through the stages anew, so with steps the totals have no place on the axis.
  return timeline(job, stageBars(job).map((bar) => (job.steps.length ? { ...bar, from: 0, status: "", word: "" } : bar)));
}

/**
 * A job gives each stage's total alone, and may have been in one several times. So the bars stand in the usual order of the stages.
 * @param {any} job
 * @returns {Bar[]}
 */
function stageBars(job) {
  const seconds = { ...job.timings };
  if (!job.finished_at) {
    const counted = Object.values(seconds).reduce((sum, each) => sum + each, 0);
    seconds[job.stage] = (seconds[job.stage] ?? 0) + Math.max(between(job.created_at, null) - counted, 0);
  }
  let from = 0;
  return [...new Set([...stageOrder, ...Object.keys(seconds)])].filter((stage) => stage in seconds).map((stage) => {
    const bar = { name: stage.replaceAll("_", " "), status: "", word: "", from, length: seconds[stage] };
    from += bar.length;
    return stage === job.stage ? { ...bar, status: job.status, word: job.status } : bar;
  });
}

/** @param {any} job @param {Bar[]} bars @returns {Element} */
function timeline(job, bars) {
  const total = Math.max(between(job.created_at, job.finished_at), 0.001);
  const span = ({ status, from, length }) => {
    const width = Math.min(Math.max((100 * length) / total, 0.6), 100);
    const x = Math.min((100 * from) / total, 100 - width);
    return h("rect", { class: `span tone-${toneOf(status)}`, x: `${x}%`, width: `${width}%`, height: "100%", rx: 3 });
  };
  return h("ol", { class: "card timeline" }, bars.map((bar) => h("li", { "data-key": bar.name },
    h("span", {}, bar.name),
    h("span", {}, bar.word && badge(bar.status, bar.word)),
    h("svg", { class: "bar", "aria-hidden": "true" },
      h("rect", { class: "track", width: "100%", height: "100%", rx: 3 }), bar.length !== null && span(bar)),
    h("span", { class: "took" }, bar.length !== null && duration(bar.length)))));
}
