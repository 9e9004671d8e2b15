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
 * @property {boolean} lacksPart whether the command has printed something else than podsvc has kept, or may have
 */

/**
 * @param {string} jobPath
 * @param {string} [step] the step that runs the command; left out, it is a run or a release command
 * @returns {{refresh: (job: any) => boolean, section: (job: any) => Element | false}} refresh returns true once there is no more to read
 */
export function commandOutput(jobPath, step) {
  const reading = new Reading((last) => read(step ? `${jobPath}/output?step=${step}` : `${jobPath}/output`, last));
  const stepName = step ?? "release_command";
  const commandOf = (job) => (job.kind === "run" && !step ? job : job.steps.find(({ name }) => name === stepName));
  return {
    refresh(job) {
      const command = commandOf(job);
      if (!command || !hasBegun(command) || reading.value?.whole) return true;
      const ended = Boolean(command.finished_at || job.finished_at);
      // The longer it is, the less often it is read: every second at first, and every 11 s at podsvc's limit.
      reading.refresh(ended ? 0 : 1000 + (reading.value?.size ?? 0) / 100, String(ended));
      return reading.refused;
    },
    section(job) {
      const command = commandOf(job);
      if (!command) return false;
      const name = command === job ? "command" : stepName.replace("_", " ");
      const incomplete = Boolean(reading.value?.lacksPart || (!step && job.result.output_truncated));
      return section(command === job ? "Output" : `Output of the ${name}`, h("div", { class: "stack" },
        troubleWith("The output", reading),
        notes(reading.value, incomplete, step ? `${job.id}-${step}.txt` : `${job.id}.txt`),
        reading.value?.text ? logBox(`The ${name}'s output`, reading.value.text) : whyEmpty(job, command, reading, incomplete)));
    },
  };
}

/** @param {any} command the job or the step that runs it @returns {boolean} */
function hasBegun(command) {
  return Boolean(command.started_at) && command.status !== "skipped";
}

/** @param {string} path @param {Output | undefined} last @returns {Promise<Output>} */
async function read(path, last) {
  const response = await call(path);
  const bytes = await response.arrayBuffer();
  const size = bytes.byteLength;
  // podsvc sends this once the command has ended, and with a length, so that no proxy can hide a cut.
  const printed = response.headers.get("Podsvc-Output-Size");
  const whole = printed !== null;
  // Between the pod's going and the storing of its output, there is nothing to read.
  if (last && !whole && size === 0) return last;
  const text = asOnTerminal(new TextDecoder().decode(bytes, { stream: !whole }));
  if (last?.link) URL.revokeObjectURL(last.link);
  // A link to podsvc itself would lack the token.
  const link = text.length > mostCharacters ? URL.createObjectURL(new Blob([bytes], { type: "text/plain;charset=utf-8" })) : "";
  return { size, text: text.slice(-mostCharacters), link, whole, lacksPart: whole && printed !== String(size) };
}

/** @param {Output | undefined} output @param {boolean} incomplete @param {string} fileName @returns {unknown[]} what is missing from the box */
function notes(output, incomplete, fileName) {
  return [
    incomplete && h("p", { class: "incomplete" }, "The output may be incomplete. Of more than 1 MB podsvc keeps the start and the end, and it marks each gap that it knows of."),
    output?.link && h("p", { class: "quiet" }, "Only the end is shown. ", h("a", { href: output.link, download: fileName }, "Download all that podsvc has")),
  ];
}

/** @param {any} job @param {any} command @param {Reading<Output>} reading @param {boolean} incomplete @returns {Element | false} */
function whyEmpty(job, command, { value: output, error }, incomplete) {
  if (!hasBegun(command)) return empty(job.finished_at || job.error || command.status === "skipped" ? "The command has not run." : "The command has not started yet.");
  if (!output) return !error && empty("Loading…");
  if (!output.whole) return empty("Nothing yet.");
  return !incomplete && empty("The command has printed nothing.");
}
