/** @file The list of jobs, and one job. */
import { h } from "../lib/dom.js";
import { counted, words } from "../lib/format.js";
import { link, path } from "../lib/links.js";
import { runButton, stopButton } from "../parts/actions.js";
import { bookmarkCard, loadBookmark } from "../parts/bookmark.js";
import { grid, pager } from "../parts/grid.js";
import { isGoing, lastRun, loadTriggers, nextRun, RUN_COLUMNS, runCharts, triggerList } from "../parts/runs.js";
import * as ui from "../parts/widgets.js";

/** @import { View } from "../lib/view.js" */

/** @param {View} view */
export async function jobsPage(view) {
  const triggersOf = await loadTriggers(view);
  const none = ui.empty("No jobs yet", ["Declare one in a file, and ", ui.code("skep apply"), " it."]);
  /** @param {Job} job */
  const nameOf = (job) => [
    ui.subject("job", link.job(job.Name), job.Name),
    job.Description && h("p", "muted excerpt indented", job.Description),
  ];
  /** @param {Paged<"Jobs", Job>} page */
  function draw({ Jobs, NextToken }) {
    const jobs = grid(Jobs, [
      ["Job", nameOf],
      ["Writes", (job) => job.Definition && ui.tableLink(job.Definition.Target.Table), "wide"],
      ["Last run", (job) => lastRun(job.LastRunState, job.LastRunId), "tight"],
      ["Started", (job) => ui.muted(ui.when(job.LastRunTime)), "number wide"],
      [
        "Next run",
        (job) => nextRun(job.NextTime, triggersOf("JobName", job.Name), job.Definition?.After),
        "number wide",
      ],
    ]);
    return ui.card({}, Jobs.length ? jobs : none, pager(view, NextToken));
  }
  const isBusy = (/** @type {Paged<"Jobs", Job>} */ page) => page.Jobs.some((job) => isGoing(job.LastRunState));
  return [ui.heading(view, { title: "Jobs" }), await view.live(() => view.getPage("/jobs"), draw, isBusy)];
}

/**
 * @param {Job} job
 * @param {Trigger[]} triggers
 */
function definition({ Definition: declared, ...job }, triggers) {
  const sources = declared?.Sources.map((source) =>
    h("div", "", ui.tableLink(source.Table), source.Where && [ui.muted(" where "), ui.code(source.Where)]),
  );
  return ui.card(
    { title: "Definition" },
    ui.facts([
      ["Next run", nextRun(job.NextTime, triggers, declared?.After)],
      ["Schedule", ui.code(declared?.Schedule)],
      ["Triggers", triggerList(triggers)],
      ["Reads", sources],
      ["Writes", declared && ui.tableLink(declared.Target.Table)],
      ["Mode", declared && words(declared.Target.Mode ?? "append")],
      ["Key", ui.codes(declared?.Target.Key)],
      ["Partitioned by", ui.codes(declared?.Target.PartitionBy)],
      ["Engine", declared ? declared.Engine && words(declared.Engine) : ui.code(job.Command?.Name)],
      ["Script", ui.place(job.Command?.ScriptLocation)],
      ["Arguments", ui.assignments({ ...declared?.Arguments, ...job.DefaultArguments })],
      ["Retries", job.MaxRetries ? String(job.MaxRetries) : null],
      ["Timeout", job.Timeout ? counted(job.Timeout, "minute") : null],
    ]),
  );
}

/**
 * @param {View} view
 * @param {string} name
 */
export async function jobPage(view, name) {
  const route = path`/jobs/${name}`;
  /** @typedef {[{Job: Job}, Paged<"JobRuns", Run>, Paged<"JobRuns", Run>, Paged<"Triggers", Trigger>, Bookmark]} Data */
  /** @returns {Promise<Data>} */
  const load = () =>
    Promise.all([
      view.get(route),
      view.get(`${route}/runs`, { limit: 50 }),
      view.getPage(`${route}/runs`, { limit: 10 }),
      view.get("/triggers", { job: name }),
      loadBookmark(view, name),
    ]);
  /** @param {Data} data */
  function draw([{ Job: job }, recent, page, { Triggers }, bookmark]) {
    const going = recent.JobRuns.find((run) => run.JobRunState === "RUNNING");
    const { id, state, cause, rows, duration, start } = RUN_COLUMNS;
    const runs = page.JobRuns.length
      ? grid(page.JobRuns, [id, state, cause, rows, duration, start])
      : ui.empty("It has not run yet");
    const { Sql, Quality } = job.Definition ?? {};
    return [
      ui.heading(view, {
        title: job.Name,
        trail: [["Jobs", "#/jobs"]],
        about: job.Description,
        actions: [going && stopButton(view, going.Id), runButton(view, `${route}/runs`)],
      }),
      runCharts(recent.JobRuns, "Rows written", (run) => (run.Report?.Committed ? run.Report.RowsOut : 0)),
      ui.split(
        [
          ui.card({ title: "Runs" }, runs, pager(view, page.NextToken)),
          Sql && ui.card({ title: "SQL" }, ui.snippet(Sql)),
          Quality && ui.card({ title: "Quality rules" }, ui.snippet(Quality)),
        ],
        [definition(job, Triggers), bookmarkCard(bookmark)],
      ),
    ];
  }
  return view.live(load, draw, ([, recent]) => recent.JobRuns.some((run) => isGoing(run.JobRunState)));
}
