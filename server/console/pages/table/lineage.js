/** @file The graph around a table. Data flows from left to right, or downwards in a narrow window. */
import { h, svg } from "../../lib/dom.js";
import { words } from "../../lib/format.js";
import { link } from "../../lib/links.js";
import { icon } from "../../parts/icons.js";
import { lookOf } from "../../parts/runs.js";
import { card, empty } from "../../parts/widgets.js";

const WIDTH = 156;
const HEIGHT = 56;
const STEP_GAP = 34;
const NEIGHBOUR_GAP = 20;
const DEEPEST = 10;

/** @typedef {{along: number, across: number}} Extent A place or a size, along the flow and across it. */

/**
 * The nodes come nearest first, and so already beside their neighbours. Each step is centred.
 * @param {LineageNode[]} nodes
 * @param {Extent} size Of a node.
 */
function layOut(nodes, size) {
  const steps = Map.groupBy(nodes, (node) => node.Level);
  const first = Math.min(...steps.keys());
  const broadest = Math.max(...[...steps.values()].map((step) => step.length));
  /** @type {Map<string, Extent>} */
  const places = new Map();
  for (const [level, step] of steps) {
    for (const [at, node] of step.entries()) {
      const across = (at + (broadest - step.length) / 2) * (size.across + NEIGHBOUR_GAP);
      places.set(node.Id, { along: (level - first) * (size.along + STEP_GAP), across });
    }
  }
  const along = steps.size * (size.along + STEP_GAP) - STEP_GAP;
  return { places, whole: { along, across: broadest * (size.across + NEIGHBOUR_GAP) - NEIGHBOUR_GAP } };
}

/**
 * With the flow as x. One that leads back, as when a job reads what it writes, goes round the side.
 * @param {Extent} from
 * @param {Extent} to
 * @param {Extent} size
 */
function arrow(from, to, { along, across }) {
  if (to.along <= from.along) {
    const [x1, y1, x2, y2] = [
      from.along + along / 2,
      from.across + across,
      to.along + along / 2,
      to.across + across + 2,
    ];
    return svg("path", { d: `M${x1} ${y1}C${x1} ${y1 + 28} ${x2} ${y2 + 28} ${x2} ${y2}m-4 5l4-5l4 5` });
  }
  const [x1, y1, x2, y2] = [from.along + along, from.across + across / 2, to.along - 2, to.across + across / 2];
  const middle = (x1 + x2) / 2 - 3;
  return svg("path", { d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2 - 6} ${y2}h6m-5-4l5 4l-5 4` });
}

/**
 * @param {LineageNode} node
 * @param {number[]} place
 */
function box({ Kind, Name, Level, DatabaseName = "", TableName = Name, Missing, LastRunState }, [x, y]) {
  const href = Kind === "table" ? `${link.table(DatabaseName, TableName)}/lineage` : link[Kind](Name);
  const [state, tone] = LastRunState ? lookOf(LastRunState) : [];
  const about =
    Kind === "table"
      ? [DatabaseName, Missing && " · not made yet"]
      : [words(Kind), tone !== "good" && state && ` · ${state}`];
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
  const isUpright = matchMedia("(width < 760px)").matches;
  const size = isUpright ? { along: HEIGHT, across: WIDTH } : { along: WIDTH, across: HEIGHT };
  const onScreen = (/** @type {Extent} */ { along, across }) => (isUpright ? [across, along] : [along, across]);
  const { places, whole } = layOut(Nodes, size);
  const placeOf = (/** @type {string} */ id) => places.get(id) ?? { along: 0, across: 0 };
  const [width, height] = onScreen(whole);
  const arrows = Edges.map((edge) => arrow(placeOf(edge.From), placeOf(edge.To), size));
  const canvas = h(
    "div",
    {
      class: "canvas",
      "--width": `${width}px`,
      "--height": `${height}px`,
      "--node-width": `${WIDTH}px`,
      "--node-height": `${HEIGHT}px`,
    },
    svg(
      "svg",
      { width, height, "aria-hidden": "true" },
      svg("g", { transform: isUpright && "matrix(0 1 1 0 0 0)" }, arrows),
    ),
    Nodes.toSorted((a, b) => a.Level - b.Level).map((node) => box(node, onScreen(placeOf(node.Id)))),
  );
  const frame = h("div", isUpright ? "graph upright" : "graph", canvas);
  const [x, y] = onScreen(placeOf(Nodes[0].Id));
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
