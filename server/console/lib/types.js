/** @file Takes Hive's nested types apart, one level of structs at a time. */

const DEEPEST_WRAPPING = 16;

/**
 * Splits at the commas that are outside all brackets and backticks.
 * @param {string} text
 */
function splitOutermost(text) {
  const parts = [""];
  let depth = 0;
  let isQuoted = false;
  for (const letter of text) {
    if (letter === "`") isQuoted = !isQuoted;
    else if (!isQuoted && "<(".includes(letter)) depth++;
    else if (!isQuoted && ">)".includes(letter)) depth--;
    if (letter === "," && !depth && !isQuoted) parts.push("");
    else parts[parts.length - 1] += letter;
  }
  return parts.map((part) => part.trim());
}

/**
 * `array<struct<a:int>>` has the label `array<struct>` and one field. What cannot be understood is its own label.
 * @param {string} type
 * @param {number} [depth]
 * @returns {{label: string, fields: Column[]}}
 */
export function unfold(type, depth = 0) {
  const plain = { label: type, fields: [] };
  const [, kind, inside] = /^(struct|array|map)\s*<(.+)>$/is.exec(type.trim()) ?? [];
  if (!kind || depth > DEEPEST_WRAPPING) return plain;
  const parts = splitOutermost(inside);
  if (kind.toLowerCase() !== "struct") {
    const last = unfold(parts[parts.length - 1], depth + 1);
    return { label: `${kind}<${[...parts.slice(0, -1), last.label].join(", ")}>`, fields: last.fields };
  }
  const fields = [];
  for (const part of parts) {
    const [, quoted, bare, rest] = /^(?:`((?:[^`]|``)*)`\s*|([^:]+)):(.+)$/s.exec(part) ?? [];
    if (!rest) return plain;
    fields.push({ Name: quoted?.replaceAll("``", "`") ?? bare.trim(), Type: rest.trim() });
  }
  return { label: kind, fields };
}
