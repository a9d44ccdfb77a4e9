/** @file Starts the console, and draws the page that the address names. */
import { messageOf, request, statusOf } from "./lib/api.js";
import { byId, h, swap } from "./lib/dom.js";
import { View } from "./lib/view.js";
import { attentionPage } from "./pages/attention.js";
import { crawlerPage, crawlersPage } from "./pages/crawlers.js";
import { databasePage } from "./pages/database.js";
import { homePage } from "./pages/home.js";
import { jobPage, jobsPage } from "./pages/jobs.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";
import { searchPage } from "./pages/search.js";
import { signInPage } from "./pages/sign-in.js";
import { tablePage } from "./pages/table.js";
import { mountBar } from "./parts/bar.js";

/** @import { Child } from "./lib/dom.js" */

/** @type {[RegExp, (view: View, ...names: string[]) => Promise<Child>][]} */
const ROUTES = [
  [/^#\/$/, homePage],
  [/^#\/attention$/, attentionPage],
  [/^#\/search$/, searchPage],
  [/^#\/databases\/([^/]+)$/, databasePage],
  [/^#\/databases\/([^/]+)\/tables\/([^/]+)(?:\/(partitions|versions|lineage))?$/, tablePage],
  [/^#\/jobs$/, jobsPage],
  [/^#\/jobs\/([^/]+)$/, jobPage],
  [/^#\/crawlers$/, crawlersPage],
  [/^#\/crawlers\/([^/]+)$/, crawlerPage],
  [/^#\/runs$/, runsPage],
  [/^#\/runs\/([^/]+)$/, runPage],
];

const page = byId("page");
/** @type {Identity | undefined} */
let identity;
/** @type {View | undefined} */
let view;
/** Counts calls of `show`, so that one which a later one has overtaken draws nothing. */
let visits = 0;
let shownAddress = "";

const updateBar = mountBar(() => {
  identity = undefined;
  show();
});

/**
 * @param {string} title
 * @param {string} message
 */
function problem(title, message) {
  const retry = h("button", { type: "button" }, "Try again");
  retry.addEventListener("click", show);
  const home = h("a", { href: "#/", class: "button" }, "Go to the catalog");
  return h("div", "problem", h("h1", "", title), h("p", "muted", message), h("div", "actions", retry, home));
}

/**
 * @param {number} visit
 * @returns {Promise<[title: string, content: Child]>}
 */
async function draw(visit) {
  try {
    identity ??= /** @type {Identity} */ (await request("GET", "/whoami"));
    if (visit !== visits) return ["", null];
    const current = new View(location.hash, identity, show);
    view = current;
    updateBar(current);
    for (const [pattern, drawPage] of ROUTES) {
      const names = pattern.exec(current.address)?.slice(1);
      if (!names) continue;
      const content = await drawPage(current, ...names.map((name) => decodeURIComponent(name ?? "")));
      return [current.title, content];
    }
    return ["Not found", problem("Not found", "The console has no page at this address.")];
  } catch (error) {
    if (visit !== visits) return ["", null];
    view?.end();
    if (statusOf(error) === 401) {
      identity = undefined;
      updateBar(undefined);
      return ["Sign in", signInPage(show)];
    }
    const title = statusOf(error) === 404 ? "Not found" : "This page could not be loaded";
    return [title, problem(title, messageOf(error))];
  }
}

/** The old page stays until the new one is ready, so nothing flickers. */
async function show() {
  const visit = ++visits;
  view?.end();
  page.ariaBusy = "true";
  const [title, content] = await draw(visit);
  if (visit !== visits) return;
  const [address] = location.hash.split("?");
  const isFirst = !page.dataset.address;
  const keptFocus = swap(page, content, ["data-key"]);
  if (address !== shownAddress) window.scrollTo(0, 0);
  else page.querySelector(".pager:focus-within")?.parentElement?.scrollIntoView();
  const field = page.querySelector("input[required]");
  if (field instanceof HTMLElement) field.focus();
  else if (!isFirst && !keptFocus && document.activeElement?.id !== "search") page.focus({ preventScroll: true });
  document.title = title ? `${title} · skep` : "skep";
  shownAddress = address;
  page.dataset.address = location.hash || "#/";
  page.ariaBusy = "false";
}

/* In a list of results, the arrow keys move from one to the next. */
page.addEventListener("keydown", (event) => {
  const from = event.target instanceof Element ? event.target.closest("a.entry") : null;
  const to = { ArrowDown: from?.nextElementSibling, ArrowUp: from?.previousElementSibling }[event.key];
  if (!(to instanceof HTMLElement)) return;
  event.preventDefault();
  to.focus();
});

window.addEventListener("hashchange", show);
show();
