// The jobs that podsvc keeps, a page at a time. The address holds the filter and the place in the list.
import { get } from "./api.js";
import { h, render } from "./dom.js";
import { setTitle, view } from "./frame.js";
import { keepCurrent } from "./live.js";
import { appLink, empty, jobsLink, jobTable } from "./parts.js";

/** @param {URLSearchParams} query */
export function showJobs(query) {
  const [namespace, status, cursor] = ["namespace", "status", "cursor"].map((name) => query.get(name) ?? "");
  const title = status ? `Jobs: ${status}` : "Jobs";
  const choice = (wanted, text) => (wanted === status ? h("strong", { "aria-current": "true" }, text) : jobsLink({ namespace, status: wanted }, text));
  let page;
  const refresh = async () => {
    const given = Object.entries({ namespace, status, cursor, limit: 50 }).filter(([, value]) => value);
    page = await get(`/v1/jobs?${new URLSearchParams(given)}`);
  };
  keepCurrent(2000, refresh, () => {
    setTitle(namespace ? `${title} · ${namespace}` : title, namespace && appLink(namespace), h("span", {}, "jobs"));
    render(view,
      h("div", { class: "title" }, h("h1", {}, namespace ? `Jobs of ${namespace}` : "Jobs"),
        h("nav", { class: "end links", "aria-label": "Filter" }, choice("", "All"), choice("failed", "Failed"))),
      h("div", { class: "spaced" }, page.items.length ? jobTable(page.items, !namespace) : empty("podsvc keeps no such job that you may see.")),
      h("nav", { class: "links spaced", "aria-label": "Pages" },
        cursor && jobsLink({ namespace, status }, "Newest"),
        page.next_cursor && jobsLink({ namespace, status, cursor: page.next_cursor }, "Older")));
  });
}
