/** @file What a job has consumed so far. */
import { h } from "../lib/dom.js";
import { bytes, counted } from "../lib/format.js";
import { link, path } from "../lib/links.js";
import { anchor, card, facts, tableLink } from "./widgets.js";

/**
 * @param {import("../lib/view.js").View} view
 * @param {string} job
 * @returns {Promise<Bookmark>}
 */
export async function loadBookmark(view, job) {
  /** @type {{JobBookmarkEntry: {JobBookmark: string}}} */
  const reply = await view.get(path`/jobs/${job}/bookmark`);
  return JSON.parse(reply.JobBookmarkEntry.JobBookmark);
}

/**
 * @param {Bookmark} bookmark
 * @param {string} [run] That the page is about.
 */
export function bookmarkCard({ Sources, Run }, run) {
  if (!Sources.length) return card({ title: "Bookmark" }, h("p", "note", "No input is marked as consumed."));
  const consumed = Sources.map((source) =>
    h(
      "div",
      "",
      tableLink(source.Table),
      h("p", "muted", `${counted(source.Objects, "file")}, ${bytes(source.Bytes)}`),
    ),
  );
  return card(
    { title: "Bookmark" },
    facts([
      ["Consumed", consumed],
      ["Last moved by", Run > 0 && (String(Run) === run ? "This run" : anchor(link.run(Run), `Run #${Run}`))],
    ]),
  );
}
