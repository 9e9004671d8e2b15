// One app: its processes with their pods and problems, its other pods, its releases, its variables and its latest jobs.
import { get } from "./api.js";
import { h, render } from "./dom.js";
import { failureBox } from "./failure.js";
import { setTitle, view } from "./frame.js";
import { keepCurrent } from "./live.js";
import { empty, jobLink, jobsLink, jobTable, section, table, timeAgo, troubleWith } from "./parts.js";
import { Reading } from "./reading.js";
import { releaseHistory, variableList } from "./releases.js";
import { badge } from "./state.js";

const mostPods = 20;
const mostJobs = 10;

/** @param {string} namespace */
export function showApp(namespace) {
  const name = encodeURIComponent(namespace);
  const path = `/v1/namespaces/${name}`;
  const pods = new Reading(() => itemsOf(`${path}/pods`));
  const releases = new Reading(() => itemsOf(`${path}/releases`));
  const history = releaseHistory(path);
  const variables = new Reading(() => itemsOf(`${path}/config`));
  const jobs = new Reading(() => latestJobs(`/v1/jobs?namespace=${name}`));
  let app;
  const refresh = async () => {
    app = await get(`${path}/status`);
    pods.refresh();
    // Only the history and the config cost podsvc calls to the cluster, so they are seldom read unless a job or a version has changed.
    jobs.refresh().then(() => {
      const asOf = JSON.stringify([jobs.value?.map((job) => job.id + job.status), app.processes.map((process) => process.version)]);
      releases.refresh(30_000, asOf);
      variables.refresh(30_000, asOf);
      history.refresh(asOf);
    });
  };
  keepCurrent(2000, refresh, () => {
    const processes = app.processes.toSorted(problemsFirst);
    const allPods = pods.value ?? [];
    const otherPods = allPods.filter((pod) => !processes.some((process) => belongsTo(pod, process)));
    setTitle(namespace, h("span", {}, namespace));
    render(view,
      h("div", { class: "title" }, h("h1", {}, namespace), processes.length > 0 && badge(app.health)),
      h("div", { class: "stack spaced" },
        troubleWith("The pods", pods),
        processes.map((process) => processCard(namespace, process, allPods.filter((pod) => belongsTo(pod, process)))),
        otherPods.length > 0 && otherPodsCard(namespace, otherPods),
        !processes.length && !otherPods.length && empty("Nothing is deployed in this app.")),
      section("Releases", list("The releases", releases, "No release has succeeded yet.", history.table)),
      section("Variables", list("The variables", variables, "The app has no variables.", variableList)),
      section("Latest jobs",
        list("The jobs", jobs, "podsvc keeps no job of this app.", (items) => jobTable(items, false)),
        h("p", { class: "below" }, jobsLink({ namespace }, "All jobs of this app"))));
  });
}

/** @param {string} path @returns {Promise<any[]>} */
async function itemsOf(path) {
  return (await get(path)).items;
}

/** @param {string} path that of the app's jobs @returns {Promise<any[]>} the latest ones, and older ones that are still running */
async function latestJobs(path) {
  const [latest, running] = await Promise.all([itemsOf(`${path}&limit=${mostJobs}`), itemsOf(`${path}&status=running`)]);
  return [...latest, ...running.filter((job) => !latest.some(({ id }) => id === job.id))];
}

/** @param {string} what @param {Reading<any[]>} reading @param {string} ifEmpty @param {(items: any[]) => Element} show @returns {Element} */
function list(what, reading, ifEmpty, show) {
  const { value: items, error } = reading;
  const content = items ? (items.length ? show(items) : empty(ifEmpty)) : !error && empty("Loading…");
  return h("div", { class: "stack" }, troubleWith(what, reading), content);
}

/** @param {any} a a process or a pod @param {any} b @returns {number} */
function problemsFirst(a, b) {
  return Boolean(b.problem) - Boolean(a.problem);
}

/** @param {any} pod @param {any} process @returns {boolean} false for a bare pod too, which may have a process's type */
function belongsTo(pod, process) {
  return pod.app_type === process.app_type && (process.schedule ? "batch.kubernetes.io/job-name" : "pod-template-hash") in pod.labels;
}

/** @param {string} namespace @param {any} process @param {any[]} pods @returns {Element} */
function processCard(namespace, process, pods) {
  return h("section", { class: "card process", "data-key": process.app_type },
    h("div", { class: "title" },
      h("h3", {}, process.app_type),
      badge(process.health),
      process.version && h("span", {}, process.version),
      process.schedule ? scheduleFacts(process) : h("span", {}, `${process.ready} of ${process.desired} ready`),
      process.job_id && jobLink(process.job_id, "A job is changing it"),
      h("code", { class: "end quiet" }, process.image)),
    process.problem && failureBox(namespace, process.problem),
    pods.length > 0 && podTable(pods));
}

/** @param {any} process one with a schedule @returns {unknown[]} */
function scheduleFacts(process) {
  return [
    h("span", {}, h("code", {}, process.schedule), ` in ${process.time_zone}`),
    process.last_run && h("span", {}, "last run ", timeAgo(process.last_run)),
    process.next_run && h("span", {}, `next run ${new Date(process.next_run).toLocaleString()}`),
  ];
}

/** @param {string} namespace @param {any[]} pods those that no process's health counts @returns {Element} */
function otherPodsCard(namespace, pods) {
  return h("section", { class: "card process", "data-key": "other pods" },
    h("div", { class: "title" }, h("h3", {}, "Other pods")),
    pods.filter((pod) => pod.problem).slice(0, mostPods).map((pod) => failureBox(namespace, pod.problem)),
    podTable(pods));
}

/** @param {any[]} pods @returns {unknown[]} */
function podTable(pods) {
  const columns = [["Pod", "first"], ["State", "narrow"], ["Version", "narrow labelled"], ["Restarts", "narrow labelled"], ["Last exit", "rest labelled"]];
  const rows = pods.toSorted((a, b) => problemsFirst(a, b) || a.ready - b.ready).slice(0, mostPods).map((pod) => {
    const exit = pod.last_exit;
    return {
      key: pod.uid,
      cells: [h("code", {}, pod.name), badge(pod.state), pod.version, pod.restarts, exit && [`code ${exit.code} (${exit.reason}), `, timeAgo(exit.finished_at)]],
    };
  });
  return [table(columns, rows), pods.length > mostPods && h("p", { class: "empty" }, `${pods.length - mostPods} more pods are left out.`)];
}
