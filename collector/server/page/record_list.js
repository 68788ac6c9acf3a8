// The list of records. It holds only a range of the records that match the filters, and that range
// moves as the user scrolls. While the range is at the end of the log, a subscription adds new
// records. A record's "place" is its id: its queue and its sequence number.

import { placeAfter, placeOf } from "./api.js";
import { button, byId, element, setText } from "./dom.js";
import { quoted } from "./expressions.js";
import { countOf } from "./format.js";
import { explainSilence, noteKeys } from "./hints.js";
import { LiveRecords } from "./live.js";
import { fitLoggers, recordOf, rowOf } from "./rows.js";
import { Task } from "./task.js";
import { change, filters, view } from "./view.js";

const KEPT_ROWS = 2000;
const PAGE_ROWS = 200;
const TICK_MS = 200;
const LONG_ABSENCE_MS = 60_000;
const NEAR_EDGE_PX = 400;

const keyOf = (record) => `${placeOf(record)} ${record.lost}`;
const isOrdinary = (row) => recordOf(row) && !recordOf(row).lost;

export class RecordList {
  #log = byId("log");
  #rows = byId("rows");
  #search = new Task(byId("records-notice"), this.#log);
  #older = new Task(byId("older"));
  #newer = new Task(byId("newer"));

  #filters;
  #sought; // the search text to highlight in each row
  #ready = false; // whether the rows were loaded with the current #filters
  #hasOlder = false;
  #hasNewer = false;
  #startText = ""; // what to say above the oldest match
  #live = null; // null unless the list reaches the end of the log
  #hiddenAt = null;

  #pausedBy = null; // "user", or "record" while a record is open
  #pointerIsDown = false;
  #pinnedAt = 0; // the scroll position that was last set to show the end of the list

