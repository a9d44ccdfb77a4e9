/** @file The report of a crawl. */
import { h, joined } from "../../lib/dom.js";
import { brief, bytes, count, formatName, words } from "../../lib/format.js";
import { link, path } from "../../lib/links.js";
import { grid, pageOf } from "../../parts/grid.js";
import { icon } from "../../parts/icons.js";
import { badge, card, code, muted, subject } from "../../parts/widgets.js";

/** @import { View } from "../../lib/view.js" */

/** @param {CrawledTable} table */
const fullName = (table) => `${table.DatabaseName}.${table.Name}`;

/**
 * @param {View} view
 * @param {"Drift" | "Warnings"} title
 * @param {(Finding & {table?: string})[]} all
 */
function findingCard(view, title, all) {
  const [findings, pager] = pageOf(view, all, title.toLowerCase());
  const entries = findings.map(({ table, Kind, File, Message }) =>
    h(
      "div",
      "entry warn",
      icon("warning"),
      h("div", "", table && h("p", "strong", table), h("p", "", joined([code(File), Message], " "))),
      Kind !== "DRIFT" && badge(words(Kind)),
    ),
  );
  return all.length > 0 && card({ title }, entries, pager);
}

/**
 * @param {View} view
 * @param {CrawlReport} report
 */
function tableCard(view, { Tables, DryRun }) {
  const isUnchanged = (/** @type {CrawledTable} */ table) => Number(table.Outcome === "UNCHANGED");
  const changedFirst = Tables.toSorted((a, b) => isUnchanged(a) - isUnchanged(b));
  const [tables, pager] = pageOf(view, changedFirst);
  /** @param {CrawledTable} table */
  function nameOf(table) {
    const isAbsent =
      table.Outcome === "DELETED" || table.Outcome === "SKIPPED" || (DryRun && table.Outcome === "CREATED");
    return isAbsent ? fullName(table) : subject("table", link.table(table.DatabaseName, table.Name), fullName(table));
  }
  const rows = grid(tables, [
    ["Table", nameOf],
    ["Outcome", ({ Outcome }) => (Outcome === "UNCHANGED" ? muted(words(Outcome)) : words(Outcome))],
    ["Format", ({ Format }) => Format && muted(formatName(Format)), "wide"],
    ["New partitions", (table) => count(table.PartitionsAdded), "number wide"],
    ["Files", (table) => count(table.Files), "number wide"],
    ["Size", (table) => bytes(table.Bytes), "number wide"],
  ]);
  return (
    Tables.length > 0 && card({ title: "Tables", tools: DryRun && muted("A dry run writes nothing") }, rows, pager)
  );
}

/**
 * @param {View} view
 * @param {Run} run
 * @returns {Promise<import("../run.js").Findings>}
 */
export async function crawlFindings(view, run) {
  /** @type {{Crawl: Crawl}} */
  const { Crawl } = await view.get(path`/crawls/${run.Id}`);
  const report = Crawl.Report;
  if (!report) return { figures: [], cards: null };
  const findings = [
    ...report.Findings,
    ...report.Tables.flatMap((table) => table.Findings.map((finding) => ({ ...finding, table: fullName(table) }))),
  ];
  const { drift = [], other = [] } = Object.groupBy(findings, ({ Kind }) => (Kind === "DRIFT" ? "drift" : "other"));
  return {
    figures: [
      ["Files listed", brief(report.Summary.Objects)],
      ["Files sampled", brief(report.Summary.FilesSampled)],
      ["New tables", count(report.Summary.TablesCreated)],
      ["New partitions", brief(report.Summary.PartitionsAdded)],
    ],
    cards: [findingCard(view, "Drift", drift), tableCard(view, report), findingCard(view, "Warnings", other)],
    phases: report.PhaseMilliseconds,
  };
}
