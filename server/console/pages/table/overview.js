/** @file A table's first tab: its troubles, its size now and over time, its columns and its details. */
import { h } from "../../lib/dom.js";
import { brief, bytes, count, formatName, timestamp, words } from "../../lib/format.js";
import { link, path } from "../../lib/links.js";
import { runButton } from "../../parts/actions.js";
import { levelChart } from "../../parts/charts.js";
import { CONCERNS, explain } from "../../parts/concerns.js";
import { callout, card, code, codes, facts, figures, place, snippet, split, when } from "../../parts/widgets.js";
import { columnsCard } from "./columns.js";

/** @import { TableView } from "../table.js" */

/**
 * @param {TableView} subject
 * @param {Concern} concern
 */
function trouble({ view, table, summary }, concern) {
  const { name, picture, tone } = CONCERNS[concern.Kind];
  const compactions = path`/compactions/${`${table.DatabaseName}.${table.Name}`}/runs`;
  const remedy = concern.RunId
    ? h("a", { href: link.run(concern.RunId), class: "button" }, "See the crawl")
    : concern.Kind === "SMALL_FILES" && summary.Format === "parquet" && runButton(view, compactions, "Compact", "");
  return callout(tone, picture, name, explain(concern), remedy);
}

/** @param {TableSummary} summary */
function sizeFigures({ Size, Partitioned, LastDataTime }) {
  if (!Partitioned && Size.Rows === undefined && Size.Bytes === undefined) return null;
  return [
    figures([
      ["Rows", brief(Size.Rows)],
      ["Size", bytes(Size.Bytes)],
      ["Files", count(Size.Files)],
      ["Partitions", Partitioned && count(Size.Partitions)],
      ["Last data", when(LastDataTime)],
    ]),
    Size.Partial && h("p", "muted small caption", "Some partitions have no counts, and are left out of these."),
  ];
}

/**
 * Rows and bytes, where anybody has counted them. Failing that, partitions.
 * @param {Size[]} sizes Oldest first.
 */
function sizeCharts(sizes) {
  const now = sizes.at(-1);
  /** @type {[string, "Rows" | "Bytes" | "Partitions", (value: number) => string][]} */
  const measures = [
    ["Rows", "Rows", brief],
    ["Size", "Bytes", bytes],
    ["Partitions", "Partitions", brief],
  ];
  const charts = measures
    .filter(([, member]) => sizes.some((size) => size[member]) && now?.[member] !== undefined)
    .slice(0, 2)
    .map(([name, member, format]) => {
      const points = sizes.flatMap(({ Time, [member]: value }) => (value === undefined ? [] : { time: Time, value }));
      return levelChart({ title: `${name} over time`, points, format });
    });
  return charts.length > 0 && h("div", "pair", charts);
}

/** @param {TableView} subject */
function details({ table, summary }) {
  const storage = table.StorageDescriptor;
  const isPlaceholder = storage?.Location?.endsWith("-__PLACEHOLDER__");
  const location = (isPlaceholder && storage?.SerdeInfo?.Parameters.path) || storage?.Location;
  return card(
    { title: "Details" },
    facts([
      ["Location", place(location)],
      ["Format", summary.Format ? formatName(summary.Format) : code(storage?.SerdeInfo?.SerializationLibrary)],
      ["Type", table.TableType && words(table.TableType)],
      ["Schema", table.Pinned ? "Pinned by a definition file" : "Not pinned"],
      ["Bucketed by", codes(storage?.BucketColumns)],
      ["Owner", table.Owner],
      ["Created", table.CreateTime ? timestamp(table.CreateTime) : null],
      ["Version", table.VersionId],
    ]),
  );
}

/** @param {Table} table */
function properties({ Parameters }) {
  const names = Object.keys(Parameters).sort();
  if (!names.length) return null;
  const summary = h("summary", "", h("h2", "", "Properties"), h("span", "muted", count(names.length)));
  return h("details", "card properties", summary, facts(names.map((name) => [name, code(Parameters[name] || " ")])));
}

/** @param {TableView} subject */
export async function overviewTab(subject) {
  const { view, route, table, summary } = subject;
  /** @type {Promise<Paged<"Sizes", Size>>} */
  const history = view.get(`${route}/sizes`, { limit: 1000 });
  const [{ Sizes }, columns] = await Promise.all([history, columnsCard(subject)]);
  const query = table.ViewOriginalText && card({ title: "Query" }, snippet(table.ViewOriginalText));
  return [
    summary.Concerns.map((concern) => trouble(subject, concern)),
    sizeFigures(summary),
    sizeCharts(Sizes.reverse()),
    split([columns, query], [details(subject), properties(table)]),
  ];
}
