/** @file A table's columns, with the fields of nested types and with statistics. */
import { h, joined } from "../../lib/dom.js";
import { brief, count } from "../../lib/format.js";
import { unfold } from "../../lib/types.js";
import { grid, gridRow, pageOf } from "../../parts/grid.js";
import { icon } from "../../parts/icons.js";
import { badge, card, code, empty, filterBox, muted } from "../../parts/widgets.js";

/** @import { GridColumn } from "../../parts/grid.js" */
/** @typedef {Column & {depth: number, label: string, toggle?: HTMLElement}} Line */

/** So that the longest names still fit in an address. */
const NAMES_AT_ONCE = 10;
const MOST_FIELDS_UNFOLDED = 12;

/** @param {Table} table */
export const columnsOf = (table) => [...(table.StorageDescriptor?.Columns ?? []), ...table.PartitionKeys];

/**
 * @param {Column} column
 * @param {string} wanted In lower case.
 */
export const columnMentions = ({ Name, Comment = "" }, wanted) => `${Name}\n${Comment}`.toLowerCase().includes(wanted);

/**
 * @param {Bound} bound
 * @param {string} type
 */
function spell(bound, type) {
  if (typeof bound === "number") {
    const date = new Date(bound * 1000);
    if (type === "DATE" && date.getTime()) return date.toISOString().split("T")[0];
    return bound.toLocaleString("en", { maximumSignificantDigits: type === "DOUBLE" ? 6 : 21 });
  }
  const digits = [...atob(bound.UnscaledValue)].map((byte) => BigInt(byte.charCodeAt(0)));
  const unsigned = digits.reduce((sum, digit) => sum * 256n + digit, 0n);
  const value = Number(BigInt.asIntN(8 * digits.length, unsigned)) / 10 ** bound.Scale;
  return value.toLocaleString("en", { maximumSignificantDigits: 15 });
}

/** @param {ColumnStatistics} statistics */
function describe({ StatisticsData: data }) {
  const { Type, ...rest } = data;
  /** @type {Measures} */
  const measures = Object.values(rest)[0] ?? {};
  const { MinimumValue: low, MaximumValue: high } = measures;
  const part = (/** @type {number | undefined} */ number, /** @type {string} */ what) =>
    number !== undefined && number >= 0 && `${brief(number)} ${what}`;
  const parts = [
    low !== undefined && high !== undefined && `${spell(low, Type)} to ${spell(high, Type)}`,
    part(measures.NumberOfDistinctValues, "distinct"),
    part(measures.NumberOfTrues, "true"),
    part(measures.NumberOfNulls, "null"),
  ];
  return joined(parts, " · ");
}

/**
 * @param {import("../table.js").TableView} subject
 * @param {Column[]} columns
 */
async function loadStatistics({ view, route }, columns) {
  /** @type {Promise<{ColumnStatisticsList?: ColumnStatistics[]}>[]} */
  const replies = [];
  for (let at = 0; at < columns.length; at += NAMES_AT_ONCE) {
    const names = columns.slice(at, at + NAMES_AT_ONCE).map((column) => column.Name);
    replies.push(view.get(`${route}/statistics`, { columns: names }));
  }
  const found = (await Promise.all(replies)).flatMap((reply) => reply.ColumnStatisticsList ?? []);
  return new Map(found.map((statistics) => [statistics.ColumnName, describe(statistics)]));
}

/**
 * A column's row and, while it is unfolded, those of its fields.
 * @param {Column} column
 * @param {GridColumn<Line>[]} cells
 * @param {number} depth
 * @returns {HTMLElement[]}
 */
function rowsOf(column, cells, depth) {
  const { label, fields } = unfold(column.Type ?? "");
  if (!fields.length) return [gridRow({ ...column, depth, label }, cells)];
  const toggle = h("button", { type: "button", class: "fold", "aria-label": `Fields of ${column.Name}` });
  const row = gridRow({ ...column, depth, label, toggle }, cells);
  const below = () => fields.flatMap((field) => rowsOf(field, cells, depth + 1));
  const startsOpen = depth === 0 && fields.length <= MOST_FIELDS_UNFOLDED;
  toggle.append(icon("chevron"));
  toggle.ariaExpanded = String(startsOpen);
  toggle.addEventListener("click", () => {
    const opens = toggle.ariaExpanded === "false";
    toggle.ariaExpanded = String(opens);
    if (opens) row.after(...below());
    else while (depthOf(row.nextElementSibling) > depth) row.nextElementSibling?.remove();
  });
  return startsOpen ? [row, ...below()] : [row];
}

/** @param {Element | null} row */
const depthOf = (row) => Number(row?.querySelector(".column")?.getAttribute("data-depth"));

/** @param {import("../table.js").TableView} subject */
export async function columnsCard(subject) {
  const { view, table } = subject;
  const all = columnsOf(table);
  const wanted = view.query.get("column")?.toLowerCase() ?? "";
  const matches = all.filter((column) => columnMentions(column, wanted) || column.Type?.toLowerCase().includes(wanted));
  const [columns, pager] = pageOf(view, matches);
  const statistics = await loadStatistics(subject, columns);
  const keys = new Set(table.PartitionKeys.map((key) => key.Name));

  const nameOf = (/** @type {Line} */ { Name, depth, toggle }) =>
    h("div", { class: "column", "data-depth": depth, "--depth": depth }, h("span", "", code(Name)), toggle);
  const typeOf = (/** @type {Line} */ { Name, depth, label }) =>
    h("div", "line", muted(code(label)), !depth && keys.has(Name) && badge("Partition key"));
  /** @type {GridColumn<Line>[]} */
  const cells = [
    ["Name", nameOf],
    ["Type", typeOf, "type"],
  ];
  if (columns.some((column) => column.Comment)) cells.push(["Comment", (line) => line.Comment, "prose"]);
  if (statistics.size) cells.push(["Statistics", (line) => !line.depth && muted(statistics.get(line.Name)), "prose"]);

  const lines = columns.map((column) => ({ ...column, depth: 0, label: "" }));
  const placeholder = all.length > 1 ? `Filter ${count(all.length)} columns` : undefined;
  return card(
    { title: "Columns", tools: filterBox(view, "column", "Filter columns", placeholder) },
    lines.length
      ? grid(lines, cells, (line) => rowsOf(line, cells, 0))
      : empty(wanted ? "No column matches" : "No columns are registered"),
    pager,
  );
}
