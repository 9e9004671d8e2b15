// The visitor's token, which is kept for this tab only, and the form that asks for it.
// One load of the page has one token, so nothing that one visitor saw is left for the next.
import { closeView } from "./frame.js";

const key = "podsvc-token";
const form = document.getElementById("sign-in");
const field = document.getElementById("token");
const signOut = document.getElementById("sign-out");

/** @type {string | null} */
export const token = sessionStorage.getItem(key);

/**
 * Shows the form in place of the view.
 * @param {string} advice what podsvc has said on refusing the call
 */
export function askForToken(advice) {
  if (!form.hidden) return;
  forget();
  document.getElementById("sign-in-why").textContent = token
    ? "podsvc does not accept that token. It may have expired."
    : "This podsvc answers only callers with a token.";
  document.getElementById("sign-in-advice").textContent = advice && `podsvc says: ${advice}`;
  form.hidden = false;
  field.focus();
}

function forget() {
  sessionStorage.removeItem(key);
  signOut.hidden = true;
  closeView();
}

form.onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(key, field.value.trim());
  field.value = "";
  location.reload();
};

signOut.hidden = !token;
signOut.onclick = () => {
  forget();
  location.reload();
};

// A browser keeps the page as it is for its Back button, and by then the token may be another.
window.addEventListener("pagehide", closeView);
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
