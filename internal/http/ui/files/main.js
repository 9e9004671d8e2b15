// Shows the view that the address names.
import { showApp } from "./view-app.js";
import { showApps } from "./view-apps.js";
import { showJob } from "./view-job.js";
import { showJobs } from "./view-jobs.js";

const [, , kind, name] = location.pathname.split("/").map(decodeURIComponent);
if (kind === "apps") showApp(name);
else if (kind === "jobs" && name) showJob(name);
else if (kind === "jobs") showJobs(new URLSearchParams(location.search));
else showApps();
