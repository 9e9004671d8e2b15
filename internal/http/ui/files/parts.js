// The pieces that several views show.
import { h } from "./dom.js";
import { ago, between, clock, duration, jobName, plain, sentence } from "./format.js";
import { badge } from "./state.js";

/** @param {string} namespace @returns {Element} */
export function appLink(namespace) {
  return h("a", { href: `/ui/apps/${encodeURIComponent(namespace)}` }, namespace);
}

/** @param {string} id @param {string} text @returns {Element} */
export function jobLink(id, text) {
  return h("a", { href: `/ui/jobs/${encodeURIComponent(id)}` }, text);
}

/** @param {string} time @returns {Element} */
export function timeAgo(time) {
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
}

/** @param {string} title @param {...unknown} content @returns {Element} */
export function section(title, ...content) {
  return h("section", { "data-key": title }, h("h2", {}, title), content);
}

/** @param {string} text @returns {Element} */
export function empty(text) {
  return h("p", { class: "card empty" }, text);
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

/** @param {any[]} jobs @param {boolean} withApp @returns {Element} */
export function jobTable(jobs, withApp) {
  const columns = [["Job", "first"], ["Status", "narrow"], ["Created", "narrow labelled"], ["Time", "narrow labelled"], ["Detail", "rest"]];
  return h("div", { class: "card" }, table(columns, jobs.map((job) => {
    const { desired, ready, blocked_by: blocker } = job.progress;
    const progress = job.status === "running" && `${job.stage.replaceAll("_", " ")}${desired ? `, ${ready} of ${desired} ready` : ""}`;
    const cause = job.status === "failed" ? job.error : job.status === "running" && blocker;
    return {
      key: job.id,
      cells: [
        jobLink(job.id, withApp ? `${job.namespace}: ${jobName(job)}` : jobName(job)),
        badge(job.status),
        timeAgo(job.created_at),
        duration(between(job.created_at, job.finished_at)),
        cause ? causeLine(cause) : progress,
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

/** @param {any} failure a job's error, or a process's problem @returns {Element} */
export function failureBox(failure) {
  const fact = (name, value) => (value || value === 0) && h("span", {}, `${name} `, h("code", {}, value));
  const events = failure.events ?? [];
  const eventLine = (event) => logLine(event.time, event.type.toLowerCase(), `${event.reason}: ${event.message}${event.count > 1 ? ` (${event.count} times)` : ""}`);
  return h("div", { class: "callout tone-bad failure", "data-key": "failure" },
    h("p", { class: "lead" }, h("strong", {}, failure.reason), " ", failure.message),
    failure.hint && h("p", {}, sentence(failure.hint)),
    h("p", { class: "facts" }, fact("step", failure.step), fact("pod", failure.pod), fact("container", failure.container), fact("exit code", failure.exit_code)),
    failure.log_tail && logBox("The end of the container's log", plain(failure.log_tail)),
    events.length > 0 && h("details", {}, h("summary", {}, `Events (${events.length})`), logBox("Events", events.map(eventLine))));
}
