// What every view fills: the title, the trail in the header, the banner and the view itself.
import { render } from "./dom.js";

export const view = document.getElementById("view");
export const banner = document.getElementById("connection");
const trail = document.getElementById("trail");

/**
 * Names the view, in the tab's title and in the header.
 * @param {string} title
 * @param {...Element} steps
 */
export function setTitle(title, ...steps) {
  if (!view.isConnected) return;
  document.title = title ? `${title} · podsvc` : "podsvc";
  render(trail, steps);
}

/** Takes all that podsvc has told this visitor off the page, so that a late answer shows nothing either. Only a reload undoes it. */
export function closeView() {
  setTitle("");
  view.remove();
  banner.remove();
}
