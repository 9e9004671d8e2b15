// One app: its processes with their pods and problems, its releases and its latest jobs.
import { get, getList } from "./api.js";
import { h, render } from "./dom.js";
import { ago, sentence } from "./format.js";
import { keepCurrent, setTitle, view } from "./live.js";
import { empty, failureBox, jobLink, jobTable, section, table, timeAgo } from "./parts.js";
import { badge } from "./state.js";

const mostPods = 20;

/** @param {string} namespace */
export function showApp(namespace) {
  const name = encodeURIComponent(namespace);
  const path = `/v1/namespaces/${name}`;
  let releases;
  let releasesAsOf;
  setTitle(namespace, h("span", {}, namespace));
  keepCurrent(2000, async () => {
    const app = await get(`${path}/status`);
    const [pods, jobs] = await Promise.all([getList(`${path}/pods`), getList(`/v1/jobs?namespace=${name}&limit=10`)]);
    // Only this list costs podsvc a call to the cluster, and only a job or a new version changes it.
    const asOf = JSON.stringify([jobs.items.map((job) => job.id + job.status), app.processes.map((process) => process.version)]);
    if (asOf !== releasesAsOf) {
      releases = await getList(`${path}/releases`);
      releasesAsOf = asOf;
    }
    const processes = app.processes.toSorted((a, b) => Boolean(b.problem) - Boolean(a.problem));
    render(view,
      h("div", { class: "title" }, h("h1", {}, namespace), processes.length > 0 && badge(app.health)),
      h("div", { class: "stack spaced" },
        processes.length ? processes.map((process) => processCard(process, pods.items)) : empty("Nothing is deployed in this app.")),
      section("Releases", listOr(releases, "No release has succeeded yet.", releaseTable)),
      section("Latest jobs", listOr(jobs, "podsvc keeps no job of this app.", (items) => jobTable(items, false))));
  });
}

/** @param {{items: any[], refusal?: string}} list @param {string} ifEmpty @param {(items: any[]) => Element} show @returns {Element} */
function listOr(list, ifEmpty, show) {
  return list.items.length ? show(list.items) : empty(list.refusal ? sentence(list.refusal) : ifEmpty);
}

/** @param {any} process @param {any[]} allPods @returns {Element} */
function processCard(process, allPods) {
  const pods = allPods.filter((pod) => pod.app_type === process.app_type).sort((a, b) => a.ready - b.ready);
  return h("section", { class: "card process", "data-key": process.app_type },
    h("div", { class: "title" },
      h("h3", {}, process.app_type),
      badge(process.health),
      h("span", {}, `${process.ready} of ${process.desired} ready`),
      process.job_id && jobLink(process.job_id, "A job is changing it"),
      h("code", { class: "end quiet" }, process.image)),
    process.problem && failureBox(process.problem),
    pods.length > 0 && podTable(pods.slice(0, mostPods)),
    pods.length > mostPods && h("p", { class: "empty" }, `${pods.length - mostPods} more pods are left out.`));
}

/** @param {any[]} pods @returns {Element} */
function podTable(pods) {
  const columns = [["Pod", "first"], ["State", "narrow"], ["Version", "narrow labelled"], ["Restarts", "narrow labelled"], ["Last exit", "rest labelled"]];
  return table(columns, pods.map((pod) => {
    const exit = pod.last_exit;
    return {
      key: pod.uid,
      cells: [h("code", {}, pod.name), badge(pod.state), pod.version, pod.restarts, exit && `code ${exit.code} (${exit.reason}), ${ago(exit.finished_at)}`],
    };
  }));
}

/** @param {any[]} releases @returns {Element} */
function releaseTable(releases) {
  const columns = [["Version", "first"], ["State", "narrow"], ["Released", "narrow labelled"], ["By", "narrow labelled"], ["Summary", "rest"]];
  return h("div", { class: "card" }, table(columns, releases.map((release) => ({
    key: release.version,
    cells: [
      jobLink(release.last_job_id, release.version), release.current ? badge("current") : release.abandoned && badge("abandoned"),
      timeAgo(release.last_released_at), release.last_released_by, release.summary,
    ],
  }))));
}
