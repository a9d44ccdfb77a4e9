/** @file One visit to one page: its address, its requests and its timers, which all end when the user leaves. */
import { request, statusOf } from "./api.js";
import { h, swap } from "./dom.js";
import { withQuery } from "./links.js";

/** @import { Child } from "./dom.js" */
/** @import { Query } from "./links.js" */

const BUSY_MILLISECONDS = 1000;
const IDLE_MILLISECONDS = 10_000;

export class View {
  #controller = new AbortController();
  /** For the browser's tab and history. */
  title = "";

  /**
   * @param {string} fragment
   * @param {Identity} identity
   * @param {() => void} reload Draws the page afresh.
   */
  constructor(fragment, identity, reload) {
    const [address, ...query] = fragment.split("?");
    this.address = address.length > 1 ? address : "#/";
    this.query = new URLSearchParams(query.join("?"));
    this.identity = identity;
    this.reload = reload;
  }

  get hasEnded() {
    return this.#controller.signal.aborted;
  }

  end() {
    this.#controller.abort();
  }

  /**
   * @template Reply
   * @param {string} route
   * @param {Query} [query]
   */
  get(route, query) {
    return /** @type {Promise<Reply>} */ (request("GET", route, query, this.#controller.signal));
  }

  /**
   * The page of a list that the address names.
   * @template Reply
   * @param {string} route
   * @param {Query} [query]
   * @returns {Promise<Reply>}
   */
  getPage(route, query) {
    return this.get(route, { limit: 50, next_token: this.query.get("page"), ...query });
  }

  /**
   * This page's address, with some arguments changed.
   * @param {Query} changes
   */
  linkWith(changes) {
    return withQuery(this.address, { ...Object.fromEntries(this.query), ...changes });
  }

  /**
   * Calls `step` again and again while the page is open and visible. A step that fails is tried again, unless the key
   * or the object has gone, which the page must then say.
   * @param {() => Promise<void>} step
   * @param {() => number} pause In milliseconds.
   */
  async repeat(step, pause) {
    while (!this.hasEnded) {
      await new Promise((resolve) => setTimeout(resolve, pause()));
      if (this.hasEnded || document.hidden) continue;
      await step().catch((error) => {
        if (!this.hasEnded && [401, 403, 404].includes(statusOf(error) ?? 0)) this.reload();
      });
    }
  }

  /**
   * A part of the page that keeps itself up to date. It is drawn again when its data changes, and once a minute for the
   * sake of "5 minutes ago".
   * @template Data
   * @param {() => Promise<Data>} load
   * @param {(data: Data) => Child} draw
   * @param {(data: Data) => boolean} [isBusy] Whether a change is to be expected soon.
   */
  async live(load, draw, isBusy = () => false) {
    let data = await load();
    let drawnAt = Date.now();
    const region = h("div", "stack", draw(data));
    const update = async () => {
      const fresh = await load();
      if (JSON.stringify(fresh) === JSON.stringify(data) && Date.now() - drawnAt < 60_000) return;
      [data, drawnAt] = [fresh, Date.now()];
      swap(region, draw(data));
    };
    this.repeat(update, () => (isBusy(data) ? BUSY_MILLISECONDS : IDLE_MILLISECONDS));
    return region;
  }
}
