// One record as a row, and what the clipboard gets when rows are copied.

import { element } from "./dom.js";
import { countOf, dateTime, size } from "./format.js";
import { loggedText, withoutCodes, withoutLineEnd } from "./logged_text.js";

const FOLDED_OVER = 400; // characters
const LONGEST_NAME = 120;

const records = new WeakMap();
export const recordOf = (row) => records.get(row);

// Shortens a long name in the middle, since names often differ only at their ends.
const shortName = (name) =>
  name.length > LONGEST_NAME ? `${name.slice(0, 60)}…${name.slice(-60)}` : name;

// Returns, as text, the fields that the message does not print, such as the fields that a
// logchute::context scope has added.
function unprintedFields({ fields = {}, message }) {
  return Object.entries(fields)
    .filter(([name]) => !message.includes(`${name}=`))
    .map(([name, value]) => ` ${name}=${value}`)
    .join("");
}

function messageOf(record, sought) {
  const message = withoutLineEnd(record.message);
  const isLong = message.length > FOLDED_OVER && withoutCodes(message).length > FOLDED_OVER;
  if (!record.size && !isLong && !message.includes("\n")) {
    const fields = unprintedFields(record).replaceAll("\n", " ");
    const shown = fields.length > FOLDED_OVER ? `${fields.slice(0, FOLDED_OVER)}…` : fields;
    const after = shown && element("span", "unprinted", loggedText(shown, { sought }));
    return element("span", "message", loggedText(message, { sought }), after);
  }
  const lines = message.split(/\r?\n/);
  const extent =
    record.size || lines.length === 1
      ? size(record.size ?? new Blob([message]).size)
      : countOf(lines.length, "line");
  const start = loggedText(lines.find(Boolean) ?? "", { limit: FOLDED_OVER, sought });
  return element("span", "message folded", element("span", "size", extent), start);
}

export function rowOf(record, sought) {
  const time = dateTime(Date.parse(record.time));
  const row = element(
    "div",
    `record ${record.level}`,
    element("span", "time", element("span", "date", time.slice(0, 11)), time.slice(11)),
    element("span", "level", record.level),
    element("span", "topic", shortName(record.logger)),
    messageOf(record, sought),
  );
  row.tabIndex = -1;
  records.set(row, record);
  return row;
}

// Makes the column of loggers wide enough for these records. A longer name wraps.
export function fitLoggers(list, shown) {
  const widest = shown.reduce((most, { logger }) => Math.max(most, logger.length), 0);
  const width = Math.min(widest, 32);
  if (width > Number(list.style.getPropertyValue("--loggers"))) {
    list.style.setProperty("--loggers", width);
  }
}

// Returns the record's line as a log file has it. If the page has received only the start of the
// line, the result ends with a note that says so.
export function lineOf(record) {
  if (!record.command) return record.text;
  const mark = `[cut; ${record.command} prints all ${record.size} bytes]`;
  return `${withoutLineEnd(record.text)} ${mark}\n`;
}

// Returns the rows to copy. There are none if only a part of a cell is selected, which the browser
// then copies as it is.
function selectedRows() {
  const selection = getSelection();
  if (selection.isCollapsed) return [document.activeElement].filter(recordOf);
  const range = selection.getRangeAt(0);
  const common = range.commonAncestorContainer;
  const holder = common.nodeType === Node.TEXT_NODE ? common.parentElement : common;
  const cell = holder.closest(".record > *");
  const message = cell?.querySelector(":scope > .text");
  if (cell && !(message && `${range}`.includes(message.textContent))) return [];
  const rows = holder.closest(".record") ? [holder.closest(".record")] : [...holder.children];
  // A triple click ends its selection at the very start of the next row.
  const hasSelectedText = (row) => {
    const part = range.cloneRange();
    if (row.contains(range.startContainer)) return true;
    part.setStart(row, 0);
    return !row.contains(range.endContainer) || `${part}` !== "";
  };
  const list = holder.id === "log" ? [...holder.querySelectorAll(".record")] : rows;
  return list.filter((row) => recordOf(row) && range.intersectsNode(row) && hasSelectedText(row));
}

export function copyRows(event) {
  const copied = selectedRows().map(recordOf);
  if (!copied.length || copied.some((record) => !record.text)) return;
  event.clipboardData.setData("text/plain", withoutLineEnd(copied.map(lineOf).join("")));
  event.preventDefault();
}
