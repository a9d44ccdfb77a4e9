/** @file The tables that mention some text, and where each does. */
import { h, joined } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { link, withQuery } from "../lib/links.js";
import { pager } from "../parts/grid.js";
import { icon } from "../parts/icons.js";
import { card, code, empty, heading, muted } from "../parts/widgets.js";
import { columnMentions, columnsOf } from "./table/columns.js";

const COLUMNS_SHOWN = 5;

/**
 * @param {string} text
 * @param {string} wanted In lower case.
 */
function marked(text, wanted) {
  const at = text.toLowerCase().indexOf(wanted);
  if (at < 0) return text;
  return [text.slice(0, at), h("mark", "", text.slice(at, at + wanted.length)), text.slice(at + wanted.length)];
}

/**
 * @param {Table} table
 * @param {string} wanted
 */
function result(table, wanted) {
  const name = `${table.DatabaseName}.${table.Name}`;
  const mentions = (/** @type {string | undefined} */ text) => text?.toLowerCase().includes(wanted);
  const columns = columnsOf(table).filter((column) => columnMentions(column, wanted));
  const comment = table.Description || table.Parameters.comment;
  const elsewhere = [comment, table.StorageDescriptor?.Location, table.Owner, ...Object.values(table.Parameters)];
  const about = mentions(name) || columns.length ? comment : elsewhere.find(mentions);
  const shown = columns.slice(0, COLUMNS_SHOWN).map((column) => code(marked(column.Name, wanted)));
  const more = columns.length > COLUMNS_SHOWN && ` and ${count(columns.length - COLUMNS_SHOWN)} more`;
  const href = withQuery(link.table(table.DatabaseName, table.Name), {
    column: columns.length && !mentions(name) ? wanted : null,
  });
  return h(
    "a",
    { href, class: "entry" },
    icon("table"),
    h(
      "div",
      "",
      h("p", "strong", marked(name, wanted)),
      about && h("p", "muted excerpt", marked(about, wanted)),
      shown.length > 0 &&
        h("p", "", muted(shown.length > 1 ? "Columns " : "Column "), joined(shown, ", "), muted(more)),
    ),
  );
}

/** @param {import("../lib/view.js").View} view */
export async function searchPage(view) {
  const text = view.query.get("text");
  const top = heading(view, { title: text ? `Results for “${text}”` : "Search", trail: [["Catalog", "#/"]] });
  const hint = "The search covers the names of tables and columns, comments, locations and properties.";
  if (!text) return [top, card({}, empty("Type to search", hint))];
  /** @type {Paged<"TableList", Table>} */
  const page = await view.getPage("/search", { text, limit: 25 });
  const wanted = text.toLowerCase().replace(/^"(.+)"$/, "$1");
  const results = page.TableList.map((table) => result(table, wanted));
  return [
    top,
    card(
      {},
      results.length ? h("div", "entries", results) : empty("No table matches", hint),
      pager(view, page.NextToken),
    ),
  ];
}
