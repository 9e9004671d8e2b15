// The visitor's token, which is kept for this tab only, and the form that asks for it.

const key = "podsvc-token";
const form = document.getElementById("sign-in");
const field = document.getElementById("token");
const signOut = document.getElementById("sign-out");
const view = document.getElementById("view");

/** @type {Promise<void> | null} */
let asking = null;

/** @returns {string | null} */
export function token() {
  return sessionStorage.getItem(key);
}

/**
 * Shows the form in place of the view. Calls that are refused together share it.
 * @returns {Promise<void>} resolves once there is a token
 */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    document.getElementById("sign-in-why").textContent = token()
      ? "podsvc does not accept that token. It may have expired."
      : "This podsvc answers only callers with a token.";
    sessionStorage.removeItem(key);
    show(true);
    field.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(key, field.value.trim());
      field.value = "";
      asking = null;
      show(false);
      resolve();
    };
  });
  return asking;
}

/** @param {boolean} isAsking */
function show(isAsking) {
  form.hidden = !isAsking;
  view.hidden = isAsking;
  signOut.hidden = !token();
}

signOut.onclick = () => {
  sessionStorage.removeItem(key);
  location.reload();
};
show(false);
