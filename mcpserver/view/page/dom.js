/** @typedef {Node | string | false | undefined} Child */

/**
 * Makes an element. A string among its children always becomes text, and this is the only way into the page.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  fill(made, ...children);
  return made;
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined).filter((child) => child !== ""));
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element anew only if its data has changed, so that the focus and a selection outlast a poll.
 * @param {Element} parent
 * @param {unknown} data
 * @param {() => Child[]} draw
 */
function refill(parent, data, draw) {
  const encoded = JSON.stringify(data);
  if (drawnFrom.get(parent) === encoded) return;
  drawnFrom.set(parent, encoded);
  fill(parent, ...draw());
}

/**
 * Makes a button that ignores clicks while it works. It is never `disabled`, which would drop the keyboard's focus.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 */
function button(label, work, className = "") {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", async () => {
    if (made.ariaDisabled === "true" || made.ariaBusy === "true") return;
    made.ariaBusy = "true";
    await work().finally(() => {
      made.ariaBusy = "false";
    });
  });
  return made;
}

/** @param {string} status */
function badge(status) {
  return element("span", `badge ${status}`, status.replace("_", " "));
}

/**
 * @param {"info" | "warning" | "danger"} kind
 * @param {...Child} children
 */
function notice(kind, ...children) {
  const made = element("div", `notice ${kind}`, ...children);
  if (kind === "danger") made.role = "alert";
  return made;
}

/**
 * @param {string} label
 * @param {...Child} children
 */
function folded(label, ...children) {
  return element("details", "", element("summary", "", label), ...children);
}

/**
 * @param {number} n
 * @param {string} noun
 */
function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {unknown} failure */
function messageOf(failure) {
  return failure instanceof Error ? failure.message : String(failure);
}
