/** @file The first page: the databases, what needs attention, and what ran last. */
import { h } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { link } from "../lib/links.js";
import { concernList } from "../parts/concerns.js";
import { grid, pager } from "../parts/grid.js";
import { icon } from "../parts/icons.js";
import { isGoing, lookOf } from "../parts/runs.js";
import { anchor, card, heading, muted, subject, when } from "../parts/widgets.js";
import { welcome } from "./welcome.js";

/** @import { View } from "../lib/view.js" */

/**
 * @param {View} view
 * @param {Paged<"Databases", DatabaseSummary>} page
 */
function databaseCard(view, page) {
  return card(
    { title: "Databases" },
    grid(page.Databases, [
      ["Name", (database) => subject("database", link.database(database.Name), database.Name)],
      ["Description", (database) => muted(database.Description), "clip wide"],
      ["Tables", (database) => count(database.Tables), "number"],
    ]),
    pager(view, page.NextToken),
  );
}

/** @param {Run} run */
function runEntry(run) {
  const [state, tone, picture] = lookOf(run.JobRunState);
  return h(
    "a",
    { href: link.run(run.Id), class: `entry ${tone}` },
    icon(picture),
    h("p", "line", h("span", "strong", run.JobName), muted(`${words(run.Kind)} · ${state}`)),
    muted(when(run.StartedOn)),
  );
}

/**
 * @param {View} view
 * @returns {Promise<[Paged<"Databases", DatabaseSummary>, Paged<"Concerns", Concern>, Paged<"JobRuns", Run>]>}
 */
function load(view) {
  return Promise.all([
    view.getPage("/database-summaries", { limit: 20 }),
    view.get("/attention", { limit: 6 }),
    view.get("/runs", { limit: 6 }),
  ]);
}

/** @param {View} view */
export async function homePage(view) {
  /** @type {{ThriftPort: number}} */
  const server = await view.get("/server");
  return view.live(
    () => load(view),
    ([databases, { Concerns }, { JobRuns }]) => {
      const all = (/** @type {string} */ href) => anchor(href, "View all");
      const attention = card(
        { title: "Needs attention", tools: Concerns.length > 0 && all("#/attention") },
        concernList(Concerns),
      );
      const isWhole = !databases.NextToken && !view.query.has("page");
      if (isWhole && databases.Databases.every((database) => !database.Tables)) {
        const hasMore = databases.Databases.length > 1 && databaseCard(view, databases);
        return [welcome(view, server.ThriftPort), Concerns.length > 0 && attention, hasMore];
      }
      const runs = JobRuns.length > 0 && card({ title: "Recent runs", tools: all("#/runs") }, JobRuns.map(runEntry));
      return [
        heading(view, { title: "Catalog" }),
        h("div", "pair home", h("div", "stack", databaseCard(view, databases), runs), attention),
      ];
    },
    ([, , { JobRuns }]) => JobRuns.some((run) => isGoing(run.JobRunState)),
  );
}