  constructor() {
    byId("pause").addEventListener("click", () => {
      if (this.#pausedBy) this.#resume();
      else this.#pause("user");
    });
    byId("newest").addEventListener("click", () => this.#resume());
    this.#rows.addEventListener("click", ({ target }) => {
      if (getSelection().isCollapsed) this.#open(target.closest(".record"));
    });
    this.#log.addEventListener("keydown", (event) => this.#onKey(event));
    this.#rows.addEventListener("pointerdown", () => (this.#pointerIsDown = true));
    for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
      window.addEventListener(name, () => (this.#pointerIsDown = false));
    }
    setInterval(() => this.#tick(), TICK_MS);
  }

  // Shows the newest matches of the view's filters, or the matches around the place `anchor`.
  load(anchor) {
    const text = !view().has("regex") && view().get("text");
    this.#sought = text && new RegExp(`(${quoted(text)})`, "i");
    this.#filters = filters();
    this.#ready = false;
    this.#follow(null);
    for (const edge of [this.#older, this.#newer]) edge.stop();

    this.#search.run("Searching…", async (ask) => {
      const older = await this.#page(ask, { before: anchor });
      const newer = anchor ? await this.#page(ask, { from: anchor }) : null;
      this.#rows.replaceChildren();
      this.#rows.style.removeProperty("--loggers");
      this.#rows.append(...this.#newRows(older.records));
      this.#rows.append(...this.#newRows(newer?.records ?? []));
      this.#hasOlder = older.more;
      this.#hasNewer = Boolean(newer?.more);
      this.#startText =
        older.note ??
        `No older match is in the ${older.journal ? "journal" : "collector's memory"}.`;
      this.#ready = true;
      if (!this.#hasNewer) this.#follow((newer ?? older).cursor);
      this.#pause(null);
      this.#scrollToEnd();
      if (anchor) this.markOpen(view().get("record"), "center");
      this.#describeEdges();
    });
  }

  // Stops the subscription while the list is hidden. The list then costs the collector nothing, and
  // uses none of the six connections that a browser allows to one server.
  setVisible(visible) {
    const awayFor = visible ? Date.now() - (this.#hiddenAt ?? Date.now()) : 0;
    this.#hiddenAt = visible ? null : (this.#hiddenAt ?? Date.now());
    // Catching up could mean reading gigabytes, of which the list would show only the end.
    if (awayFor > LONG_ABSENCE_MS && this.#live && this.#isFollowing()) this.load();
    else if (visible) this.#live?.start();
    else this.#live?.stop();
  }

  rowAt(place) {
    return [...this.#rows.children].find(
      (row) => isOrdinary(row) && placeOf(recordOf(row)) === place,
    );
  }

  // Highlights the row of the record whose details are open, and pauses the list while they are
  // open. `place` is null if no record is open.
  markOpen(place, block = "nearest") {
    const before = this.#rows.querySelector(".open");
    const row = place ? this.rowAt(place) : before;
    before?.classList.remove("open");
    if (place) row?.classList.add("open");
    if (this.#pausedBy !== "user") this.#pause(place ? "record" : null);
    if (!row) return;
    row.scrollIntoView({ block });
    this.#pinnedAt = Infinity;
    if (!place && document.activeElement.closest("#record")) row.focus();
  }

  // Rows ------------------------------------------------------------------------------------------

  #page(ask, where, count = PAGE_ROWS) {
    return ask("/search", { n: count, ...where }, this.#filters);
  }

  #rowsOf(items) {
    const records = items.filter((item) => typeof item !== "number");
    noteKeys(records);
    fitLoggers(this.#rows, records);
    return items.map((item) =>
      typeof item === "number" ? this.#gapOf(item) : rowOf(item, this.#sought),
    );
  }

  // Makes rows for the records that are not shown yet. Two pages of results can overlap, because a
  // loss notice at their boundary is in both pages.
  #newRows(records) {
    const shown = new Set([...this.#rows.children].map(recordOf).filter(Boolean).map(keyOf));
    return this.#rowsOf(records.filter((record) => !shown.has(keyOf(record))));
  }

  // A row that stands for skipped records. Each click loads one page of them.
  #gapOf(count) {
    const load = () => {
      this.#pause("user");
      this.#newer.run("", async (ask) => {
        const before = placeOf(recordOf(gap.nextSibling));
        const { records } = await this.#page(ask, { before }, Math.min(count, PAGE_ROWS));
        const rows = this.#newRows(records);
        const rest = count - rows.length;
        if (!rows.length) return setText(gap, `${label}, which the collector no longer has`);
        gap.replaceWith(...(rest > 0 ? [this.#gapOf(rest)] : []), ...rows);
      });
    };
    const label = `skipped ${countOf(count, "record")}`;
    const why = "They came faster than the page draws. None is an error. Click to load them.";
    const gap = element("div", "gap", button("link", why, load, label));
    return gap;
  }

  // Removes rows from one end, which is "firstChild" or "lastChild". Returns whether it did.
  #trim(end) {
    let over = this.#rows.childElementCount - KEPT_ROWS;
    if (over <= 0) return false;
    // The record in the row at this end says where the next page starts. So go on removing rows, up
    // to one page more, until that row is an ordinary record.
    for (; over > 0 || (over > -PAGE_ROWS && !isOrdinary(this.#rows[end])); over--) {
      this.#rows[end].remove();
    }
    return true;
  }

  // Changes the rows without moving the row `fixed` on the screen.
  #keepStill(fixed, edit) {
    const top = fixed.getBoundingClientRect().top;
    edit();
    const moved = fixed.getBoundingClientRect().top - top;
    this.#log.scrollTop += moved;
    this.#pinnedAt += moved;
  }

  // Paging ----------------------------------------------------------------------------------------

  #loadOlder() {
    const first = [...this.#rows.children].find(recordOf);
    this.#older.run("Looking for older records…", async (ask) => {
      const { records, more } = await this.#page(ask, { before: placeOf(recordOf(first)) });
      this.#keepStill(first, () => {
        const rows = this.#newRows(records);
        if (this.#rows.firstChild !== first && rows.length) this.#rows.firstChild.remove();
        this.#rows.prepend(...rows);
        this.#hasOlder = more && rows.length > 0;
        if (!this.#trim("lastChild")) return;
        this.#hasNewer = true;
        this.#follow(null);
      });
      return this.#hasOlder ? "" : this.#startText;
    });
  }

  #loadNewer() {
    const last = [...this.#rows.children].findLast(recordOf);
    this.#newer.run("Looking for newer records…", async (ask) => {
      const { records, more, cursor } = await this.#page(ask, { from: placeAfter(recordOf(last)) });
      this.#keepStill(last, () => {
        this.#rows.append(...this.#newRows(records));
        if (this.#trim("firstChild")) this.#hasOlder = true;
        this.#describeEdges();
      });
      this.#pinnedAt = Infinity;
      this.#hasNewer = more;
      if (!more) this.#follow(cursor);
    });
  }

  #describeEdges() {
    if (this.#rows.firstChild) return this.#older.stop(this.#hasOlder ? "" : this.#startText);
    const plain = this.#filters.size ? "No record matches." : "There are no records yet.";
    this.#older.stop(plain);
    this.#older.run("", async (ask) => `${plain} ${await explainSilence(ask)}`.trim());
  }

  // Following -------------------------------------------------------------------------------------

  #follow(cursor) {
    const onRefusal = (why) => this.#newer.stop(why && `No new records arrive: ${why}`);
    this.#live?.stop();
    this.#live = cursor && new LiveRecords(this.#filters, cursor, onRefusal);
    if (!this.#hiddenAt) this.#live?.start();
  }

  #pause(by) {
    this.#pausedBy = by;
    setText(byId("pause"), by ? "Resume" : "Pause");
    byId("pause").classList.toggle("on", Boolean(by));
  }

  #resume() {
    if (this.#hasNewer) return this.load();
    if (this.#hasSelection()) getSelection().removeAllRanges();
    this.#pause(null);
    this.#scrollToEnd();
  }

  #scrollToEnd() {
    this.#log.scrollTop = this.#log.scrollHeight;
    this.#pinnedAt = this.#log.scrollTop;
  }

  #hasSelection() {
    return !getSelection().isCollapsed && this.#rows.contains(getSelection().anchorNode);
  }

