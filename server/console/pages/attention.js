/** @file All that needs attention, or all of one kind. */
import { withQuery } from "../lib/links.js";
import { CONCERNS, concernList } from "../parts/concerns.js";
import { pager } from "../parts/grid.js";
import { card, heading, tabs } from "../parts/widgets.js";

/** @param {import("../lib/view.js").View} view */
export async function attentionPage(view) {
  const chosen = view.query.get("kind") ?? "";
  const kinds = [["", "All"], ...Object.entries(CONCERNS).map(([kind, { name }]) => [kind, name])];
  /** @type {() => Promise<Paged<"Concerns", Concern>>} */
  const load = () => view.getPage("/attention", { kind: chosen });
  return [
    heading(view, { title: "Needs attention", trail: [["Catalog", "#/"]] }),
    tabs(
      "Kinds",
      kinds.map(([kind, name]) => [name, withQuery("#/attention", { kind }), kind === chosen]),
    ),
    await view.live(load, (page) => card({}, concernList(page.Concerns), pager(view, page.NextToken))),
  ];
}
