// All apps, the worst first, and the jobs that are under way.
import { get } from "./api.js";
import { h, render } from "./dom.js";
import { setTitle, view } from "./frame.js";
import { keepCurrent, redraw } from "./live.js";
import { appLink, causeLine, empty, jobsLink, jobTable, section, table } from "./parts.js";
import { badge } from "./state.js";

const worstFirst = ["down", "degraded", "rolling", "healthy", "stopped"];
const mostRows = 200;
const mostJobs = 20;

export function showApps() {
  let apps = [];
  let jobs = { items: [] };
  let typed = "";
  const draw = () => {
    const filter = typed.trim().toLowerCase();
    const unwell = apps.filter((app) => app.health === "down" || app.health === "degraded").length;
    setTitle(unwell ? `${unwell} unwell` : "Apps");
    render(view,
      h("div", { class: "title" }, h("h1", {}, "Apps"),
        (apps.length > 10 || typed) && h("input", { class: "end", type: "search", value: typed, placeholder: "Find an app", "aria-label": "Find an app" })),
      h("p", { class: "facts" }, worstFirst.map((health) => tally(apps, health))),
      h("div", { class: "spaced" }, apps.length ? appTable(apps.filter((app) => app.namespace.includes(filter))) : noApps()),
      section("Jobs under way",
        jobs.items.length ? jobTable(jobs.items, true) : empty("No job is queued or running."),
        h("p", { class: "below" }, jobs.next_cursor && `These are the latest ${mostJobs}. `, jobsLink({}, "All jobs"))));
  };
  view.addEventListener("input", (event) => {
    typed = event.target.value;
    redraw();
  });
  const refresh = async () => {
    [apps, jobs] = await Promise.all([allApps(), get(`/v1/jobs?status=queued&status=running&limit=${mostJobs}`)]);
  };
  keepCurrent(2000, refresh, draw);
}

/** @returns {Promise<any[]>} */
async function allApps() {
  const apps = [];
  let cursor = "";
  do {
    const page = await get(`/v1/apps?limit=500&cursor=${encodeURIComponent(cursor)}`);
    apps.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return apps.sort((a, b) => worstFirst.indexOf(a.health) - worstFirst.indexOf(b.health));
}

/** @param {any[]} apps @param {string} health @returns {Element | false} */
function tally(apps, health) {
  const count = apps.filter((app) => app.health === health).length;
  return count > 0 && h("span", {}, `${count} ${health}`);
}

/** @returns {Element} */
function noApps() {
  return h("p", { class: "card empty" }, "There is no app that you may see. Release one with ", h("code", {}, "podsvc release -n APP -f FILE"), ".");
}

/** @param {any[]} apps @returns {unknown} */
function appTable(apps) {
  if (!apps.length) return empty("No app has that in its name.");
  const columns = [["App", "first"], ["Health", "narrow"], ["Ready", "narrow labelled"], ["Version", "narrow labelled"], ["Problem", "rest"]];
  const rows = apps.slice(0, mostRows).map(({ namespace, health, processes }) => {
    const sum = (field) => processes.reduce((total, process) => total + process[field], 0);
    const problems = processes.filter((process) => process.problem);
    return {
      key: namespace,
      cells: [
        appLink(namespace),
        badge(health),
        `${sum("ready")} of ${sum("desired")}`,
        [...new Set(processes.map((process) => process.version))].join(", "),
        problems.map((process) => h("p", {}, `${process.app_type}: `, causeLine(process.problem))),
      ],
    };
  });
  return [
    h("div", { class: "card" }, table(columns, rows)),
    apps.length > mostRows && h("p", { class: "empty" }, `${apps.length - mostRows} more are left out. Find one by its name.`),
  ];
}
