/** @file Builds DOM nodes. A string only ever becomes a text node or an attribute's value, never markup. */

/** @typedef {Node | string | false | null | undefined | {readonly [index: number]: Child, flat: unknown}} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [/** @type {Node | string} */ (child)] : [];
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes | string} attributes A string is the class. Names that start with `--` are CSS properties.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value === undefined || value === false || value === "") continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = "", ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id Of an element that index.html has. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces the content. If the focus was on something with that attribute, it goes to its successor with the same value.
 * @param {HTMLElement} parent
 * @param {Child} content
 * @param {string[]} identities
 * @returns {boolean} Whether it did.
 */
export function swap(parent, content, identities = ["data-key", "href"]) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const name = identities.find((identity) => focused?.hasAttribute(identity));
  parent.replaceChildren(...nodesOf(content));
  if (!focused || !name) return false;
  const successor = [...parent.querySelectorAll(`[${name}]`)].find(
    (other) => other.getAttribute(name) === focused.getAttribute(name),
  );
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  if (successor instanceof HTMLInputElement) successor.setSelectionRange(successor.value.length, null);
  return successor === document.activeElement;
}

/**
 * @param {Child[]} items
 * @param {string} separator
 * @returns {Child[]} Those that are there, with the separator between them.
 */
export function joined(items, separator) {
  return items.filter(Boolean).flatMap((item, index) => (index ? [separator, item] : [item]));
}
