/** @file One database, and its tables. */
import { h, joined } from "../lib/dom.js";
import { brief, bytes, count, formatName, UNKNOWN } from "../lib/format.js";
import { link, path } from "../lib/links.js";
import { concernBadge } from "../parts/concerns.js";
import { grid, pager } from "../parts/grid.js";
import { badge, card, code, empty, heading, muted, subject, when } from "../parts/widgets.js";

/**
 * @param {import("../lib/view.js").View} view
 * @param {string} name
 */
export async function databasePage(view, name) {
  /** @type {[{Database: Database}, Paged<"Tables", TableSummary>]} */
  const [{ Database }, page] = await Promise.all([
    view.get(path`/databases/${name}`),
    view.getPage(path`/databases/${name}/table-summaries`),
  ]);
  const nameOf = (/** @type {TableSummary} */ table) =>
    h(
      "div",
      "line",
      subject("table", link.table(Database.Name, table.Name), table.Name),
      table.Pinned && badge("Pinned"),
      table.Concerns.map(concernBadge),
    );
  const tables = grid(page.Tables, [
    ["Table", (table) => [nameOf(table), table.Comment && h("p", "muted excerpt indented", table.Comment)]],
    ["Format", (table) => muted(table.Format ? formatName(table.Format) : UNKNOWN), "tight wide"],
    ["Columns", (table) => count(table.Columns), "number wide"],
    ["Partitions", (table) => count(table.Partitioned ? table.Size.Partitions : undefined), "number wide"],
    ["Rows", (table) => brief(table.Size.Rows), "number wide"],
    ["Size", (table) => bytes(table.Size.Bytes), "number"],
    ["Last data", (table) => muted(when(table.LastDataTime)), "number wide"],
  ]);
  const about = joined([Database.Description, code(Database.LocationUri)], " · ");
  return [
    heading(view, { title: Database.Name, trail: [["Catalog", "#/"]], about: about.length > 0 && about }),
    card(
      {},
      page.Tables.length ? tables : empty("No tables yet", "An engine, a crawler or a job can make the first."),
      pager(view, page.NextToken),
    ),
  ];
}
