/** @file A run's log, which grows while the run goes on. */
import { h } from "../lib/dom.js";
import { timestamp } from "../lib/format.js";
import { path } from "../lib/links.js";
import { isGoing } from "./runs.js";
import { card } from "./widgets.js";

const PAUSE_MILLISECONDS = 500;

/** @param {string} text */
function line(text) {
  const [, stamp, rest] = /^(\d{4}-\d\d-\d\dT[\d:]+Z) (.*)$/s.exec(text) ?? [];
  const time = new Date(stamp);
  if (Number.isNaN(time.getTime())) return h("div", "", h("span"), h("span", "", text));
  const clock = h("time", { title: timestamp(time.getTime() / 1000) }, time.toTimeString().slice(0, 8));
  return h("div", "", clock, h("span", { class: /^(FAIL|TIMEOUT|DRIFT)/.test(rest) && "bad" }, rest));
}

/**
 * Reloads the page when the run's state changes.
 * @param {import("../lib/view.js").View} view
 * @param {Run} run
 * @param {(progress: string | undefined) => void} onProgress
 */
export async function logCard(view, run, onProgress) {
  const lines = h("div", { class: "log", role: "log", tabindex: 0, "aria-label": "Log", "data-key": "log" });
  let last = "";

  async function readOn() {
    /** @type {LogPiece} */
    const piece = await view.get(path`/runs/${run.Id}/log`, { after: last });
    const follows = lines.scrollTop + lines.clientHeight >= lines.scrollHeight - 4;
    if (piece.Whole) lines.replaceChildren();
    for (const text of piece.Log.split("\n").slice(0, -1)) lines.append(line(text));
    if (follows) requestAnimationFrame(() => lines.scrollTo(0, lines.scrollHeight));
    last = piece.Last;
    onProgress(piece.Progress);
    return piece.State;
  }

  await readOn();
  if (isGoing(run.JobRunState)) {
    const step = async () => {
      if ((await readOn()) !== run.JobRunState) view.reload();
    };
    view.repeat(step, () => PAUSE_MILLISECONDS);
  }
  return card({ title: "Log", tools: isGoing(run.JobRunState) && h("span", "live", "Live") }, lines);
}
