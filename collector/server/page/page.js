// The page starts here. The "view" is all that the user has chosen: the filters, the tab and the
// open record. Whenever the view changes, draw() loads the parts of the page that the change
// affects.

import { showControls, startControls } from "./controls.js";
import { CrashList } from "./crashes.js";
import { byId, setText } from "./dom.js";
import { Histogram } from "./histogram.js";
import { RecordList } from "./record_list.js";
import { RecordPanel } from "./record_panel.js";
import { copyRows, recordOf } from "./rows.js";
import { watchStatus } from "./status.js";
import { TopValues, countedKey } from "./top.js";
import { NO_FILTERS, change, filters, onChange, view } from "./view.js";

const TABS = ["records", "top", "crashes"];

const histogram = new Histogram();
const list = new RecordList();
const panel = new RecordPanel();
const top = new TopValues();
const crashes = new CrashList();

const drawnFrom = new Map();
let deaths = 0;

// Whether the inputs for a part of the page differ from those that the previous call gave for that
// part. It remembers the new inputs.
function isOutdated(part, ...inputs) {
  const before = drawnFrom.get(part);
  drawnFrom.set(part, JSON.stringify(inputs));
  return drawnFrom.get(part) !== before;
}

const currentTab = () => TABS.find((tab) => tab === view().get("tab")) ?? "records";

function drawTabs(tab) {
  for (const each of TABS) {
    byId(each).classList.toggle("current", each === tab);
    byId(`${each}-tab`).setAttribute("aria-current", each === tab);
  }
  setText(byId("top-name"), countedKey() === "template" ? "templates" : "values");
  byId("pause").hidden = tab !== "records";
  list.setVisible(tab === "records" && !document.hidden);
}

function drawRecords(shown) {
  const place = view().get("record");
  const isNewRecord = isOutdated("mark", place);
  if (isOutdated(list, shown) || (isNewRecord && place && !filters().size && !list.rowAt(place))) {
    list.load(place);
  } else if (isNewRecord) {
    list.markOpen(place);
  }
}

function draw() {
  const tab = currentTab();
  const place = view().get("record");
  const shown = [`${filters()}`, view().has("utc")];
  showControls();
  drawTabs(tab);
  if (isOutdated(panel, place, view().get("near"), view().has("utc"))) {
    panel.show(place, recordOf(list.rowAt(place)));
  }
  if (tab === "records") drawRecords(shown);
  if (isOutdated(histogram, shown)) histogram.load();
  if (isOutdated(top, tab, shown, countedKey())) {
    if (tab === "top") top.load();
    else top.stop();
  }
  if (isOutdated(crashes, tab, view().get("crash"), view().has("utc"), deaths)) {
    if (tab === "crashes") crashes.load();
    else crashes.stop();
  }
}

function onStatus(status) {
  if (!document.hidden) histogram.refresh(status.read_records);
  if (status.deaths === deaths) return;
  deaths = status.deaths;
  if (!byId("reports").firstChild) draw(); // do not redraw while a crash report is open
}

function onKey(event) {
  if (event.target.matches("input, select")) return;
  if (event.key === "Escape" && view().has("record")) change({ record: null });
  if (event.key === "/") {
    event.preventDefault();
    byId("text").select();
    byId("text").focus();
  }
}

for (const tab of TABS) {
  byId(`${tab}-tab`).addEventListener("click", () => {
    drawnFrom.delete({ top, crashes }[tab]); // a click on the current tab loads it again
    change({ tab: tab === "records" ? null : tab, record: null, crash: null });
  });
}
byId("in-log").addEventListener("click", () => {
  drawnFrom.delete("mark"); // scroll to the open record again
  change({ ...NO_FILTERS, tab: null, record: view().get("record") });
});
document.addEventListener("visibilitychange", () => drawTabs(currentTab()));
document.addEventListener("keydown", onKey);
document.addEventListener("copy", copyRows);
startControls();
onChange(draw);
draw();
watchStatus(onStatus);
