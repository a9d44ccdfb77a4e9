/** @file Line drawings on a grid of 16. */
import { svg } from "../lib/dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z";

const DRAWINGS = {
  database:
    "M2.75 4c0-1.2 2.4-2.25 5.25-2.25S13.25 2.8 13.25 4S10.9 6.25 8 6.25S2.75 5.2 2.75 4v8c0 1.2 2.4 2.25 5.25 2.25s5.25-1.05 5.25-2.25V4M2.75 8c0 1.2 2.4 2.25 5.25 2.25S13.25 9.2 13.25 8",
  table:
    "M3.5 2.5h9A1.5 1.5 0 0 1 14 4v8a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12V4a1.5 1.5 0 0 1 1.5-1.5zM2 6.25h12M6.25 6.25v7.25",
  job: "M9 1.75L3.25 9H8l-1 5.25L12.75 7H8z",
  crawler:
    "M2 5V3.5A1.5 1.5 0 0 1 3.5 2H5M11 2h1.5A1.5 1.5 0 0 1 14 3.5V5M14 11v1.5a1.5 1.5 0 0 1-1.5 1.5H11M5 14H3.5A1.5 1.5 0 0 1 2 12.5V11M5 8h6",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5zM10.5 10.5l3.25 3.25",
  good: `${RING}M5.5 8.25l1.75 1.75l3.25-3.75`,
  bad: `${RING}M6 6l4 4M10 6l-4 4`,
  halted: `${RING}M5.75 8h4.5`,
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  busy: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  gate: "M8 1.75l5.25 2v4c0 3-2.2 5.3-5.25 6.5C4.95 13.05 2.75 10.75 2.75 7.75v-4zM8 5v3.25M8 10.5v.01",
  files: "M5.5 4.5h7.75v9.75H5.5zM2.75 11.5V1.75h7.75",
  pin: "M5.5 2h5M6.25 2v4L4 9.5h8L9.75 6V2M8 9.5V14",
  play: "M4.5 2.75v10.5L13 8z",
  stop: "M4 4h8v8H4z",
  copy: "M6 6h7.5v7.5H6zM10 3.75V2.5H2.5V10h1.25",
  chevron: "M6 4l4 4l-4 4",
  system: `${RING}M8 1.75v12.5M8 5.5l2.75-2.75M8 9l4.75-4.75M8 12.5l6-6`,
  light:
    "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13.75 9.5A6 6 0 1 1 6.5 2.25a5 5 0 0 0 7.25 7.25z",
};

/** @typedef {keyof typeof DRAWINGS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: DRAWINGS[name] }),
  );
}
