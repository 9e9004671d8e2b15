// Builds and updates elements. A value only ever becomes text or an attribute, never markup.

const svgTags = new Set(["svg", "rect", "path"]);

/**
 * Returns an element. Children that are null, undefined, false or "" are left out, and lists are flattened.
 * @param {string} tag
 * @param {Record<string, string | number | undefined>} attributes
 * @param {...unknown} children
 * @returns {Element}
 */
export function h(tag, attributes = {}, ...children) {
  const element = svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/**
 * Makes a container hold the children. It changes only what differs, so that focus, selection and scrolling stay.
 * @param {Element} container
 * @param {...unknown} children
 */
export function render(container, ...children) {
  const logsAtTheirEnd = new Set([...container.querySelectorAll(".log")].filter(isAtEnd));
  const known = new Set(container.querySelectorAll(".log"));
  updateChildren(container, h("div", {}, children));
  for (const log of container.querySelectorAll(".log")) {
    if (logsAtTheirEnd.has(log) || !known.has(log)) log.scrollTop = log.scrollHeight;
  }
}

/** @param {Element} log */
function isAtEnd(log) {
  return log.scrollHeight - log.scrollTop - log.clientHeight < 4;
}

/** @param {Node} node @returns {string} what must be equal for one node to be updated into another */
function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? ""}`;
}

/** @param {Element} live @param {Element} wanted */
function updateChildren(live, wanted) {
  const children = [...wanted.childNodes];
  const keys = new Set(children.map(identity));
  for (const old of [...live.childNodes]) {
    if (!keys.has(identity(old))) old.remove();
  }
  let next = live.firstChild;
  for (const child of children) {
    if (next && identity(next) === identity(child)) {
      update(next, child);
      next = next.nextSibling;
    } else {
      live.insertBefore(child, next);
    }
  }
  while (live.childNodes.length > children.length) live.lastChild.remove();
}

/** @param {Node} live @param {Node} wanted */
function update(live, wanted) {
  if (live.nodeType === Node.TEXT_NODE) {
    if (live.data !== wanted.data) live.data = wanted.data;
    return;
  }
  for (const name of live.getAttributeNames()) {
    // Whether a details element is open is the visitor's choice.
    if (name !== "open" && !wanted.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  updateChildren(live, wanted);
}
