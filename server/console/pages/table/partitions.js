/** @file A table's partitions. The server filters them through its index, and gives one page. */
import { messageOf, statusOf } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { brief, bytes, count, counted } from "../../lib/format.js";
import { grid, pager } from "../../parts/grid.js";
import { card, code, empty, filterBox, muted, when } from "../../parts/widgets.js";

/** @import { GridColumn } from "../../parts/grid.js" */

/**
 * Engines write -1 for a count that they do not know.
 * @param {Partition} partition
 * @param {string[]} names The first that it has counts.
 */
function countOf({ Parameters }, ...names) {
  const text = names.map((name) => Parameters[name]).find((value) => /^\d{1,19}$/.test(value));
  return text ? Number(text) : undefined;
}

/**
 * @param {Table} table
 * @param {Partition[]} partitions
 */
function partitionGrid(table, partitions) {
  const home = `${table.StorageDescriptor?.Location?.replace(/\/$/, "")}/`;
  const place = (/** @type {Partition} */ { StorageDescriptor: { Location = "" } }) =>
    h(
      "code",
      { class: "muted", title: Location },
      Location.startsWith(home) ? `…/${Location.slice(home.length)}` : Location,
    );
  /** @type {GridColumn<Partition>[]} */
  const keys = table.PartitionKeys.map((key, at) => [key.Name, (partition) => code(partition.Values[at]), "tight"]);
  return grid(partitions, [
    ...keys,
    ["Location", place, "clip wide"],
    ["Rows", (partition) => brief(countOf(partition, "spark.sql.statistics.numRows", "numRows")), "number"],
    ["Files", (partition) => count(countOf(partition, "numFiles")), "number wide"],
    ["Size", (partition) => bytes(countOf(partition, "totalSize")), "number"],
    ["Added", (partition) => muted(when(partition.CreationTime)), "number wide"],
  ]);
}

/** @param {import("../table.js").TableView} subject */
export async function partitionsTab({ view, route, table, summary }) {
  const [key] = table.PartitionKeys;
  if (!key) return card({}, empty("This table is not partitioned"));
  const filter = view.query.get("filter");
  /** @param {string} [value] */
  const top = (value = "2026-02-16") => {
    const example = `${key.Name} >= ${/int$/.test(key.Type ?? "") ? Number.parseInt(value, 10) || 0 : `'${value}'`}`;
    return {
      title: `${filter ? "Filtered from " : ""}${counted(summary.Size.Partitions, "partition")}`,
      tools: h("div", "roomy", filterBox(view, "filter", "Filter partitions", `Filter, such as ${example}`)),
    };
  };
  try {
    /** @type {Paged<"Partitions", Partition>} */
    const { Partitions, NextToken } = await view.getPage(`${route}/partitions`, { filter, exclude_columns: true });
    const none = empty(filter ? "No partition passes this filter" : "No partitions yet");
    const list = Partitions.length ? partitionGrid(table, Partitions) : none;
    return card(top(Partitions[0]?.Values[0]), list, pager(view, NextToken));
  } catch (error) {
    if (!filter || statusOf(error) !== 400) throw error;
    return card(top(), h("div", { role: "alert" }, empty("This filter cannot be used", messageOf(error))));
  }
}
