/** @file The runs of every kind, newest first. */
import { words } from "../lib/format.js";
import { withQuery } from "../lib/links.js";
import { grid, pager } from "../parts/grid.js";
import { isGoing, ownerLink, RUN_COLUMNS } from "../parts/runs.js";
import { anchor, card, empty, heading, muted, tabs } from "../parts/widgets.js";

const KINDS = [
  ["", "All"],
  ["job", "Jobs"],
  ["crawler", "Crawlers"],
  ["compaction", "Compactions"],
  ["evaluation", "Evaluations"],
];

/** @param {Run} run */
function nameOf(run) {
  const href = ownerLink(run);
  return href ? anchor(href, run.JobName) : run.JobName;
}

/** @param {import("../lib/view.js").View} view */
export async function runsPage(view) {
  const chosen = view.query.get("kind") ?? "";
  const { id, state, cause, rows, duration, start } = RUN_COLUMNS;
  /** @param {Paged<"JobRuns", Run>} page */
  function draw({ JobRuns, NextToken }) {
    const runs = grid(JobRuns, [
      id,
      ["Name", nameOf],
      ["Kind", (run) => muted(words(run.Kind)), "wide"],
      state,
      cause,
      rows,
      duration,
      [start[0], start[1], "number wide"],
    ]);
    return card({}, JobRuns.length ? runs : empty("Nothing has run yet"), pager(view, NextToken));
  }
  const isBusy = (/** @type {Paged<"JobRuns", Run>} */ page) => page.JobRuns.some((run) => isGoing(run.JobRunState));
  return [
    heading(view, { title: "Runs" }),
    tabs(
      "Kinds",
      KINDS.map(([kind, name]) => [name, withQuery("#/runs", { kind }), kind === chosen]),
    ),
    await view.live(() => view.getPage("/runs", { kind: chosen }), draw, isBusy),
  ];
}
