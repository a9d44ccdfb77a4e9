/** @file The small pieces that pages are made of. */
import { h, joined } from "../lib/dom.js";
import { fromNow, timestamp, UNKNOWN } from "../lib/format.js";
import { link } from "../lib/links.js";
import { icon } from "./icons.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { View } from "../lib/view.js" */
/** @import { IconName } from "./icons.js" */
/** @typedef {"good" | "bad" | "warn" | "busy" | "plain"} Tone */

/**
 * @param {string} href
 * @param {Child[]} content
 */
export const anchor = (href, ...content) => h("a", { href }, content);

/**
 * The link that a row is about.
 * @param {IconName} kind
 * @param {string} href
 * @param {Child} name
 */
export const subject = (kind, href, name) => h("a", { href, class: "subject" }, icon(kind), h("span", "", name));

/** @param {string} name As DATABASE.TABLE, or the folder that a script names instead. */
export const tableLink = (name) => (name.includes("/") ? place(name) : anchor(link.qualified(name), name));

/** @param {Child} text */
export const code = (text) => text && h("code", "", text);

/** @param {string | undefined} location If it must wrap, it does so after a slash. */
export const place = (location) => location && code(location.split(/(?<=\/)(?!\/)/).map((part) => [part, h("wbr")]));

/** @param {Child} text */
export const muted = (text) => text && h("span", "muted", text);

/**
 * @param {Child} content
 * @param {Tone} [tone]
 */
export const badge = (content, tone = "plain") => h("span", `badge ${tone}`, content);

/** @param {number | undefined} time */
export function when(time) {
  if (!time) return muted(UNKNOWN);
  return h("time", { datetime: new Date(time * 1000).toISOString(), title: timestamp(time) }, fromNow(time));
}

/**
 * The top of a page. It also names the browser's tab.
 * @param {View} view
 * @param {{title: string, trail?: [string, string][], badges?: Child, about?: Child, actions?: Child}} parts
 */
export function heading(view, { title, trail = [], badges, about, actions }) {
  view.title = title;
  const steps = trail.map(([name, href]) => [anchor(href, name), h("span", { "aria-hidden": "true" }, "/")]);
  return h(
    "div",
    "heading",
    steps.length > 0 && h("nav", { class: "trail", "aria-label": "Breadcrumbs" }, steps),
    h("div", "title", h("h1", "", title), badges, actions && h("div", "actions", actions)),
    about && h("p", "about", about),
  );
}

/**
 * @param {string} label
 * @param {[name: string, href: string, isCurrent: boolean][]} choices
 */
export function tabs(label, choices) {
  return h(
    "nav",
    { class: "tabs", "aria-label": label },
    choices.map(([name, href, isCurrent]) =>
      h("a", { href, "data-key": `tab ${name}`, "aria-current": isCurrent && "page" }, name),
    ),
  );
}

/**
 * @param {{title?: string, tools?: Child}} top
 * @param {Child[]} content
 */
export function card({ title, tools }, ...content) {
  const header = (title || tools) && h("header", "", title && h("h2", "", title), tools);
  return h("section", { class: "card", "aria-label": title }, header, content);
}

/**
 * @param {Child} main
 * @param {Child} side
 */
export const split = (main, side) => h("div", "split", h("div", "stack", main), h("div", "stack", side));

/**
 * @param {string} title
 * @param {Child} [hint]
 */
export const empty = (title, hint) => h("div", "empty", h("p", "strong", title), hint && h("p", "muted", hint));

/**
 * @param {Tone} tone
 * @param {IconName} picture
 * @param {Child} title
 * @param {Child} text
 * @param {Child} [action]
 */
export function callout(tone, picture, title, text, action) {
  return h("div", `callout ${tone}`, icon(picture), h("div", "", h("p", "strong", title), h("p", "", text)), action);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  return h(
    "dl",
    "facts",
    pairs.map(([name, value]) => value && h("div", "", h("dt", "", name), h("dd", "", value))),
  );
}

/** @param {[string, Child][]} pairs A row of headline figures. */
export function figures(pairs) {
  const list = facts(pairs);
  list.className = "card figures";
  return list;
}

/** @param {Texts | undefined} values */
export function assignments(values = {}) {
  const lines = Object.entries(values).map(([name, value]) => h("div", "", code(`${name} = ${value}`)));
  return lines.length > 0 && lines;
}

/** @param {string[] | undefined} names */
export const codes = (names = []) => names.length > 0 && joined(names.map(code), ", ");

/**
 * Text to be read exactly, with a button that copies it where the browser allows that.
 * @param {string} text
 */
export function snippet(text) {
  const copy = h("button", { type: "button", class: "quiet", title: "Copy", "aria-label": "Copy" }, icon("copy"));
  copy.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text);
    copy.replaceChildren(icon("good"));
    setTimeout(() => copy.replaceChildren(icon("copy")), 1500);
  });
  return h("div", "snippet", h("pre", "", text.trimEnd()), window.isSecureContext && copy);
}

/**
 * A box whose text becomes an argument of the address, on Enter.
 * @param {View} view
 * @param {string} name
 * @param {string} label
 * @param {string} [placeholder]
 */
export function filterBox(view, name, label, placeholder = label) {
  const input = h("input", {
    type: "search",
    value: view.query.get(name) ?? "",
    placeholder,
    spellcheck: "false",
    autocomplete: "off",
    "aria-label": label,
    "data-key": name,
  });
  const form = h("form", "field", icon("search"), input);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.hash = view.linkWith({ [name]: input.value.trim(), page: null });
  });
  return form;
}
