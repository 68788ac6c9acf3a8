// Shows the most frequent templates among the matching records, or the most frequent values of any
// key. A template is a message with {} in place of its variable parts.

import { filterBy } from "./controls.js";
import { button, byId, element, fill, setText } from "./dom.js";
import { conditionOf, templateExpression } from "./expressions.js";
import { clockTime, countOf, number } from "./format.js";
import { explainKey } from "./hints.js";
import { loggedText } from "./logged_text.js";
import { Task } from "./task.js";
import { change, filters, view } from "./view.js";

const MOST_ROWS = 100;

export const countedKey = () => view().get("by") ?? "template";

// Shows a template's records. It filters by the source line if that is known, or else by the text.
function filterByTemplate(template, source) {
  const [, file, line] = /^(.+):(\d+)$/.exec(source) ?? [];
  if (!file) return change({ tab: null, regex: "1", text: templateExpression(template) });
  const where = [...view().getAll("where"), conditionOf("file", "=", file), `line=${line}`];
  change({ tab: null, where });
}

function groupRow(key, { values, count, source }, largest, total) {
  const [value] = Object.values(values);
  const text = `${value}`;
  const choose = () => (key === "template" ? filterByTemplate(text, source) : filterBy(key, text));
  // The collector makes some templates by replacing numbers with {}, even in colour codes. Remove
  // those broken codes.
  const name = text.replace(/\x1b\[[{};]*m/g, "") || '""';
  const row = button(
    "group",
    "Show these records",
    choose,
    element("b", "count", number(count)),
    element("span", "share", `${((100 * count) / total).toFixed(1)}%`),
    element("span", "name", loggedText(name, { limit: 400 })),
    element("span", "place", source),
  );
  row.style.setProperty("--share", count / largest);
  return row;
}

function summaryOf({ rows, groups, records, forgotten, undercount, lost }, lacking) {
  return [
    `${countOf(records - lacking, "record")}, counted at ${clockTime(Date.now())}.`,
    lacking && `${number(lacking)} more lack this key.`,
    groups > rows.length && `Only the largest of ${countOf(groups, "group")} are shown.`,
    forgotten &&
      `There are too many groups, so a count may be up to ${number(undercount)} too low.`,
    lost && `${countOf(lost, "lost record")} may have matched too.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export class TopValues {
  #task = new Task(byId("top-notice"), byId("groups"));

  constructor() {
    byId("by").addEventListener("change", ({ target }) => change({ by: target.value.trim() }));
  }

  stop() {
    this.#task.stop();
  }

  load() {
    const key = countedKey();
    byId("by").value = key;
    this.#task.run("Counting…", async (ask) => {
      const answer = await ask("/counts", { by: key, top: MOST_ROWS }, filters());
      const rows = answer.rows.filter(({ values }) => Object.keys(values).length);
      const lacking = answer.rows.find((row) => !rows.includes(row))?.count ?? 0;
      const total = answer.records - lacking;
      fill(byId("groups"), ...rows.map((row) => groupRow(key, row, rows[0].count, total)));
      setText(byId("top-summary"), summaryOf(answer, lacking));
      return lacking && !rows.length ? explainKey(ask, key) : "";
    });
  }
}
