// The view is all that the user has chosen: the filters, the tab and the open record. It is stored
// only in the page's URL. A control calls change(), which updates the URL, and the page then draws
// itself from the URL.

import { searchExpression } from "./expressions.js";

const FILTER_KEYS = ["text", "regex", "topics", "level", "where", "process", "since", "until"];
export const NO_FILTERS = Object.fromEntries(FILTER_KEYS.map((key) => [key, null]));

let current = new URLSearchParams(location.search);
let listener;

export const view = () => current;

function readAddress() {
  current = new URLSearchParams(location.search);
  listener();
}

export function onChange(draw) {
  listener = draw;
  window.addEventListener("popstate", readAddress);
}

// Each value is a string, a list of strings, or null. A change of a filter closes the open record.
// With `replace`, the Back button skips the view that is being left.
export function change(changes, { replace = false } = {}) {
  const next = new URLSearchParams(current);
  if (FILTER_KEYS.some((key) => key in changes)) next.delete("record");
  for (const [key, values] of Object.entries(changes)) {
    next.delete(key);
    for (const value of new Set([values].flat())) if (value) next.append(key, value);
  }
  next.sort();
  const address = next.size ? `/?${next}` : "/";
  if (replace || `${next}` === `${current}`) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  readAddress();
}

export const topicsIn = (text) => (text ?? "").split(/[ ,]+/).filter(Boolean);

// The view's filters, as the collector's parameters.
export function filters() {
  const query = new URLSearchParams();
  for (const key of ["level", "where", "process", "since", "until"]) {
    for (const value of current.getAll(key)) query.append(key, value);
  }
  for (const topic of topicsIn(current.get("topics"))) {
    if (topic.startsWith("-") && topic !== "-") query.append("exclude", topic.slice(1));
    else query.append("topic", topic);
  }
  const text = current.get("text");
  if (text) {
    query.set("grep", current.has("regex") ? text : searchExpression(text));
    query.set("fields", "1");
  }
  return query;
}