  #isFollowing() {
    const { scrollTop, scrollHeight, clientHeight } = this.#log;
    const atEnd = scrollTop + 4 >= Math.min(this.#pinnedAt, scrollHeight - clientHeight);
    return atEnd && !this.#pausedBy && !this.#pointerIsDown && !this.#hasSelection();
  }

  #tick() {
    if (this.#hiddenAt) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#log;
    const toEnd = scrollHeight - clientHeight - scrollTop;
    const isPaging = this.#newer.running || (this.#hasOlder && this.#older.running);

    this.#live?.tick();
    if (this.#ready && !isPaging) {
      if (this.#live?.waiting && this.#isFollowing()) this.#drawNew();
      else if (this.#hasOlder && !this.#older.failed && scrollTop < NEAR_EDGE_PX) this.#loadOlder();
      else if (this.#hasNewer && !this.#newer.failed && toEnd < NEAR_EDGE_PX) this.#loadNewer();
    }
    const waiting = this.#live?.waiting;
    byId("newest").hidden = !this.#ready || !(waiting || this.#hasNewer);
    setText(byId("newest"), waiting ? `↓ ${countOf(waiting, "new record")}` : "↓ Newest records");
  }

  #drawNew() {
    const { items, continues } = this.#live.take();
    if (!continues) this.#rows.replaceChildren();
    this.#rows.append(...this.#rowsOf(items));
    if (this.#trim("firstChild") || !continues) this.#hasOlder = true;
    this.#describeEdges();
    this.#scrollToEnd();
  }

  // Opening ---------------------------------------------------------------------------------------

  #open(row, options) {
    if (!isOrdinary(row)) return;
    // The panel with the record's details makes the list narrower, so rows may wrap and move.
    this.#keepStill(row, () => change({ record: placeOf(recordOf(row)) }, options));
    row.scrollIntoView({ block: "nearest" });
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const focused = event.target.closest(".record");
    if (event.key === "Enter") return this.#open(focused);
    const step = { ArrowUp: -1, k: -1, ArrowDown: 1, j: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const rows = [...this.#rows.children].filter(recordOf);
    const { bottom } = this.#log.getBoundingClientRect();
    const next = focused
      ? rows[rows.indexOf(focused) + step]
      : rows.findLast((row) => row.getBoundingClientRect().top < bottom);
    if (!next) return;
    if (!this.#pausedBy) this.#pause("user");
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
    if (view().has("record")) this.#open(next, { replace: true });
  }
}
