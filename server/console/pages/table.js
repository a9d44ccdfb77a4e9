/** @file One table: its heading and its tabs. */
import { formatName } from "../lib/format.js";
import { link, path } from "../lib/links.js";
import { icon } from "../parts/icons.js";
import { badge, heading, tabs } from "../parts/widgets.js";
import { lineageTab } from "./table/lineage.js";
import { overviewTab } from "./table/overview.js";
import { partitionsTab } from "./table/partitions.js";
import { versionsTab } from "./table/versions.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{view: View, route: string, table: Table, summary: TableSummary}} TableView `route` is the table's in REST. */

const TABS = [
  { name: "Overview", part: "", draw: overviewTab },
  { name: "Partitions", part: "partitions", draw: partitionsTab },
  { name: "Versions", part: "versions", draw: versionsTab },
  { name: "Lineage", part: "lineage", draw: lineageTab },
];

/**
 * @param {View} view
 * @param {string} database
 * @param {string} name
 * @param {string} part
 */
export async function tablePage(view, database, name, part) {
  const route = path`/databases/${database}/tables/${name}`;
  /** @type {[{Table: Table}, TableSummary]} */
  const [{ Table: table }, summary] = await Promise.all([view.get(route), view.get(`${route}/summary`)]);
  const home = link.table(table.DatabaseName, table.Name);
  const current = TABS.find((tab) => tab.part === part) ?? TABS[0];
  const offered = TABS.filter((tab) => tab.part !== "partitions" || summary.Partitioned || tab === current);
  const top = heading(view, {
    title: table.Name,
    trail: [
      ["Catalog", "#/"],
      [table.DatabaseName, link.database(table.DatabaseName)],
    ],
    badges: [summary.Format && badge(formatName(summary.Format)), table.Pinned && badge([icon("pin"), "Pinned"])],
    about: summary.Comment,
  });
  view.title = `${table.DatabaseName}.${table.Name}${part && ` · ${current.name}`}`;
  return [
    top,
    tabs(
      "Table",
      offered.map((tab) => [tab.name, tab.part ? `${home}/${tab.part}` : home, tab === current]),
    ),
    await current.draw({ view, route, table, summary }),
  ];
}
