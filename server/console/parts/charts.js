/** @file Charts. The pointer or the arrow keys choose a point, whose value is then spelt out above. */
import { h, svg } from "../lib/dom.js";
import { moment, timestamp } from "../lib/format.js";
import { card } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @typedef {{time: number, value: number, href?: string, tone?: string}} Point */
/** @typedef {{title: string, points: Point[], format: (value: number) => string}} Series Oldest first; not empty. */

const FEWEST_BAR_PLACES = 20;

/**
 * The top of the scale: a round number, whose half is round too.
 * @param {Point[]} points
 */
function ceilingOf(points) {
  const most = Math.max(...points.map((point) => point.value));
  if (most <= 0) return 2;
  const unit = 10 ** Math.floor(Math.log10(most));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= most) ?? 10) * unit;
}

/**
 * @param {Series} series
 * @param {number[]} places Of the points, from 0 to 1.
 * @param {[string, string]} ends The labels of the axis.
 * @param {Child} marks
 */
function frame({ title, points, format }, places, ends, marks) {
  const top = ceilingOf(points);
  const readout = h("output", "readout");
  const label = `${title}: a chart. The arrow keys step through its points.`;
  const plot = h("div", { class: "plot", tabindex: 0, role: "group", "aria-label": label, "data-key": title }, marks);
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = Math.max(0, Math.min(index, points.length - 1));
    const { time, value } = points[chosen];
    readout.title = timestamp(time);
    readout.replaceChildren(h("span", "muted", moment(time, 0)), h("span", "strong", format(value)));
    plot.style.setProperty("--x", String(places[chosen]));
    plot.style.setProperty("--y", String(value / top));
  }

  choose(points.length);
  plot.addEventListener("pointerleave", () => choose(points.length));
  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    const distances = places.map((place) => Math.abs(place - (event.clientX - box.left) / box.width));
    choose(distances.indexOf(Math.min(...distances)));
  });
  plot.addEventListener("keydown", (event) => {
    const href = points[chosen].href;
    const index = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: points.length }[event.key];
    if (event.key === "Enter" && href) location.hash = href;
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(index);
  });

  const scale = [format(top), format(top / 2) === format(top) ? "" : format(top / 2), "0"];
  const axis = (/** @type {string} */ name, /** @type {string[]} */ labels) =>
    h(
      "div",
      { class: name, "aria-hidden": "true" },
      labels.map((text) => h("span", "", text)),
    );
  return card({ title, tools: readout }, h("div", "chart", axis("scale", scale), plot, axis("axis", ends)));
}

/**
 * A level that holds from each point until the next, and from the last until now.
 * @param {Series} series
 */
export function levelChart(series) {
  const { points } = series;
  const top = ceilingOf(points);
  const start = points[0].time;
  const span = Math.max(Date.now() / 1000, points[points.length - 1].time + 1) - start;
  const places = points.map((point) => (point.time - start) / span);
  const heights = points.map((point) => 100 - (100 * point.value) / top);
  const line = `M0 ${heights[0]}${places.map((place, index) => `H${100 * place}V${heights[index]}`).join("")}H100`;
  return frame(
    series,
    places,
    [moment(start, span), "now"],
    [
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
        svg("path", { class: "area", d: `${line}V100H0z` }),
        svg("path", { class: "line", d: line }),
      ),
      h("span", "marker"),
    ],
  );
}

/**
 * A bar for each point, which leads to its page.
 * @param {Series} series
 */
export function barChart(series) {
  const { points } = series;
  const top = ceilingOf(points);
  const room = Math.max(points.length, FEWEST_BAR_PLACES);
  const span = points[points.length - 1].time - points[0].time;
  const bars = points.map(({ href, tone, value }) =>
    h("a", { href, class: tone, tabindex: -1, "--y": value / top, "--width": 1 / room }),
  );
  return frame(
    series,
    points.map((_, index) => (index + 0.5) / room),
    [moment(points[0].time, span), points.length === room ? moment(points[0].time + span, span) : ""],
    [h("span", "rule"), h("div", { class: "bars", "aria-hidden": "true" }, bars)],
  );
}
