// The pieces that several views show.
import { h } from "./dom.js";
import { ago, between, clock, commandLine, duration, explain, jobName } from "./format.js";
import { badge } from "./state.js";

/** @param {string} namespace @returns {Element} */
export function appLink(namespace) {
  return h("a", { href: `/ui/apps/${encodeURIComponent(namespace)}` }, namespace);
}

/** @param {string} id @param {string} text @returns {Element} */
export function jobLink(id, text) {
  return h("a", { href: `/ui/jobs/${encodeURIComponent(id)}` }, text);
}

/** @param {Record<string, string>} filter that of the list of jobs; empty values are left out @param {string} text @returns {Element} */
export function jobsLink(filter, text) {
  const query = String(new URLSearchParams(Object.entries(filter).filter(([, value]) => value)));
  return h("a", { href: query ? `/ui/jobs?${query}` : "/ui/jobs" }, text);
}

/** @param {string} time @returns {Element} */
export function timeAgo(time) {
  return h("time", { class: "age", datetime: time, title: new Date(time).toLocaleString() }, ago(time));
}

/** @param {Record<string, string> | undefined} meta @returns {Element | false} the notes on a job or a release */
export function metaFacts(meta) {
  const notes = Object.entries(meta ?? {}).map(([key, value]) => h("code", {}, `${key}=${value}`));
  return notes.length > 0 && h("p", { class: "facts", "data-key": "meta" }, notes);
}

/** @param {string} title @param {...unknown} content @returns {Element} */
export function section(title, ...content) {
  return h("section", { "data-key": title }, h("h2", {}, title), content);
}

/** @param {string} text @returns {Element} */
export function empty(text) {
  return h("p", { class: "card empty" }, text);
}

/** @param {string} tone @param {string} heading @param {...unknown} text @returns {Element} */
export function callout(tone, heading, ...text) {
  return h("div", { class: `callout tone-${tone}` }, h("p", {}, h("strong", {}, heading), " ", text));
}

/** @param {string} what @param {import("./reading.js").Reading<unknown>} reading @returns {Element | undefined} why it is missing or old */
export function troubleWith(what, { error, refused, value }) {
  return error && callout("warn", `${what} ${value ? "may be out of date" : "cannot be shown"}.`, explain(error), !refused && " Trying again.");
}

/**
 * @param {[string, string][]} columns a heading and the classes of tables.css, for each
 * @param {{key: string, cells: unknown[]}[]} rows
 * @returns {Element}
 */
export function table(columns, rows) {
  const cell = (content, i) => h("td", { class: columns[i][1], "data-label": columns[i][0].toLowerCase() }, content);
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map(([heading, size]) => h("th", { class: size, scope: "col" }, heading)))),
    h("tbody", {}, rows.map(({ key, cells }) => h("tr", { "data-key": key }, cells.map(cell)))));
}

/** @param {{reason: string, message: string}} cause @returns {unknown[]} a cause on one line */
export function causeLine(cause) {
  return [h("span", { class: "reason" }, cause.reason), " ", cause.message];
}

/** @param {any} job @returns {Element} */
export function jobBadge(job) {
  return badge(job.cancel && !job.finished_at ? "canceling" : job.status);
}

/** @param {any[]} jobs @param {boolean} withApp @returns {Element} */
export function jobTable(jobs, withApp) {
  const columns = [["Job", "first"], ["Status", "narrow"], ["Created", "narrow labelled"], ["Time", "narrow labelled"], ["Detail", "rest"]];
  return h("div", { class: "card" }, table(columns, jobs.map((job) => {
    const { desired, ready, blocked_by: blocker } = job.progress;
    const progress = job.status === "running" && `${job.stage.replaceAll("_", " ")}${desired ? `, ${ready} of ${desired} ready` : ""}`;
    const cause = job.status === "failed" ? job.error : job.status === "running" && blocker;
    const command = job.kind === "run" && job.command?.length > 0 && h("code", { class: "brief" }, commandLine(job.command));
    return {
      key: job.id,
      cells: [
        jobLink(job.id, withApp ? `${job.namespace}: ${jobName(job)}` : jobName(job)),
        jobBadge(job),
        timeAgo(job.created_at),
        duration(between(job.created_at, job.finished_at)),
        [command, cause ? causeLine(cause) : progress],
      ],
    };
  })));
}

/** @param {string} label @param {...unknown} content @returns {Element} a box of text that scrolls, also by keyboard */
export function logBox(label, ...content) {
  return h("pre", { class: "card log", tabindex: 0, role: "region", "aria-label": label, "data-key": label }, content);
}

/** @param {string} time @param {string} level @param {string} message @returns {Element} */
export function logLine(time, level, message) {
  const word = level === "info" || level === "normal" ? "" : `${level}: `;
  return h("span", { class: `line ${level}` }, h("time", { datetime: time }, clock(time)), h("span", {}, word, message));
}
