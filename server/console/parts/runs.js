/** @file What the pages of jobs, crawlers and runs share. */
import { h, joined } from "../lib/dom.js";
import { brief, duration, sourceName, UNKNOWN, words } from "../lib/format.js";
import { link } from "../lib/links.js";
import { barChart } from "./charts.js";
import { icon } from "./icons.js";
import { anchor, code, muted, when } from "./widgets.js";

/** @import { GridColumn } from "./grid.js" */

/** @type {Record<string, [string, import("./widgets.js").Tone, import("./icons.js").IconName]>} */
const STATES = {
  WAITING: ["Waiting", "busy", "clock"],
  RUNNING: ["Running", "busy", "busy"],
  STOPPING: ["Stopping", "busy", "busy"],
  SUCCEEDED: ["Succeeded", "good", "good"],
  COMPLETED: ["Succeeded", "good", "good"],
  FAILED: ["Failed", "bad", "bad"],
  TIMEOUT: ["Timed out", "bad", "clock"],
  STOPPED: ["Stopped", "plain", "halted"],
  CANCELLED: ["Stopped", "plain", "halted"],
};

/** @param {string} state */
export const lookOf = (state) => STATES[state] ?? [words(state), "plain", "halted"];

/** @param {string | undefined} state */
export const isGoing = (state) => ["WAITING", "RUNNING", "STOPPING"].includes(state ?? "");

/**
 * @param {string | undefined} state
 * @param {string} [style]
 */
export function status(state, style = "status") {
  if (!state) return muted("Never run");
  const [name, tone, picture] = lookOf(state);
  return h("span", `${style} ${tone}`, icon(picture), name);
}

/** @param {Run} run */
export const secondsOf = (run) => (run.CompletedOn ?? Date.now() / 1000) - run.StartedOn;

/** @param {Run} run */
export function causeOf({ TriggerName, StartedBy = "" }) {
  return TriggerName ? `Trigger ${TriggerName}` : sourceName(StartedBy);
}

/**
 * The page of what ran. A trigger has none.
 * @param {Run} run
 */
export function ownerLink({ Kind, JobName, Report }) {
  if (Kind === "job" || (Kind === "dry run" && JobName !== Report?.Target)) return link.job(JobName);
  if (Kind === "crawler") return link.crawler(JobName);
  if (Kind === "crawl") return JobName ? link.database(JobName) : undefined;
  return Kind === "trigger" ? undefined : link.qualified(JobName);
}

/** @type {Record<"id" | "state" | "cause" | "start" | "duration" | "rows", GridColumn<Run>>} */
export const RUN_COLUMNS = {
  id: ["Run", (run) => h("a", { href: link.run(run.Id), class: "subject" }, `#${run.Id}`), "tight"],
  state: ["State", (run) => status(run.JobRunState)],
  cause: ["Started by", (run) => muted(causeOf(run)), "wide"],
  start: ["Started", (run) => muted(when(run.StartedOn)), "number"],
  duration: ["Duration", (run) => (run.CompletedOn ? duration(secondsOf(run)) : muted(UNKNOWN)), "number wide"],
  rows: ["Rows written", (run) => (run.Report?.Committed ? brief(run.Report.RowsOut) : muted(UNKNOWN)), "number wide"],
};

/**
 * Two charts of the runs that have ended: their durations, and how much each did.
 * @template {Run} R
 * @param {R[]} runs Newest first.
 * @param {string} title
 * @param {(run: R) => number} amountOf
 */
export function runCharts(runs, title, amountOf) {
  const ended = runs.filter((run) => run.CompletedOn).reverse();
  const pointsOf = (/** @type {(run: R) => number} */ measure) =>
    ended.map((run) => ({
      time: run.StartedOn,
      value: measure(run),
      href: link.run(run.Id),
      tone: lookOf(run.JobRunState)[1],
    }));
  if (!ended.length) return null;
  return h(
    "div",
    "pair",
    barChart({ title: "Duration", points: pointsOf(secondsOf), format: duration }),
    barChart({ title, points: pointsOf(amountOf), format: brief }),
  );
}

/**
 * When something runs next: by its own schedule, by a trigger's, or after others.
 * @param {number | undefined} ownTime
 * @param {Trigger[]} triggers That start it.
 * @param {string[]} [after]
 */
export function nextRun(ownTime, triggers, after = []) {
  const time = Math.min(ownTime ?? Infinity, ...triggers.map((trigger) => trigger.NextTime ?? Infinity));
  if (time < Infinity) return when(time);
  if (after.length) return `After ${after.join(", ")}`;
  return muted(triggers.length ? "When triggered" : "On demand");
}

/** @param {Trigger[]} triggers */
export function triggerList(triggers) {
  const lines = triggers.map((trigger) => h("div", "", joined([trigger.Name, code(trigger.Schedule)], " ")));
  return lines.length > 0 && lines;
}

/**
 * The triggers of each job and crawler. No route lists those of a crawler, so all are read, once.
 * @param {import("../lib/view.js").View} view
 */
export async function loadTriggers(view) {
  /** @type {Trigger[]} */
  const all = [];
  /** @type {Paged<"Triggers", Trigger> | undefined} */
  let page;
  do {
    page = await view.get("/triggers", { limit: 200, next_token: page?.NextToken });
    all.push(...(page?.Triggers ?? []));
  } while (page?.NextToken);
  return (/** @type {"JobName" | "CrawlerName"} */ member, /** @type {string} */ name) =>
    all.filter((trigger) => trigger.Actions.some((action) => action[member] === name));
}

/**
 * @param {string | undefined} state
 * @param {string | number | undefined} id
 */
export const lastRun = (state, id) => (id ? anchor(link.run(id), status(state)) : status(state));
