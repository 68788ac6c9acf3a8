// The reports of the processes that ended badly, newest first. The filters do not apply to them.

import { button, byId, element, fill } from "./dom.js";
import { countOf, dateTime } from "./format.js";
import { loggedText } from "./logged_text.js";
import { fitLoggers, rowOf } from "./rows.js";
import { Task } from "./task.js";
import { NO_FILTERS, change, view } from "./view.js";

function bodyOf({ stack, records, pid, time }) {
  const rows = element("div", "last-records", ...records.map((record) => rowOf(record)));
  fitLoggers(rows, records);
  const showInLog = () => {
    const until = new Date(Date.parse(time)).toISOString();
    change({ ...NO_FILTERS, tab: null, process: `${pid}`, until });
  };
  return element(
    "div",
    "report-body",
    stack && element("h3", "", "From its crash handler"),
    stack && element("pre", "whole", loggedText(stack)),
    element(
      "h3",
      "",
      records.length ? `Its last ${countOf(records.length, "record")}` : "It has no last records",
      button("link", "Show all that this process logged", showInLog, "Show in log"),
    ),
    rows,
  );
}

function reportOf(report, isOpen) {
  const summary = element(
    "summary",
    report.level,
    element("span", "time", dateTime(Date.parse(report.time)).slice(0, 19)),
    element("bdi", "cause", report.message),
  );
  const details = element("details", "", summary);
  details.open = isOpen;
  details.addEventListener("toggle", () => {
    if (details.childElementCount === 1) details.append(bodyOf(report));
  });
  return details;
}

export class CrashList {
  #task = new Task(byId("crashes-notice"), byId("reports"));

  stop() {
    this.#task.stop();
  }

  load() {
    this.#task.run("Searching…", async (ask) => {
      const { reports, more, journal } = await ask("/crashes", { format: "json" });
      const chosen = reports.find(({ pid }) => `${pid}` === view().get("crash")) ?? reports[0];
      fill(byId("reports"), ...reports.map((report) => reportOf(report, report === chosen)));
      byId("reports").querySelector("[open]")?.scrollIntoView({ block: "nearest" });
      if (more) return `These are the last ${reports.length}. \`logchute crashes\` lists them all.`;
      if (reports.length) return "";
      return journal ? "No crash is known." : "No crash is known since this collector started.";
    });
  }
}
