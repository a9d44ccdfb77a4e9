/** @file The graph around a table. Data flows from left to right, a column for each step. */
import { h, svg } from "../../lib/dom.js";
import { words } from "../../lib/format.js";
import { link } from "../../lib/links.js";
import { icon } from "../../parts/icons.js";
import { lookOf } from "../../parts/runs.js";
import { card, empty } from "../../parts/widgets.js";

const WIDTH = 156;
const HEIGHT = 56;
const COLUMN_GAP = 34;
const ROW_GAP = 20;
const DEEPEST = 10;

/** @typedef {{x: number, y: number}} Place */

/**
 * The nodes come nearest first, and so already beside their neighbours. Each column is centred.
 * @param {LineageNode[]} nodes
 */
function layOut(nodes) {
  const columns = Map.groupBy(nodes, (node) => node.Level);
  const first = Math.min(...columns.keys());
  const tallest = Math.max(...[...columns.values()].map((column) => column.length));
  /** @type {Map<string, Place>} */
  const places = new Map();
  for (const [level, column] of columns) {
    for (const [row, node] of column.entries()) {
      const y = (row + (tallest - column.length) / 2) * (HEIGHT + ROW_GAP);
      places.set(node.Id, { x: (level - first) * (WIDTH + COLUMN_GAP), y });
    }
  }
  return {
    places,
    width: columns.size * (WIDTH + COLUMN_GAP) - COLUMN_GAP,
    height: tallest * (HEIGHT + ROW_GAP) - ROW_GAP,
  };
}

/**
 * One that leads back, as when a job reads what it writes, goes round below.
 * @param {Place} from
 * @param {Place} to
 */
function arrow(from, to) {
  if (to.x <= from.x) {
    const [x1, y1, x2, y2] = [from.x + WIDTH / 2, from.y + HEIGHT, to.x + WIDTH / 2, to.y + HEIGHT + 2];
    return svg("path", { d: `M${x1} ${y1}C${x1} ${y1 + 28} ${x2} ${y2 + 28} ${x2} ${y2}m-4 5l4-5l4 5` });
  }
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 2, to.y + HEIGHT / 2];
  const middle = (x1 + x2) / 2 - 3;
  return svg("path", { d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2 - 6} ${y2}h6m-5-4l5 4l-5 4` });
}

/**
 * @param {LineageNode} node
 * @param {Place} place
 */
function box({ Kind, Name, Level, DatabaseName = "", TableName = Name, Missing, LastRunState }, { x, y }) {
  const href = Kind === "table" ? `${link.table(DatabaseName, TableName)}/lineage` : link[Kind](Name);
  const [state, tone] = LastRunState ? lookOf(LastRunState) : [];
  const about = Kind === "table" ? [DatabaseName, Missing && " · not made yet"] : [words(Kind), state && ` · ${state}`];
  return h(
    "a",
    {
      class: `node ${Kind} ${tone ?? ""} ${Missing ? "missing" : ""}`,
      href: !Missing && href,
      title: Name,
      "aria-current": Level === 0 && "true",
      "--x": `${x}px`,
      "--y": `${y}px`,
    },
    icon(Kind),
    h("span", "strong", TableName),
    h("span", "muted small", about),
  );
}

/** @param {Lineage} lineage */
function graph({ Nodes, Edges }) {
  const { places, width, height } = layOut(Nodes);
  const placeOf = (/** @type {string} */ id) => places.get(id) ?? { x: 0, y: 0 };
  const size = { "--width": `${width}px`, "--height": `${height}px` };
  const arrows = Edges.map((edge) => arrow(placeOf(edge.From), placeOf(edge.To)));
  const canvas = h(
    "div",
    { class: "canvas", ...size, "--node-width": `${WIDTH}px`, "--node-height": `${HEIGHT}px` },
    svg("svg", { width, height, "aria-hidden": "true" }, arrows),
    Nodes.toSorted((a, b) => a.Level - b.Level).map((node) => box(node, placeOf(node.Id))),
  );
  const frame = h("div", "graph", canvas);
  const { x, y } = placeOf(Nodes[0].Id);
  requestAnimationFrame(() => {
    const [left, top] = [canvas.offsetLeft + x + WIDTH / 2, canvas.offsetTop + y + HEIGHT / 2];
    frame.scrollTo(left - frame.clientWidth / 2, top - frame.clientHeight / 2);
  });
  return frame;
}

/** @param {import("../table.js").TableView} subject */
export async function lineageTab({ view, route }) {
  const depth = Number(view.query.get("depth") ?? 2);
  /** @type {Lineage} */
  const lineage = await view.get(`${route}/lineage`, { depth });
  if (!lineage.Edges.length) {
    return card(
      {},
      empty(
        "Nothing is connected to this table",
        "Crawlers that find it, and jobs that read or write it, show up here.",
      ),
    );
  }
  const mayGoOn = depth < DEEPEST && lineage.Nodes.some((node) => Math.abs(node.Level) >= 2 * depth);
  const further = h("a", { href: view.linkWith({ depth: depth + 1 }), "data-key": "depth" }, "Follow further");
  return card(
    { title: "Where its data comes from, and goes", tools: mayGoOn && !lineage.Truncated && further },
    graph(lineage),
    lineage.Truncated && h("p", "note", `Only the nearest ${lineage.Nodes.length} are shown.`),
  );
}
