// The matching records over time, by level. A drag, a click or the keyboard chooses a time range.

import { millisecondsOf } from "./api.js";
import { button, byId, element, fill, setText } from "./dom.js";
import { DAY, HOUR, MINUTE, SECOND } from "./format.js";
import { countOf, dateTime, duration, number, timeRange, utcOffset } from "./format.js";
import { Task } from "./task.js";
import { change, filters } from "./view.js";

// The levels in the order in which a bar stacks them, from the bottom. Errors are at the bottom, so
// that their heights are easy to compare between bars.
const LEVELS = ["critical", "error", "warning", "info", "debug", "trace"];
const LEAST_HEIGHT = 0.04; // so that one error shows among a million records
const BAR_PX = 9;
const TICK_PX = 110;
// If counting takes longer than this, a refresh counts only the newest bars again.
const QUICK_COUNT_MS = 150;

const STEPS = [
  [1, [1, 2, 5, 10, 20, 50, 100, 200, 500]],
  [SECOND, [1, 2, 5, 10, 15, 30]],
  [MINUTE, [1, 2, 5, 10, 15, 30]],
  [HOUR, [1, 2, 3, 6, 12]],
  [DAY, [1, 2, 7, 30, 90, 365]],
].flatMap(([unit, counts]) => counts.map((count) => count * unit));

const roundStep = (least) => STEPS.find((step) => step >= least) ?? STEPS.at(-1);
const roundDown = (time, step) => Math.floor((time + utcOffset()) / step) * step - utcOffset();

// The times to plot, from an answer of /coverage.
function rangeOf(coverage) {
  const [now, earliest = now, latest = now, since, until] = [
    "now",
    "earliest",
    "latest",
    "since",
    "until",
  ]
    .map((name) => coverage[`${name}_ns`])
    .map((ns) => (ns === undefined ? ns : millisecondsOf(ns)));
  const to = until ?? (since === undefined ? latest : Math.max(now, latest));
  return { from: Math.min(since ?? Math.min(earliest, to - MINUTE), to), to, earliest, latest };
}

function coverageText(coverage, { earliest, latest }) {
  if (coverage.note || coverage.journal) return coverage.note ?? "";
  const extent =
    coverage.earliest_ns === undefined
      ? "the collector's memory"
      : `${duration(latest - earliest)}, from ${dateTime(earliest).slice(0, 19)}`;
  return `No journal, so this covers only ${extent}. \`collect --journal DIR\` keeps more.`;
}

export class Histogram {
  #bars = byId("bars");
  #task = new Task(byId("histogram-notice"), this.#bars);
  #filters;

  #first = 0; // the start of the first bar
  #step = 0; // the length of a bar
  #length = 0; // the number of bars
  #counts = new Map(); // from the start of a bar to its count for each level
  #choice = null; // the bars from `anchor` to `end` that the user points at
  #dragging = false;

  #isQuick = true;
  #countedVersion;
  #dueAt = 0;

