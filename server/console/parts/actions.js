/** @file The buttons that change something. The server decides who may; they only spare the user a refusal. */
import { messageOf, request, statusOf } from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { link, path } from "../lib/links.js";
import { icon } from "./icons.js";

/** @import { View } from "../lib/view.js" */

const TOAST_MILLISECONDS = 8000;

/** @param {string} message */
function toast(message) {
  const note = h("div", "toast", icon("bad"), h("p", "", message));
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MILLISECONDS);
}

/**
 * @param {View} view
 * @param {{label: string, picture: import("./icons.js").IconName, style?: string}} look
 * @param {() => Promise<void>} act
 */
function action(view, { label, picture, style }, act) {
  const isAllowed = view.identity.Role !== "read";
  const title = isAllowed ? undefined : "This needs a key with the write role";
  const button = h("button", { type: "button", class: style, title, "data-key": label }, icon(picture), label);
  /* Unlike `disabled`, this leaves it within reach of the keyboard, so that its reason can be found. */
  button.ariaDisabled = String(!isAllowed);
  button.addEventListener("click", async () => {
    if (title) toast(`${title}.`);
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    try {
      await act();
    } catch (error) {
      button.ariaDisabled = "false";
      if (statusOf(error) === 401) view.reload();
      else toast(messageOf(error));
    }
  });
  return button;
}

/**
 * Starts a run, and goes to its page.
 * @param {View} view
 * @param {string} route
 * @param {string} [label]
 * @param {string} [style]
 */
export function runButton(view, route, label = "Run", style = "primary") {
  return action(view, { label, picture: "play", style }, async () => {
    const reply = /** @type {Texts} */ (await request("POST", route));
    if (!view.hasEnded) location.hash = link.run(reply.JobRunId ?? reply.CrawlId ?? reply.RunId);
  });
}

/**
 * @param {View} view
 * @param {string} run
 */
export function stopButton(view, run) {
  return action(view, { label: "Stop", picture: "stop" }, async () => {
    await request("POST", path`/runs/${run}/stop`);
    if (!view.hasEnded) view.reload();
  });
}
