// The filter controls at the top of the page. They show and change the "view", which is all that
// the user has chosen: the filters, the tab and the open record.

import { button, byId, element, fill, setText } from "./dom.js";
import { conditionOf, globOf } from "./expressions.js";
import { timeRange, zoneName } from "./format.js";
import { Task } from "./task.js";
import { NO_FILTERS, change, filters, topicsIn, view } from "./view.js";

const TYPING_PAUSE_MS = 250;

// Shows only the records in which a key has this value, or with `exclude`, has another value. The
// key is "logger", "level", "process" or the key of a condition.
export function filterBy(key, value, { exclude = false } = {}) {
  const changes = { tab: null };
  if (key === "logger") {
    const others = exclude ? topicsIn(view().get("topics")) : [];
    changes.topics = [...others, (exclude ? "-" : "") + globOf(value)].join(" ");
  } else if (key === "level" || key === "process") {
    changes[key] = globOf(value);
  } else {
    changes.where = [...view().getAll("where"), conditionOf(key, exclude ? "!=" : "=", value)];
  }
  change(changes);
}

// Selects `value` in a list. If the list lacks that value, it is added as an option.
export function choose(select, value, label = value) {
  select.querySelector(".other")?.remove();
  if (![...select.options].some((option) => option.value === value)) {
    select.append(Object.assign(element("option", "other", label), { value }));
  }
  select.value = value;
}

function rangeText(since, until) {
  const isExact = (time) => /^\d{4}-.*T.*Z$/.test(time) && !Number.isNaN(Date.parse(time));
  if (isExact(since) && isExact(until)) return timeRange(Date.parse(since), Date.parse(until) + 1);
  return [since && `since ${since}`, until && `until ${until}`].filter(Boolean).join(" ");
}

function showChips(range) {
  const chip = (text, changes, className = "") =>
    button(
      `chip ${className}`,
      "Remove this filter",
      () => change(changes),
      element("bdi", "", text),
    );
  const chipsOf = (key, prefix) => {
    const all = view().getAll(key);
    return all.map((value) =>
      chip(prefix + value, { [key]: all.filter((each) => each !== value) }),
    );
  };
  // A chip is a label that shows a filter, and removes it on a click. In a narrow window, the input
  // boxes are hidden, so their filters get chips too.
  const folded = (key, text) =>
    view().has(key) && chip(`${text} ${view().get(key)}`, { [key]: null }, "folded");
  fill(
    byId("chips"),
    range ? chip(range, { since: null, until: null }) : folded("since", "last"),
    folded("level", "level ≥"),
    folded("topics", "loggers"),
    ...chipsOf("process", "process "),
    ...chipsOf("where", ""),
  );
  if (byId("chips").querySelector(":not(.folded, bdi)") && filters().size > 1) {
    byId("chips").append(button("link", "Remove all filters", () => change(NO_FILTERS), "Clear"));
  }
}

const typing = new Map(); // a timer for each input box whose text is not applied yet

export function showControls() {
  const get = (key) => view().get(key) ?? "";
  for (const key of ["text", "topics"]) {
    if (!typing.has(key) && byId(key).value !== get(key)) byId(key).value = get(key);
  }
  const regex = view().has("regex");
  byId("regex").setAttribute("aria-pressed", regex);
  byId("text").placeholder = regex ? "Search for a regular expression" : "Search for text";
  choose(byId("level"), get("level"));
  choose(byId("since"), get("until") ? "range" : get("since"), "Chosen range");
  const isRange = byId("since").selectedOptions[0].className === "other";
  showChips(isRange && rangeText(get("since"), get("until")));
  setText(byId("zone"), zoneName());
}

// Updates the view as the user types. All that is typed while an input box keeps the focus makes
// one entry in the browser's history, so the Back button undoes it in one step.
function followTyping(key) {
  let typedView;
  byId(key).addEventListener("input", () => {
    clearTimeout(typing.get(key));
    const apply = () => {
      typing.delete(key);
      change({ [key]: byId(key).value }, { replace: typedView === view() });
      typedView = view();
    };
    typing.set(key, setTimeout(apply, TYPING_PAUSE_MS));
  });
  byId(key).addEventListener("focus", () => (typedView = null));
}

// Adds each typed condition to the view. The collector checks it first, so that a wrong one stays
// in the box to be corrected.
function followConditions() {
  const box = byId("where");
  const check = new Task(byId("where-notice"));
  box.addEventListener("input", () => check.stop());
  box.addEventListener("keydown", ({ key }) => {
    const where = box.value.trim();
    if (key !== "Enter" || !where) return;
    check.run("", async (ask) => {
      await ask("/coverage", { where });
      box.value = "";
      change({ where: [...view().getAll("where"), where] });
    });
  });
}

export function startControls() {
  const toggle = (key) => change({ [key]: view().has(key) ? null : "1" });
  followTyping("text");
  followTyping("topics");
  followConditions();
  byId("regex").addEventListener("click", () => toggle("regex"));
  byId("zone").addEventListener("click", () => toggle("utc"));
  byId("level").addEventListener("change", ({ target }) => change({ level: target.value }));
  byId("since").addEventListener("change", ({ target }) => {
    change({ since: target.value, until: null });
  });
  byId("more").addEventListener("click", ({ target }) => {
    target.setAttribute("aria-expanded", byId("controls").classList.toggle("expanded"));
  });
}
