// The header: the collector's health and figures, once a second.

import { get, sleep } from "./api.js";
import { byId, element, fill, inert, setText } from "./dom.js";
import { clockTime, countOf, number, size } from "./format.js";

const PLOTTED_SECONDS = 60;

class Plot {
  #points = [];

  constructor(id, format) {
    this.figure = byId(id);
    this.format = format;
  }

  add(seconds, value, detail) {
    this.#points.push({ seconds, value });
    while (this.#points[0].seconds < seconds - PLOTTED_SECONDS) this.#points.shift();
    const peak = Math.max(...this.#points.map((point) => point.value));
    const x = (point) => 1 - (seconds - point.seconds) / PLOTTED_SECONDS;
    const y = (point) => 0.9 - (0.8 * point.value) / (peak || 1);
    const line = `M${this.#points.map((point) => `${x(point)} ${y(point)}`).join("L")}`;
    this.figure.querySelector("path").setAttribute("d", line);
    setText(this.figure.querySelector("dd"), this.format(value));
    this.figure.title = `${detail}\nThe peak in ${PLOTTED_SECONDS} s is ${this.format(peak)}.`;
  }

  clear() {
    this.#points = [];
    setText(this.figure.querySelector("dd"), "–");
  }
}

function showHealth(state, problems) {
  setText(byId("state"), state);
  byId("state").className = problems.length ? "unhealthy" : "healthy";
  // A screen reader reads this list aloud each time that it changes, so leave it alone if the text
  // is the same.
  if (byId("problems").textContent === inert(problems.join(""))) return;
  fill(byId("problems"), ...problems.map((text) => element("li", "", text)));
}

function showStatus(status) {
  document.title = `${inert(status.queue)} · logchute`;
  setText(byId("queue"), status.queue);
  setText(byId("writers"), number(status.writers));
  setText(byId("subscribers"), number(status.subscribers.length));
  setText(byId("largest"), size(status.largest_record_bytes));
  setText(byId("lost"), number(status.lost));
  setText(byId("deaths"), status.deaths ? number(status.deaths) : "");
  byId("lost").classList.toggle("unhealthy", status.lost !== 0);
  byId("writers").title = status.writer_processes
    .map((writer) => `${inert(writer.name)}, process ${writer.pid}`)
    .join("\n");
  const problems = status.problems;
  showHealth(problems.length ? countOf(problems.length, "problem") : "healthy", problems);
}

function showSilence(failure, lastAnswer) {
  if (failure.status === 401) {
    showHealth("locked", [
      "This browser has no token for this collector. Open the address that `logchute web` " +
        "prints, in any tab. This view then appears.",
    ]);
    window.addEventListener("storage", () => location.reload());
    return;
  }
  const age = lastAnswer ? ` All figures are from ${clockTime(lastAnswer)}.` : "";
  showHealth("disconnected", [
    `The collector does not answer.${age} If it was restarted, \`logchute web\` gives the new ` +
      "address.",
  ]);
}

// Calls onStatus() with each status that the collector gives.
export async function watchStatus(onStatus) {
  const rate = new Plot("rate", number);
  const load = new Plot("load", size);
  for (let before, lastAnswer; ; await sleep(1000)) {
    let status;
    try {
      status = await (await get("/status", [], AbortSignal.timeout(5000))).json();
    } catch (failure) {
      document.body.classList.add("stale");
      showSilence(failure, lastAnswer);
      for (const plot of [rate, load]) plot.clear();
      before = null;
      if (failure.status === 401) return;
      continue;
    }
    const seconds = performance.now() / 1000;
    document.body.classList.remove("stale");
    showStatus(status);
    load.add(seconds, status.used_bytes, `The queue's limit is ${size(status.limit_bytes)}.`);
    if (before) {
      const rateOf = (key) => (status[key] - before.status[key]) / (seconds - before.seconds);
      rate.add(seconds, rateOf("read_records"), `That is ${size(rateOf("read_bytes"))}/s.`);
    }
    before = { status, seconds };
    lastAnswer = Date.now();
    onStatus(status);
  }
}
