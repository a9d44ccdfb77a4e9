/** @file Words and shows what needs attention. */
import { h } from "../lib/dom.js";
import { bytes, counted, fromNow } from "../lib/format.js";
import { link } from "../lib/links.js";
import { icon } from "./icons.js";
import { badge, empty, when } from "./widgets.js";

/** @type {Record<Concern["Kind"], {name: string, picture: import("./icons.js").IconName, tone: "bad" | "warn"}>} */
export const CONCERNS = {
  FAILED_GATE: { name: "Failed gate", picture: "gate", tone: "bad" },
  FAILED_RUN: { name: "Failed run", picture: "bad", tone: "bad" },
  DRIFT: { name: "Drift", picture: "warning", tone: "warn" },
  STALE: { name: "Stale", picture: "clock", tone: "warn" },
  SMALL_FILES: { name: "Small files", picture: "files", tone: "warn" },
};

/** @param {Concern} concern */
export function explain({ Kind, Time, Size, Message }) {
  if (Kind === "STALE")
    return `New data is overdue. ${Time ? `The last arrived ${fromNow(Time)}` : "None has been seen"}.`;
  if (!Size?.Files) return Message ?? "";
  const where = Size.Partitions ? ` in ${counted(Size.Partitions, "partition")}` : "";
  return `${counted(Size.Files, "file")}${where}, of ${bytes((Size.Bytes ?? 0) / Size.Files)} on average.`;
}

/** @param {Concern} concern */
export const concernBadge = ({ Kind }) => badge(CONCERNS[Kind].name, CONCERNS[Kind].tone);

/** @param {Concern} concern */
function entry(concern) {
  const { picture, tone } = CONCERNS[concern.Kind];
  const { DatabaseName = "", TableName = "", Name, RunId } = concern;
  const href = Name && RunId ? link.run(RunId) : link.table(DatabaseName, TableName);
  const name = h("span", "strong", Name ?? `${DatabaseName}.${TableName}`);
  return h(
    "a",
    { href, class: `entry ${tone}` },
    icon(picture),
    h("div", "", h("p", "line", name, concernBadge(concern)), h("p", "muted excerpt", explain(concern))),
    h("span", "muted", RunId && when(concern.Time)),
  );
}

/** @param {Concern[]} concerns */
export function concernList(concerns) {
  if (concerns.length) return h("div", "entries", concerns.map(entry));
  return empty("Nothing needs attention", "Failed runs and gates, drift, stale tables and small files show up here.");
}
