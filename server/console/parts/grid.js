/** @file Tables of data, and the links between their pages. */
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { View } from "../lib/view.js" */

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Child, classes?: string]} GridColumn The classes are `number`, `tight`
 * (as narrow as its text), `clip` (one line of what room is left), `type` and `prose` (not too narrow), and `wide` (left out in a narrow window).
 */

/**
 * @template Row
 * @param {Row} row
 * @param {GridColumn<Row>[]} columns
 */
export function gridRow(row, columns) {
  return h(
    "tr",
    "",
    columns.map(([, cell, classes]) => h("td", classes, cell(row))),
  );
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {GridColumn<Row>[]} columns
 * @param {(row: Row, columns: GridColumn<Row>[]) => Child} [draw]
 */
export function grid(rows, columns, draw = gridRow) {
  const titles = columns.map(([title, , classes]) => h("th", { scope: "col", class: classes }, title));
  const body = rows.map((row) => draw(row, columns));
  return h("div", "grid", h("table", "", h("thead", "", h("tr", "", titles)), h("tbody", "", body)));
}

/**
 * @param {string} name
 * @param {string | undefined | false} href
 */
function step(name, href) {
  if (!href) return h("span", { class: "button", "aria-disabled": "true" }, name);
  return h("a", { class: "button", href, "data-key": `pager ${name}` }, name);
}

/**
 * A token only leads forwards, so the way back is remembered.
 * @type {Map<string, string>}
 */
const pagesBefore = new Map();

/**
 * For a list that the server cuts into pages.
 * @param {View} view
 * @param {string | undefined} nextToken
 */
export function pager(view, nextToken) {
  const here = view.linkWith({});
  const next = nextToken && view.linkWith({ page: nextToken });
  const isFirst = !view.query.has("page");
  if (next) pagesBefore.set(next, here);
  if (isFirst && !next) return null;
  const back = isFirst || pagesBefore.has(here) ? step("Previous", !isFirst && pagesBefore.get(here)) : null;
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    back ?? step("First", view.linkWith({ page: null })),
    step("Next", next),
  );
}

/**
 * For a list that is all at hand, and too long to show at once.
 * @template Row
 * @param {View} view
 * @param {Row[]} all
 * @param {string} [argument] That holds the page's number.
 * @returns {[Row[], Child]}
 */
export function pageOf(view, all, argument = "page") {
  const size = 50;
  const pages = Math.ceil(all.length / size);
  const page = Math.max(1, Math.min(Math.floor(Number(view.query.get(argument))) || 1, pages));
  const first = (page - 1) * size;
  const rows = all.slice(first, first + size);
  const links = h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    h("span", "muted", `${count(first + 1)}–${count(first + rows.length)} of ${count(all.length)}`),
    step("Previous", page > 1 && view.linkWith({ [argument]: page - 1 })),
    step("Next", page < pages && view.linkWith({ [argument]: page + 1 })),
  );
  return [rows, pages > 1 && links];
}
