// The open record: its whole message, its fields, where it came from, and its neighbours.

import { placeAfter, placeOf } from "./api.js";
import { choose, filterBy } from "./controls.js";
import { button, byId, element, fill, setText } from "./dom.js";
import { keyOfField } from "./expressions.js";
import { number, size } from "./format.js";
import { hasCodes, loggedText, withoutLineEnd } from "./logged_text.js";
import { fitLoggers, lineOf, recordOf, rowOf } from "./rows.js";
import { Task } from "./task.js";
import { change, view } from "./view.js";

const SHOWN_BYTES = 256 * 1024;
const COPIED_BYTES = 4 * 1024 * 1024;
const NEIGHBOURS = 8; // how many records to show before and after the open one

// Returns nothing if the collector no longer has the record.
async function fetchRecord(ask, place, cut) {
  const { records } = await ask("/search", { from: place, n: 1, cut });
  return records.find((record) => !record.lost && placeOf(record) === place);
}

function messageBox(record) {
  const box = element("pre", "whole", loggedText(withoutLineEnd(record.message)));
  const showCodes = () => {
    fill(box, record.message);
    codes.remove();
  };
  const codes = button(
    "link",
    "Show the message as it was logged",
    showCodes,
    "Show control codes",
  );
  const rest = record.command ? ` \`${record.command}\` prints it all.` : "";
  const shown = size(new Blob([record.message]).size);
  return [
    record.size &&
      element("p", "cut", `This is the first ${shown} of ${size(record.size)}.${rest}`),
    box,
    hasCodes(record.message) && codes,
  ];
}

// Returns the elements that show a name and its value. With a `key`, the user can filter by it.
function property(name, value, key) {
  if (value === undefined || (value === "" && key === "logger")) return [];
  const text = `${value}`;
  const shown = element("bdi", "", text || '""');
  if (!key) return [element("dt", "", name), element("dd", "", element("span", "value", shown))];
  const exclude = () => filterBy(key, text, { exclude: true });
  const count = () => change({ tab: "top", by: key, record: null });
  return [
    element("dt", "", name),
    element(
      "dd",
      "",
      button("value", `Show the records with this ${name}`, () => filterBy(key, text), shown),
      !["level", "process"].includes(key) &&
        button("action exclude", `Show the records with another ${name}`, exclude, "≠"),
      button("action count", `Count the records by ${name}`, count, "top"),
    ),
  ];
}

function describe(record) {
  const fields = Object.entries(record.fields ?? {}).flatMap(([name, value]) =>
    property(name, value, keyOfField(name)),
  );
  const own = ["level", "logger", "process", "pid", "thread", "file", "line"].flatMap((key) =>
    property(key, record[key], key),
  );
  const others = ["function", "template", "time"].flatMap((key) => property(key, record[key]));
  const openReport = () => change({ tab: "crashes", crash: `${record.pid}`, record: null });
  return [
    ...messageBox(record),
    record.died && button("report", "", openReport, "Open the crash report"),
    fields.length && element("h3", "", "Fields"),
    fields.length && element("dl", "fields", ...fields),
    element("h3", "", "Source"),
    element("dl", "source", ...own, ...others),
  ];
}

export class RecordPanel {
  #details = new Task(byId("record-notice"), byId("record-body"));
  #neighbours = new Task(byId("neighbours-notice"), byId("neighbours"));
  #copying = new Task(byId("record-notice"));
  #record;

  constructor() {
    byId("close").addEventListener("click", () => change({ record: null }));
    byId("copy").addEventListener("click", () => this.#copy());
    byId("scope").addEventListener("change", ({ target }) => {
      change({ near: target.value }, { replace: true });
    });
    const open = ({ target }) => {
      const record = recordOf(target.closest(".record"));
      if (record && !record.lost && getSelection().isCollapsed) change({ record: placeOf(record) });
    };
    byId("neighbours").addEventListener("click", open);
    byId("neighbours").addEventListener("keydown", (event) => event.key === "Enter" && open(event));
  }

  // `place` identifies the record to show, or is null to close the panel. `known` is the copy of
  // the record that the list of records has, if any. It is shown until the whole record has loaded.
  show(place, known) {
    byId("record").hidden = !place;
    choose(byId("scope"), view().get("near") ?? "");
    for (const task of [this.#details, this.#neighbours, this.#copying]) task.stop();
    if (!place) return;

    setText(byId("record-name"), `#${number(Number(place.split("-")[1]))}`);
    fill(byId("neighbours"));
    this.#draw(known);
    this.#details.run(known ? "" : "Loading…", async (ask) => {
      const record = await fetchRecord(ask, place, SHOWN_BYTES);
      if (!record) return "The collector no longer has this record.";
      this.#draw(record);
      this.#showNeighbours(record);
    });
  }

  #draw(record) {
    this.#record = record;
    byId("copy").disabled = !record;
    fill(byId("record-body"), ...(record ? describe(record) : []));
  }

  // Shows the records just before and after this record. The user's filters do not apply to them.
  #showNeighbours(record) {
    const process = `pid=${record.pid}`;
    const where = { process, thread: [process, `thread=${record.thread}`] }[view().get("near")];
    const list = byId("neighbours");
    const rowsOf = (records) => {
      fitLoggers(list, records);
      return records.map((each) => Object.assign(rowOf(each), { tabIndex: 0 }));
    };
    this.#neighbours.run("Searching…", async (ask) => {
      const own = { n: NEIGHBOURS, cut: 1000, where };
      const before = await ask("/search", { ...own, before: placeOf(record) });
      fill(list, ...rowsOf([...before.records, record]));
      list.lastChild.classList.add("open");
      list.append(...rowsOf((await ask("/search", { ...own, from: placeAfter(record) })).records));
    });
  }

  #copy() {
    const shown = this.#record;
    this.#copying.run("", async (ask) => {
      const longer = shown.size && (await fetchRecord(ask, placeOf(shown), COPIED_BYTES));
      const record = longer || shown;
      await navigator.clipboard.writeText(withoutLineEnd(lineOf(record)));
      return record.size ? "Copied, but only the start of the line." : "Copied.";
    });
  }
}
