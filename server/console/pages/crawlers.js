/** @file The list of crawlers, and one crawler. */
import { h, joined } from "../lib/dom.js";
import { counted, words } from "../lib/format.js";
import { link, path } from "../lib/links.js";
import { runButton, stopButton } from "../parts/actions.js";
import { grid, pager } from "../parts/grid.js";
import { isGoing, lastRun, loadTriggers, nextRun, RUN_COLUMNS, runCharts, status, triggerList } from "../parts/runs.js";
import * as ui from "../parts/widgets.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {Run & {summary?: CrawlSummary}} CrawlRun */

/** @param {Crawler} crawler */
const databaseLink = ({ DatabaseName: name }) => name && ui.anchor(link.database(name), name);

/** @param {View} view */
export async function crawlersPage(view) {
  const triggersOf = await loadTriggers(view);
  const none = ui.empty("No crawlers yet", ["Declare one in a file, and ", ui.code("skep apply"), " it."]);
  /** @param {Crawler} crawler */
  const nameOf = ({ Name, Description }) => [
    ui.subject("crawler", link.crawler(Name), Name),
    Description && h("p", "muted excerpt indented", Description),
  ];
  /** @param {Crawler} crawler */
  const stateOf = ({ State, LastCrawl }) =>
    isGoing(State) ? status(State) : lastRun(LastCrawl?.Status, LastCrawl?.Id);
  /** @param {Paged<"Crawlers", Crawler>} page */
  function draw({ Crawlers, NextToken }) {
    const crawlers = grid(Crawlers, [
      ["Crawler", nameOf],
      ["Database", databaseLink, "wide"],
      ["Last run", stateOf, "tight"],
      ["Started", (crawler) => ui.muted(ui.when(crawler.LastCrawl?.StartTime)), "number wide"],
      ["Next run", ({ Name, Schedule }) => nextRun(Schedule?.NextTime, triggersOf("CrawlerName", Name)), "number wide"],
    ]);
    return ui.card({}, Crawlers.length ? crawlers : none, pager(view, NextToken));
  }
  const isBusy = (/** @type {Paged<"Crawlers", Crawler>} */ page) => page.Crawlers.some(({ State }) => isGoing(State));
  return [ui.heading(view, { title: "Crawlers" }), await view.live(() => view.getPage("/crawlers"), draw, isBusy)];
}

/**
 * @param {Crawler} crawler
 * @param {Trigger[]} triggers
 */
function definition(crawler, triggers) {
  const targets = Object.values(crawler.Targets).flat();
  const places = targets.flatMap(
    ({ Path, Paths, DeltaTables, DatabaseName, Tables = [] }) =>
      Path ?? Paths ?? DeltaTables ?? Tables.map((table) => `${DatabaseName}.${table}`),
  );
  const policy = (/** @type {string | undefined} */ name) => name && words(name);
  return ui.card(
    { title: "Definition" },
    ui.facts([
      ["Next run", nextRun(crawler.Schedule?.NextTime, triggers)],
      ["Schedule", ui.code(crawler.Schedule?.ScheduleExpression)],
      ["Triggers", triggerList(triggers)],
      ["Targets", places.map((place) => h("div", "", ui.place(place)))],
      ["Excludes", ui.codes([...new Set(targets.flatMap((target) => target.Exclusions ?? []))])],
      ["Database", databaseLink(crawler)],
      ["Table prefix", ui.code(crawler.TablePrefix)],
      ["Classifiers", ui.codes(crawler.Classifiers)],
      ["Recrawls", policy(crawler.RecrawlPolicy?.RecrawlBehavior)],
      ["On a change", policy(crawler.SchemaChangePolicy?.UpdateBehavior)],
      ["On a deletion", policy(crawler.SchemaChangePolicy?.DeleteBehavior)],
    ]),
  );
}

/**
 * @param {Crawl} crawl
 * @returns {CrawlRun}
 */
function asRun({ CrawlId, State, StartTime, EndTime, StartedBy, Summary }) {
  const run = { Id: CrawlId, Kind: "crawler", JobName: "", JobRunState: State, StartedBy };
  return { ...run, StartedOn: StartTime, CompletedOn: EndTime, summary: Summary && JSON.parse(Summary) };
}

/** @param {CrawlRun} run */
function changes({ summary }) {
  if (!summary) return null;
  const { TablesCreated, TablesUpdated, PartitionsAdded, Drift } = summary;
  const parts = [
    TablesCreated > 0 && counted(TablesCreated, "new table"),
    PartitionsAdded > 0 && counted(PartitionsAdded, "new partition"),
    TablesUpdated > 0 && !PartitionsAdded && `${counted(TablesUpdated, "table")} updated`,
  ];
  const text = parts.some(Boolean) ? h("span", "", joined(parts, ", ")) : !Drift && ui.muted("None");
  return h("div", "line", text, Drift > 0 && ui.badge("Drift", "warn"));
}

/**
 * @param {View} view
 * @param {string} name
 */
export async function crawlerPage(view, name) {
  const route = path`/crawlers/${name}`;
  const triggersOf = await loadTriggers(view);
  /** @typedef {[{Crawler: Crawler}, Paged<"Crawls", Crawl>, Paged<"Crawls", Crawl>]} Data */
  /** @returns {Promise<Data>} */
  const load = () =>
    Promise.all([
      view.get(route),
      view.get(`${route}/crawls`, { limit: 50 }),
      view.getPage(`${route}/crawls`, { limit: 10 }),
    ]);
  /** @param {Data} data */
  function draw([{ Crawler: crawler }, recent, page]) {
    const going = crawler.State === "RUNNING" && recent.Crawls[0];
    const { id, state, duration, start } = RUN_COLUMNS;
    const runs = page.Crawls.length
      ? grid(page.Crawls.map(asRun), [id, state, ["Changes", changes, "wide"], duration, start])
      : ui.empty("It has not run yet");
    return [
      ui.heading(view, {
        title: crawler.Name,
        trail: [["Crawlers", "#/crawlers"]],
        about: crawler.Description,
        actions: going ? stopButton(view, going.CrawlId) : runButton(view, `${route}/start`),
      }),
      runCharts(recent.Crawls.map(asRun), "Files listed", (run) => run.summary?.Objects ?? 0),
      ui.split(
        ui.card({ title: "Runs" }, runs, pager(view, page.NextToken)),
        definition(crawler, triggersOf("CrawlerName", name)),
      ),
    ];
  }
  return view.live(load, draw, ([{ Crawler }]) => isGoing(Crawler.State));
}
