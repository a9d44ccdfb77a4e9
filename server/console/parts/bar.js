/** @file The bar at the top: sections, search, theme, and who is signed in. */
import { forgetKey } from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { withQuery } from "../lib/links.js";
import { icon } from "./icons.js";
import { badge } from "./widgets.js";

const SECTIONS = [
  ["Catalog", "#/"],
  ["Jobs", "#/jobs"],
  ["Crawlers", "#/crawlers"],
  ["Runs", "#/runs"],
];
const THEMES = /** @type {const} */ (["system", "dark", "light"]);
const THEME = "skep.theme";
const TYPING_MILLISECONDS = 200;

function themeButton() {
  const button = h("button", { type: "button", class: "quiet", id: "theme" });
  let theme = THEMES.find((name) => name === localStorage.getItem(THEME)) ?? "system";
  const apply = () => {
    document.documentElement.dataset.theme = theme;
    button.title = button.ariaLabel = `Theme: ${theme}`;
    button.replaceChildren(icon(theme));
  };
  button.addEventListener("click", () => {
    theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    localStorage.setItem(THEME, theme);
    apply();
  });
  apply();
  return button;
}

function searchBox() {
  const label = "Search tables and columns";
  const input = h("input", { type: "search", id: "search", placeholder: label, "aria-label": label });
  const form = h("form", { class: "field", role: "search" }, icon("search"), input, h("kbd", "", "/"));
  Object.assign(input, { spellcheck: false, autocomplete: "off" });
  let timer = 0;

  /* A whole search is one step of the history, however many letters it took. */
  function search() {
    clearTimeout(timer);
    const address = withQuery("#/search", { text: input.value.trim() });
    if (location.hash.startsWith("#/search")) location.replace(address);
    else if (input.value.trim()) location.assign(address);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MILLISECONDS);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  input.addEventListener("keydown", (event) => {
    const first = event.key === "ArrowDown" && byId("page").querySelector("a.entry");
    if (event.key === "Escape") byId("page").focus({ preventScroll: true });
    if (!(first instanceof HTMLElement)) return;
    event.preventDefault();
    first.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  return { form, input };
}

/**
 * Draws the bar once.
 * @param {() => void} onSignOut
 * @returns {(view: import("../lib/view.js").View | undefined) => void} Brings it in line with a page, or with none.
 */
export function mountBar(onSignOut) {
  const skip = h("button", { type: "button", class: "skip" }, "Skip to content");
  const links = SECTIONS.map(([name, href]) => h("a", { href }, name));
  const sections = h("nav", { class: "sections", "aria-label": "Sections" }, links);
  const { form, input } = searchBox();
  const who = h("span", "who");
  const signOut = h("button", { type: "button", class: "quiet" }, "Sign out");
  const account = h("div", { class: "account", hidden: true }, who, signOut);
  const logo = h("a", { href: "#/", class: "logo" }, h("img", { src: "console/icon.svg", alt: " " }), "skep");
  byId("bar").append(h("div", "bar", skip, logo, sections, form, account, themeButton()));

  skip.addEventListener("click", () => byId("page").focus());
  signOut.addEventListener("click", () => {
    forgetKey();
    onSignOut();
  });

  return (view) => {
    sections.hidden = form.hidden = !view;
    account.hidden = !view?.identity.KeysRequired;
    if (!view) return;
    who.replaceChildren(h("span", "", view.identity.Name), badge(view.identity.Role));
    const current = links.findLast((anchor) => view.address.startsWith(anchor.hash));
    for (const anchor of links) anchor.ariaCurrent = anchor === current ? "page" : null;
    if (document.activeElement !== input) input.value = (view.address === "#/search" && view.query.get("text")) || "";
  };
}
