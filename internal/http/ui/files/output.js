// What a job's command prints. It is read anew each time, since a stream would take one of the
// browser's few connections, and a proxy can make one that was cut look whole.
import { call } from "./api.js";
import { h } from "./dom.js";
import { empty, logBox, section, troubleWith } from "./parts.js";
import { Reading } from "./reading.js";
import { asOnTerminal } from "./terminal.js";

const mostCharacters = 200_000;

/**
 * @typedef {object} Output
 * @property {number} size in bytes
 * @property {string} text its end, if it is long
 * @property {string} link where all of it is, if text is only the end
 * @property {boolean} whole whether there can be no more
 */

/**
 * @param {string} jobPath
 * @returns {{refresh: (job: any) => boolean, section: (job: any) => Element | false}} refresh returns true once there is no more to read
 */
export function commandOutput(jobPath) {
  const reading = new Reading((last) => read(jobPath, last));
  return {
    refresh(job) {
      const command = commandOf(job);
      if (!command?.started_at || reading.value?.whole) return true;
      const ended = Boolean(command.finished_at || job.finished_at);
      // The longer it is, the less often it is read: every second at first, and every 11 s at podsvc's limit.
      reading.refresh(ended ? 0 : 1000 + (reading.value?.size ?? 0) / 100, String(ended));
      return reading.refused;
    },
    section: (job) => Boolean(commandOf(job)) && section(job.kind === "run" ? "Output" : "Output of the release command",
      h("div", { class: "stack" }, troubleWith("The output", reading), notes(job, reading.value), outputBox(job, reading))),
  };
}

/** @param {any} job @returns {any} the job or the step that runs a command, if there is one */
function commandOf(job) {
  return job.kind === "run" ? job : job.steps.find((step) => step.name === "release_command");
}

/** @param {string} jobPath @param {Output | undefined} last @returns {Promise<Output>} */
async function read(jobPath, last) {
  const response = await call(`${jobPath}/output`);
  const bytes = await response.arrayBuffer();
  const size = bytes.byteLength;
  // podsvc sends this once the command has ended, and with a length, so that no proxy can hide a cut.
  const whole = response.headers.has("Podsvc-Output-Size");
  // Between the pod's going and the storing of its output, there is nothing to read.
  if (last && !whole && size === 0) return last;
  const text = asOnTerminal(new TextDecoder().decode(bytes, { stream: !whole }));
  if (last?.link) URL.revokeObjectURL(last.link);
  // A link to podsvc itself would lack the token.
  const link = text.length > mostCharacters ? URL.createObjectURL(new Blob([bytes], { type: "text/plain;charset=utf-8" })) : "";
  return { size, text: text.slice(-mostCharacters), link, whole };
}

/** @param {any} job @param {Output | undefined} output @returns {unknown[]} what is missing from the box */
function notes(job, output) {
  return [
    job.result.output_truncated && h("p", { class: "incomplete" }, "The output may be incomplete. Of more than 1 MB podsvc keeps the start and the end, and it marks each gap that it knows of."),
    output?.link && h("p", { class: "quiet" }, "Only the end is shown. ", h("a", { href: output.link, download: `${job.id}.txt` }, "Download all that podsvc has")),
  ];
}

/** @param {any} job @param {Reading<Output>} reading @returns {Element | false} */
function outputBox(job, { value: output, error }) {
  if (output?.text) return logBox("The command's output", output.text);
  if (!commandOf(job).started_at) return empty(job.finished_at ? "The command has not run." : "The command has not started yet.");
  if (!output) return !error && empty("Loading…");
  if (!output.whole) return empty("Nothing yet.");
  return !job.result.output_truncated && empty("The command has printed nothing.");
}
