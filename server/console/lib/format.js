/** @file Numbers, sizes and times, as people read them. */

export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en");
const full = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/** @param {number | undefined} number */
export const count = (number) => (number === undefined ? UNKNOWN : whole.format(number));

/** @param {number | undefined} number Rounded once it is long. */
export const brief = (number) => (number !== undefined && number >= 1e7 ? short.format(number) : count(number));

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number | undefined} size */
export function bytes(size) {
  if (size === undefined) return UNKNOWN;
  const units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
  const power = size < 1 ? 0 : Math.floor(Math.log10(Number(size.toPrecision(3))) / 3);
  return `${threeDigits.format(size / 1000 ** power)} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(Math.max(seconds, 0) * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const SPANS = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} time In seconds since 1970, as all times are. */
export function fromNow(time) {
  const seconds = time - Date.now() / 1000;
  const span = SPANS.find(([, length]) => Math.abs(seconds) >= length);
  if (!span) return seconds > 5 ? "in under a minute" : "just now";
  return relative.format(Math.round(seconds / span[1]), span[0]);
}

/** @param {number} time */
export const timestamp = (time) => full.format(time * 1000);

/**
 * For an axis: only as much as tells the times of its span apart.
 * @param {number} time
 * @param {number} span In seconds.
 */
export function moment(time, span) {
  /** @type {Intl.DateTimeFormatOptions} */
  const options = { day: "numeric", month: "short" };
  if (span > 200 * 86400) options.year = "numeric";
  if (span < 7 * 86400) options.hour = options.minute = "2-digit";
  if (span < 600) options.second = "2-digit";
  return new Date(time * 1000).toLocaleString("en-GB", options);
}

/** @param {string} name Such as `UPDATE_IN_DATABASE`, which becomes "Update in database". */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

/** @param {string} name */
export function formatName(name) {
  return ["csv", "json", "orc"].includes(name) ? name.toUpperCase() : words(name);
}

/** @param {string} source What made a version, or started a run. */
export function sourceName(source) {
  return { rest: "REST API", glue: "Glue API", cli: "Command line", after: "An earlier run" }[source] ?? words(source);
}
