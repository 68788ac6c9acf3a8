// Knows the keys of the records that the page has seen, and explains why a search finds nothing.

import { byId, element, fill } from "./dom.js";
import { OWN_KEYS, keyOfField } from "./expressions.js";
import { view } from "./view.js";

const MOST_KEYS = 200;
const knownKeys = new Set(OWN_KEYS);

function suggestKeys() {
  const options = (keys) => keys.map((value) => Object.assign(element("option"), { value }));
  const keys = [...knownKeys].sort();
  fill(byId("keys"), ...options(keys.map((key) => `${key}=`)));
  fill(byId("count-keys"), ...options(["template", "logger", "level", "process", ...keys]));
}

export function noteKeys(records) {
  const before = knownKeys.size;
  for (const name of records.flatMap((record) => Object.keys(record.fields ?? {}))) {
    const key = knownKeys.size < MOST_KEYS && keyOfField(name);
    if (key) knownKeys.add(key);
  }
  if (knownKeys.size > before || !byId("keys").firstChild) suggestKeys();
}

// Measures how similar two names are: the number of pairs of neighbouring letters that they share,
// divided by the length of the longer name.
function likeness(first, second) {
  const [a, b] = [first, second].map((name) => ` ${name.toLowerCase()} `);
  const shared = [...a].filter((_, i) => i > 0 && b.includes(a.slice(i - 1, i + 1)));
  return shared.length / Math.max(a.length, b.length);
}

// Returns a hint if no record has the key, or else "".
export async function explainKey(ask, key) {
  const { records } = await ask("/search", { n: 200, cut: 1 });
  noteKeys(records);
  if (!records.length || knownKeys.has(key)) return "";
  const withKey = await ask("/search", { n: 10, cut: 1, where: `${key}~""` });
  if (withKey.records.some((record) => !record.lost)) return "";
  if (["level", "logger", "message"].includes(key)) return `The ${key} has its own box above.`;
  const nearest = [...knownKeys].sort((a, b) => likeness(key, b) - likeness(key, a)).slice(0, 3);
  return `No record has the key "${key}". The nearest keys are ${nearest.join(", ")}.`;
}

// Returns a sentence that says why the search finds nothing, or "".
export async function explainSilence(ask) {
  if (/^\/.+\/[a-z]*$/.test(view().get("text"))) {
    return view().has("regex")
      ? "The slashes are searched for too. Leave them out, and start with (?i) to ignore case."
      : "The slashes are searched for too. For a regular expression, leave them out and press .*";
  }
  for (const condition of view().getAll("where")) {
    const hint = await explainKey(ask, condition.split(/[=!<>~]/)[0].trim());
    if (hint) return hint;
  }
  return "";
}
