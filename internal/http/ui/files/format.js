// Turns values into words.
import { now, Refusal } from "./api.js";

/** @param {number} seconds @returns {string} such as "0.4 s", "42 s" or "3 m 05 s" */
export function duration(seconds) {
  if (seconds < 9.95) return `${Math.max(seconds, 0).toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  const [large, small, units] = whole < 3600 ? [whole / 60, whole % 60, "ms"] : [whole / 3600, (whole % 3600) / 60, "hm"];
  return `${Math.floor(large)} ${units[0]} ${String(Math.floor(small)).padStart(2, "0")} ${units[1]}`;
}

/** @param {string} from @param {string | null} to null for now @returns {number} seconds */
export function between(from, to) {
  return Math.max(((to ? Date.parse(to) : now()) - Date.parse(from)) / 1000, 0);
}

/** @param {string} time @returns {string} such as "5 min ago" */
export function ago(time) {
  const seconds = between(time, null);
  if (seconds < 60) return `${Math.floor(seconds)} s ago`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min ago`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h ago` : `${Math.floor(seconds / 86400)} days ago`;
}

/** @param {string | Date} time @returns {string} the local time of day */
export function clock(time) {
  return new Date(time).toLocaleTimeString("en-GB");
}

/** @param {string} message @returns {string} the message with a capital and a full stop */
export function sentence(message) {
  const capital = message.startsWith("podsvc") ? message : message.charAt(0).toUpperCase() + message.slice(1);
  return capital.endsWith(".") ? capital : `${capital}.`;
}

/** @param {Error} error that of a call @returns {string} a sentence on why it failed */
export function explain(error) {
  return error instanceof Refusal || error.constructor === Error ? sentence(error.message) : "podsvc does not answer.";
}

/** @param {any} job @returns {string} such as "deploy web v7" or "scale web to 3" */
export function jobName(job) {
  const count = Number.isInteger(job.replicas) && `to ${job.replicas}`;
  return [job.kind, ...[job.target, job.version, count].filter((word) => word && word !== job.kind)].join(" ");
}

/** @param {string[]} words @returns {string} a command as one would type it in a shell */
export function commandLine(words) {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