  constructor() {
    const barAt = ({ clientX }) => {
      const { left, width } = this.#bars.getBoundingClientRect();
      return Math.floor(((clientX - left) / width) * this.#length);
    };
    const on = (name, handler) => this.#bars.addEventListener(name, handler);
    on("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#bars.setPointerCapture(event.pointerId);
      this.#dragging = true;
      this.#point(barAt(event), false);
    });
    on("pointermove", (event) => this.#point(barAt(event), this.#dragging));
    on("pointerup", () => this.#dragging && this.#apply());
    for (const name of ["pointerleave", "pointercancel", "blur"]) on(name, () => this.#release());
    on("keydown", ({ key, shiftKey }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step) this.#point((this.#choice?.end ?? this.#length) + step, shiftKey);
      if (key === "Enter") this.#apply();
      if (key === "Escape") this.#release();
    });
    new ResizeObserver(() => this.#drawAxis()).observe(this.#bars);
  }

  load() {
    this.#filters = filters();
    this.#countedVersion = undefined;
    this.#task.run("Counting…", (ask) => this.#count(ask, true));
  }

  // `version` changes whenever there are new records. The page spends at most a tenth of the time
  // on keeping the histogram up to date.
  refresh(version) {
    const isMoving = this.#filters.has("since") && !this.#filters.has("until");
    if (version === this.#countedVersion && !isMoving) return;
    if (this.#task.running || this.#dragging || performance.now() < this.#dueAt) return;
    this.#countedVersion = version;
    const whole = this.#isQuick || this.#bars.classList.contains("outdated");
    this.#task.run("", (ask) => this.#count(ask, whole));
  }

  async #count(ask, whole) {
    const started = performance.now();
    this.#dueAt = started + 1500;
    const coverage = await ask("/coverage", {}, this.#filters);
    const range = rangeOf(coverage);
    const step = roundStep((range.to - range.from) / Math.max(this.#bars.clientWidth / BAR_PX, 20));
    const wanted = new URLSearchParams(this.#filters);
    const lastTwo = this.#first + (this.#length - 2) * step;
    const keptUntil = !whole && step === this.#step && lastTwo > range.from ? lastTwo : -Infinity;
    if (keptUntil > -Infinity) wanted.set("since", new Date(keptUntil).toISOString());

    const grouping = { by: "level", every: `${step}ms`, utc_offset: utcOffset() / SECOND };
    const { rows } = await ask("/counts", grouping, wanted);
    const took = performance.now() - started;
    if (keptUntil === -Infinity) this.#isQuick = took < QUICK_COUNT_MS;
    else this.#dueAt = Math.max(this.#dueAt, started + 10 * took);

    const first = roundDown(range.from, step);
    if (first !== this.#first || step !== this.#step) this.#release();
    this.#first = first;
    this.#step = step;
    this.#length = Math.floor((range.to - first) / step) + 1;
    this.#counts = new Map([...this.#counts].filter(([at]) => at >= first && at < keptUntil));
    for (const row of rows) {
      const at = millisecondsOf(row.start_ns);
      this.#counts.set(at, { ...this.#counts.get(at), [row.values.level]: row.count });
    }
    setText(byId("coverage"), coverageText(coverage, range));
    this.#drawBars();
    this.#drawAxis();
    this.#drawCaption();
  }

  // Drawing ---------------------------------------------------------------------------------------

  // The count of each level, in the bars from `from` to `to`.
  #sums(from, to) {
    const sums = LEVELS.map(() => 0);
    for (let bar = from; bar <= to; bar++) {
      const counts = this.#counts.get(this.#first + bar * this.#step) ?? {};
      LEVELS.forEach((level, i) => (sums[i] += counts[level] ?? 0));
    }
    return sums;
  }

  #drawBars() {
    const bars = Array.from({ length: this.#length }, (_, bar) => this.#sums(bar, bar));
    const peak = Math.max(...bars.map((sums) => sums.reduce((a, b) => a + b)));
    const paths = LEVELS.map(() => "");
    bars.forEach((sums, bar) => {
      let base = 1;
      sums.forEach((count, i) => {
        if (!count) return;
        const height = Math.max((0.88 * count) / peak, LEAST_HEIGHT);
        paths[i] += `M${bar + 0.08} ${base}h.84v${-height}h-.84z`;
        base -= height;
      });
    });
    this.#bars.firstElementChild.setAttribute("viewBox", `0 0 ${this.#length} 1`);
    LEVELS.forEach((level, i) => this.#bars.querySelector(`.${level}`).setAttribute("d", paths[i]));
  }

  #drawAxis() {
    const span = this.#length * this.#step;
    const every = roundStep((span * TICK_PX) / Math.max(this.#bars.clientWidth, TICK_PX));
    const last = this.#first + span * (1 - TICK_PX / 2 / this.#bars.clientWidth);
    const ticks = [];
    for (let at = roundDown(this.#first - 1, every) + every; at < last; at += every) {
      const end = every < SECOND ? 23 : every < MINUTE ? 19 : 16;
      const text = dateTime(at);
      ticks.push(
        element("span", "", at === roundDown(at, DAY) ? text.slice(0, 10) : text.slice(11, end)),
      );
      ticks.at(-1).style.left = `${(100 * (at - this.#first)) / span}%`;
    }
    fill(byId("axis"), ...ticks);
  }

  #chosenBars() {
    const { anchor, end } = this.#choice ?? { anchor: 0, end: this.#length - 1 };
    return [Math.min(anchor, end), Math.max(anchor, end)];
  }

  #timesOf([from, to]) {
    return [from, to + 1].map((bar) => this.#first + bar * this.#step);
  }

  // The caption counts the bars that the user points at, or else all of them.
  #drawCaption() {
    const bars = this.#chosenBars();
    const sums = this.#sums(...bars);
    const total = element(
      "b",
      "",
      countOf(
        sums.reduce((a, b) => a + b),
        "record",
      ),
    );
    const entryOf = (level, i) =>
      sums[i] &&
      button(level, `Show ${level} and up`, () => change({ level }), `${number(sums[i])} ${level}`);
    const focusedLevel = byId("legend").querySelector(":focus")?.className;
    fill(byId("legend"), total, ...LEVELS.map(entryOf));
    if (focusedLevel) byId("legend").querySelector(`.${focusedLevel}`)?.focus();
    const advice = `${duration(this.#step)} a bar · drag to choose a time`;
    setText(byId("readout"), this.#choice ? timeRange(...this.#timesOf(bars)) : advice);
    byId("choice").setAttribute("x", bars[0]);
    byId("choice").setAttribute("width", this.#choice ? bars[1] - bars[0] + 1 : 0);
  }

  // Choosing --------------------------------------------------------------------------------------

  #point(bar, extend) {
    if (!this.#length) return;
    const end = Math.min(Math.max(bar, 0), this.#length - 1);
    this.#choice = { anchor: extend && this.#choice ? this.#choice.anchor : end, end };
    this.#drawCaption();
  }

  #release() {
    this.#dragging = false;
    if (!this.#choice) return;
    this.#choice = null;
    this.#drawCaption();
  }

  #apply() {
    const [from, to] = this.#timesOf(this.#chosenBars());
    const hasChoice = this.#choice !== null;
    this.#release();
    // `until` includes the whole millisecond that it names, so subtract 1.
    if (hasChoice)
      change({ since: new Date(from).toISOString(), until: new Date(to - 1).toISOString() });
  }
}
