/** @file The report of a job's run, a compaction or an evaluation. */
import { h, joined } from "../../lib/dom.js";
import { brief, bytes, count, counted } from "../../lib/format.js";
import { grid } from "../../parts/grid.js";
import { icon } from "../../parts/icons.js";
import { card, code, codes, facts, muted, tableLink } from "../../parts/widgets.js";

const PARTITIONS_NAMED = 12;

/** @param {RunReport} report */
function quality({ Rules = [] }) {
  if (!Rules.length) return null;
  const entries = Rules.map(({ Rule, Passed, Message, Example, Metrics = {} }) => {
    const measured = Object.values(Metrics).map((value) => value?.toLocaleString("en", { maximumFractionDigits: 4 }));
    const account = Message || (measured.length > 0 && `Measured ${measured.join(", ")}`);
    const example = Example !== undefined && ["; ", code(`'${Example}'`), " does not"];
    return h(
      "div",
      `entry ${Passed ? "good" : "bad"}`,
      icon(Passed ? "good" : "bad"),
      h("div", "", code(Rule), h("p", "muted", account, example)),
      muted(Passed ? "Passed" : "Failed"),
    );
  });
  const passed = Rules.filter((rule) => rule.Passed).length;
  return card({ title: "Quality", tools: muted(`${passed} of ${counted(Rules.length, "rule")} passed`) }, entries);
}

/** @param {RunReport} report */
function input({ Sources }) {
  if (!Sources.length) return null;
  const sources = grid(Sources, [
    ["Table", (source) => tableLink(source.Table)],
    ["Partitions", (source) => count(source.Partitions || undefined), "number wide"],
    ["Files", (source) => count(source.Files), "number"],
    ["Size", (source) => bytes(source.Bytes), "number"],
  ]);
  return card({ title: "Read" }, sources);
}

/** @param {RunReport} report */
function warnings({ Sources }) {
  const all = Sources.flatMap(({ Table, Warnings = [] }) => Warnings.map((text) => ({ Table, text })));
  if (!all.length) return null;
  const rows = grid(all, [
    ["Table", (warning) => tableLink(warning.Table)],
    ["Warning", (warning) => warning.text],
  ]);
  return card({ title: "Warnings" }, rows);
}

/** @param {RunReport} report */
function output({ Committed, Target, Partitions, FilesOut }) {
  if (!Committed || !Target) return null;
  const more = Partitions.length - PARTITIONS_NAMED;
  const names = codes(Partitions.slice(0, PARTITIONS_NAMED));
  return card(
    { title: "Written" },
    facts([
      ["Table", joined(Target.split(", ").map(tableLink), ", ")],
      ["Files", count(FilesOut)],
      ["Partitions", names && [names, more > 0 && muted(` and ${count(more)} more`)]],
    ]),
  );
}

/** @param {RunReport} report */
function drift({ Casts = [] }) {
  if (!Casts.length) return null;
  const casts = grid(Casts, [
    ["Column", (cast) => code(`${cast.Source}.${cast.Column}`)],
    ["Values read as NULL", (cast) => count(cast.Count), "number"],
  ]);
  return card({ title: "Drift", tools: muted("Values that did not fit their column") }, casts);
}

/** @param {RunReport} report */
function preview({ Columns = [], Preview = [] }) {
  if (!Preview.length) return null;
  const rows = grid(
    Preview,
    Columns.map((column, at) => [column.Name, (row) => code(row[at]), "tight"]),
  );
  return card({ title: "First rows", tools: muted("A dry run writes nothing") }, rows);
}

/**
 * @param {Run} run
 * @returns {import("../run.js").Findings}
 */
export function jobFindings({ Report: report }) {
  if (!report || report.Empty)
    return { figures: [], cards: report && warnings(report), phases: report?.PhaseMilliseconds };
  return {
    figures: [
      ["Rows read", !!report.RowsIn && brief(report.RowsIn)],
      ["Data read", bytes(report.BytesIn)],
      ["Rows written", report.Committed && brief(report.RowsOut)],
      ["Data written", report.Committed && bytes(report.BytesOut)],
      ["Rows rejected", report.RowsRejected > 0 && brief(report.RowsRejected)],
    ],
    cards: [quality(report), drift(report), warnings(report), input(report), output(report), preview(report)],
    phases: report.PhaseMilliseconds,
  };
}
