// An app's history, with what each release changed, and the names of its variables.
import { get } from "./api.js";
import { h } from "./dom.js";
import { view } from "./frame.js";
import { jobLink, metaFacts, table, timeAgo, troubleWith } from "./parts.js";
import { Reading } from "./reading.js";
import { badge } from "./state.js";

const marks = { added: "+", changed: "~", removed: "-" };

/**
 * A diff costs podsvc calls to the cluster, so it is read only once the visitor has opened it.
 * @param {string} appPath
 * @returns {{refresh: (asOf: string) => void, table: (releases: any[]) => Element}}
 */
export function releaseHistory(appPath) {
  /** @type {Map<string, Reading<any>>} by version */
  const diffs = new Map();
  let latest = "";
  const refresh = (asOf) => {
    latest = asOf;
    for (const { dataset: { version } } of view.querySelectorAll("details[data-version][open]")) {
      if (!diffs.has(version)) diffs.set(version, new Reading(() => get(`${appPath}/releases/${encodeURIComponent(version)}/diff`)));
      diffs.get(version).refresh(60_000, asOf);
    }
  };
  view.addEventListener("toggle", () => refresh(latest), { capture: true });
  return { refresh, table: (releases) => releaseTable(releases, diffs) };
}

/** @param {any[]} releases @param {Map<string, Reading<any>>} diffs @returns {Element} */
function releaseTable(releases, diffs) {
  const columns = [["Version", "medium"], ["State", "narrow"], ["Released", "narrow labelled"], ["By", "medium labelled"], ["Summary", "rest"]];
  return h("div", { class: "card" }, table(columns, releases.map((release) => ({
    key: release.version,
    cells: [
      jobLink(release.last_job_id, release.version), release.current ? badge("current") : release.abandoned && badge("abandoned"),
      timeAgo(release.last_released_at), release.last_released_by,
      [h("div", {}, release.summary), metaFacts(release.meta), changes(release.version, diffs.get(release.version))],
    ],
  }))));
}

/** @param {string} version @param {Reading<any> | undefined} diff @returns {Element} */
function changes(version, diff) {
  return h("details", { "data-key": "changes", "data-version": version },
    h("summary", {}, `What ${version} changed`),
    diff && troubleWith("The changes", diff),
    diff?.value ? diffLines(diff.value) : !diff?.error && h("p", { class: "quiet" }, "Loading…"));
}

/** @param {any} diff @returns {Element} */
function diffLines({ from, processes, variables }) {
  const names = Object.keys(marks).flatMap((kind) => variables[kind].map((name) => line(kind, name, true)));
  return h("div", { class: "diff" },
    h("p", { class: "quiet" }, from ? `since ${from}` : "the oldest release that podsvc keeps"),
    processes.map((process) => [processLine(process), process.changes.map(fieldLine)]),
    names.length > 0 && [line("", "variables"), names]);
}

/** @param {any} process @returns {Element} */
function processLine({ app_type: type, action }) {
  const note = { keep: ": the same, in new pods", leave: ": not in this release" }[action] ?? "";
  return line({ create: "added", update: "changed", remove: "removed" }[action] ?? "", type + note);
}

/** @param {any} change @returns {Element} */
function fieldLine({ field, from, to }) {
  const values = [from, to].filter((value) => value !== null).map((value) => JSON.stringify(value));
  return line(from === null ? "added" : to === null ? "removed" : "changed", `${field}: ${values.join(" → ")}`, true);
}

/** @param {string} kind a key of marks, or "" @param {string} text @param {boolean} inner @returns {Element} */
function line(kind, text, inner = false) {
  return h("p", { class: inner ? `${kind} inner` : kind }, kind ? `${marks[kind]} ${text}` : text);
}

/** @param {any[]} variables @returns {Element} */
export function variableList(variables) {
  const headings = { config: "From the config, which outlives releases", release: "From the current release" };
  return h("div", { class: "card stack variables" }, Object.entries(headings).map(([source, heading]) => {
    const names = variables.filter((variable) => variable.source === source).map(({ name }) => h("code", {}, name));
    return names.length > 0 && h("div", {}, h("p", {}, heading), h("p", { class: "facts" }, names));
  }));
}
