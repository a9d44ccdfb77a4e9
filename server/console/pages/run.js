/** @file One run of any kind: how it goes or went, its phases, its report and its log. */
import { h } from "../lib/dom.js";
import { duration, timestamp, words } from "../lib/format.js";
import { link, path } from "../lib/links.js";
import { runButton, stopButton } from "../parts/actions.js";
import { bookmarkCard, loadBookmark } from "../parts/bookmark.js";
import { logCard } from "../parts/log.js";
import { causeOf, isGoing, lookOf, ownerLink, secondsOf, status } from "../parts/runs.js";
import { anchor, assignments, callout, card, facts, figures, heading, split } from "../parts/widgets.js";
import { crawlFindings } from "./run/crawl.js";
import { jobFindings } from "./run/job.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { View } from "../lib/view.js" */
/** @typedef {{figures: [string, Child][], cards: Child, phases?: Record<string, number>}} Findings */

/** @type {Texts} */
const TITLES = { job: "Run", crawler: "Crawl" };
/** @type {Texts} */
const OWNERS = { compaction: "Table", evaluation: "Table", crawl: "Database", "dry run": "Of" };

/** @param {Record<string, number>} [phases] In milliseconds. */
function phaseCard(phases = {}) {
  const total = Object.values(phases).reduce((sum, milliseconds) => sum + milliseconds, 0) || 1;
  const rows = Object.entries(phases).map(([name, milliseconds]) =>
    h(
      "div",
      "",
      h("dt", "", words(name)),
      h("dd", "", h("span", { class: "share", "--share": milliseconds / total }), duration(milliseconds / 1000)),
    ),
  );
  return rows.length > 0 && card({ title: "Phases" }, h("dl", "facts phases", rows));
}

/** @param {Run} run */
function details(run) {
  const owner = ownerLink(run);
  const before = run.PreviousRunId;
  return card(
    { title: "Details" },
    facts([
      [OWNERS[run.Kind] ?? words(run.Kind), owner ? anchor(owner, run.JobName) : run.JobName],
      ["Started by", causeOf(run)],
      ["Started", timestamp(run.StartedOn)],
      ["Ended", run.CompletedOn ? timestamp(run.CompletedOn) : null],
      ["Repeats", before && anchor(link.run(before), `Run #${before}`)],
      ["Arguments", assignments(run.Arguments)],
    ]),
  );
}

/** @param {Run} run */
function outcome({ ErrorMessage, JobRunState, Report }) {
  if (Report?.Empty && !ErrorMessage) return callout("plain", "good", "Nothing to do", "It changed nothing.");
  if (!ErrorMessage) return null;
  const [name, tone, picture] = lookOf(JobRunState);
  const isGate = Report?.Rules?.some((rule) => !rule.Passed) && !Report.Committed;
  if (isGate) return callout(tone, "gate", "Failed gate", ErrorMessage);
  return callout(tone, picture, name, ErrorMessage);
}

/**
 * @param {View} view
 * @param {Run} run
 */
function buttons(view, { Id, Kind, JobName, JobRunState, Arguments = {} }) {
  if (isGoing(JobRunState)) return JobRunState !== "STOPPING" && stopButton(view, Id);
  if (Kind === "crawler") return runButton(view, path`/crawlers/${JobName}/start`, "Run again", "");
  if (Kind !== "job") return null;
  /* Naming the run before gives the new one its arguments. */
  const again = Object.keys(Arguments).length ? path`?run=${Id}` : "";
  return runButton(view, path`/jobs/${JobName}/runs` + again, "Run again", "");
}

/**
 * @param {View} view
 * @param {string} id
 */
export async function runPage(view, id) {
  /** @type {{JobRun: Run}} */
  const { JobRun: run } = await view.get(path`/runs/${id}`);
  const elapsed = h("span");
  const progress = h("span", { role: "status" });
  const showProgress = (/** @type {string} */ text = "starting") => {
    const phase = text.charAt(0).toUpperCase() + text.slice(1);
    elapsed.textContent = duration(secondsOf(run));
    if (progress.textContent !== phase) progress.textContent = phase;
  };
  const [findings, bookmark, log] = await Promise.all([
    run.Kind.startsWith("crawl") ? crawlFindings(view, run) : jobFindings(run),
    run.Kind === "job" && loadBookmark(view, run.JobName),
    logCard(view, run, showProgress),
  ]);
  const owner = ownerLink(run);
  /** @type {[string, string][]} */
  const trail = [["Runs", "#/runs"]];
  if (owner) trail.push([run.JobName, owner]);
  return [
    heading(view, {
      title: `${TITLES[run.Kind] ?? words(run.Kind)} #${run.Id}`,
      trail,
      badges: status(run.JobRunState, "badge"),
      actions: buttons(view, run),
    }),
    outcome(run),
    figures([["Duration", elapsed], ["Phase", run.JobRunState === "RUNNING" && progress], ...findings.figures]),
    split(
      [findings.cards, log],
      [details(run), phaseCard(findings.phases), bookmark && bookmarkCard(bookmark, run.Id)],
    ),
  ];
}
