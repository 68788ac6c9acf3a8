// Turns what the user typed or clicked into the regular expressions, globs and conditions that the
// collector understands.

// Escapes text for use in a regular expression. The result suits both RE2 and JavaScript.
export function quoted(text) {
  const hex = (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&").replace(/\p{Cc}/gu, hex);
}

// The terminal codes that logged_text.js hides: colours, erasing, and the two ends of a link.
const CODES = "(?:\x1b\\[[\\d;:]*[mK]|\x1b]8;[^\x07\x1b]*.\\\\?)*";
const MOST_PLACES_FOR_CODES = 24; // the collector limits the size of an expression

// Matches the text in any letter case, and also if terminal codes lie between its words and signs.
// Each word stays whole, because the collector finds whole words fastest.
export function searchExpression(text) {
  const parts = text.match(/[\p{L}\p{N}_]+|./gsu).map(quoted);
  const rest = parts.splice(MOST_PLACES_FOR_CODES);
  return `(?i)${parts.join(CODES)}${rest.join("")}`;
}

// Returns an expression that matches every message made from a template, which is a log call's
// format string. The expression may also match other messages that look the same.
export function templateExpression(template) {
  const body = template
    .split(/\{(?:[^{}]|\{[^{}]*\})*\}|[{}]/)
    .map(quoted)
    .join(".*");
  const mayBeCut = new Blob([template]).size > 190;
  return `(?ms)\\A${body}${mayBeCut || body.endsWith(".*") ? "" : "\\r?$"}`;
}

// Makes a glob for a logger's name. A character that is special in a glob, or in the list of
// loggers, becomes "?".
export const globOf = (name) => name.replace(/^-|[ ,*?[\\\p{Cc}]/gu, "?");

export const OWN_KEYS = ["thread", "pid", "file", "line"];

// Returns the key that names a record's field in a condition (such as status>=500) or in a request
// to count records by value. Returns null if a condition cannot contain the name.
export function keyOfField(name) {
  if (/^$|^ | $|[=!<>~]/.test(name)) return null;
  const isTaken = [...OWN_KEYS, "logger", "level", "process", "template", "count"].includes(name);
  return isTaken || name.startsWith("fields.") ? `fields.${name}` : name;
}

export function conditionOf(key, comparison, value) {
  const needsQuotes = /^$|^[ "'=<>~]| $/.test(value);
  return `${key}${comparison}${needsQuotes ? `"${value}"` : value}`;
}
