/** @file A table's versions, and what differs between two of them. */
import { h, joined } from "../../lib/dom.js";
import { sourceName, words } from "../../lib/format.js";
import { grid, pageOf, pager } from "../../parts/grid.js";
import { badge, card, code, empty, muted, when } from "../../parts/widgets.js";
import { columnsOf } from "./columns.js";

/** @import { View } from "../../lib/view.js" */

/** Spark's copy of the schema, and the time of the change, repeat what the rest says. */
const ECHOES = /^(spark\.sql\.sources\.schema|transient_lastDdlTime$)/;

/**
 * @param {View} view
 * @param {Table} version
 * @param {string} chosen
 */
function entry(view, { VersionId, ChangesSchema, Author, Source, UpdateTime }, chosen) {
  const href = view.linkWith({ to: VersionId, from: null, changes: null });
  const maker = joined([Author, Source && sourceName(Source)], " · ");
  return h(
    "a",
    {
      href,
      class: "entry version",
      "aria-current": VersionId === chosen && "true",
      "data-key": `version ${VersionId}`,
    },
    h(
      "div",
      "",
      h("p", "line", h("span", "strong", `Version ${VersionId}`), ChangesSchema && badge("Schema")),
      h("p", "muted excerpt", maker),
    ),
    muted(when(UpdateTime)),
  );
}

/**
 * @param {Change} change
 * @param {"Old" | "New"} side
 */
function diffLine(change, side) {
  const isNew = side === "New";
  return h(
    "tr",
    isNew ? "added" : "removed",
    h("td", { class: "sign", "aria-label": isNew ? "Added" : "Removed" }, isNew ? "+" : "−"),
    h("td", "tight", muted(words(change.Part))),
    h("td", "", code(change.Name)),
    h("td", "", h(isNew ? "ins" : "del", "", code(change[side]))),
  );
}

/**
 * @param {View} view
 * @param {Change[]} changes
 */
function diff(view, changes) {
  const telling = changes.filter((change) => change.Part !== "parameter" || !ECHOES.test(change.Name ?? ""));
  const [shown, links] = pageOf(view, telling.length ? telling : changes, "changes");
  const lines = (/** @type {Change} */ change) => [
    change.Action !== "ADD" && diffLine(change, "Old"),
    change.Action !== "REMOVE" && diffLine(change, "New"),
  ];
  const titles = ["", "Part", "Name", "Value"];
  const table = grid(
    shown,
    titles.map((title) => [title, () => null]),
    lines,
  );
  return shown.length ? [h("div", "diff", table), links] : empty("The two definitions are the same");
}

/**
 * @param {View} view
 * @param {Table[]} versions
 * @param {{From: string, To: string}} compared
 */
function baseChooser(view, versions, { From, To }) {
  const ids = [...new Set([From, ...versions.map((version) => version.VersionId)])].filter((id) => id !== To);
  const select = h(
    "select",
    { "data-key": "from" },
    ids
      .sort((a, b) => Number(b) - Number(a))
      .map((id) => h("option", { value: id, selected: id === From }, `Version ${id}`)),
  );
  select.addEventListener("change", () => {
    location.hash = view.linkWith({ from: select.value, to: To, changes: null });
  });
  return h("label", "line muted", "Compared with", select);
}

/**
 * The oldest version has nothing before it, so all its columns are shown as new.
 * @param {Table} table
 * @returns {Change[]}
 */
function creation(table) {
  return columnsOf(table).map((column) => ({
    Action: "ADD",
    Part: table.PartitionKeys.includes(column) ? "partition key" : "column",
    Name: column.Name,
    New: column.Type,
  }));
}

/** @param {import("../table.js").TableView} subject */
export async function versionsTab({ view, route }) {
  /** @type {[Paged<"TableVersions", {Table: Table}>, {From: string, To: string, Changes: Change[]}]} */
  const [page, compared] = await Promise.all([
    view.getPage(`${route}/versions`, { limit: 12 }),
    view.get(`${route}/diff`, { from: view.query.get("from"), to: view.query.get("to") }),
  ]);
  const versions = page.TableVersions.map((version) => version.Table);
  const oldest = compared.From === compared.To && versions.find((version) => version.VersionId === compared.To);
  const entries = versions.map((version) => entry(view, version, compared.To));
  return h(
    "div",
    "split reversed",
    card({ title: "History" }, h("div", "entries", entries), pager(view, page.NextToken)),
    card(
      {
        title: `Version ${compared.To}`,
        tools: oldest ? muted("The first that is kept") : baseChooser(view, versions, compared),
      },
      diff(view, oldest ? creation(oldest) : compared.Changes),
    ),
  );
}
