/** @file The addresses of pages and of REST routes. Pages live in the fragment, so a proxy may mount skep anywhere. */

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Query */

/**
 * A tag for template strings that percent-encodes what is put into them.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value)));
}

/**
 * @param {string} address
 * @param {Query} query What is empty is left out.
 */
export function withQuery(address, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((item) => (item === "" ? [] : path`${name}=${String(item)}`)),
  );
  return pairs.length ? `${address}?${pairs.join("&")}` : address;
}

export const link = {
  database: (/** @type {string} */ name) => path`#/databases/${name}`,
  table: (/** @type {string} */ database, /** @type {string} */ name) => path`#/databases/${database}/tables/${name}`,
  job: (/** @type {string} */ name) => path`#/jobs/${name}`,
  crawler: (/** @type {string} */ name) => path`#/crawlers/${name}`,
  run: (/** @type {string | number} */ id) => path`#/runs/${id}`,

  /** @param {string} name As DATABASE.TABLE. */
  qualified(name) {
    const dot = name.indexOf(".");
    return link.table(name.slice(0, dot), name.slice(dot + 1));
  },
};
