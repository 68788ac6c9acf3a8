// Fetches the data for one part of the page, and tells the user how that is going.

import { Refusal, get, parseJson, sleep } from "./api.js";
import { setText } from "./dom.js";

// A task runs one piece of work at a time. New work aborts the old, which also stops the old query
// in the collector. `notice` is the element that shows progress and errors, and `region` is the
// element that shows the data. Until the work succeeds, `region` keeps its old content and is
// styled as outdated.
export class Task {
  running = false;
  failed = false;
  #notice;
  #region;
  #control = new AbortController();

  constructor(notice, region) {
    this.#notice = notice;
    this.#region = region;
  }

  stop(text = "") {
    this.#control.abort();
    this.running = false;
    this.#say(text, "");
  }

  // work() gets the function ask(path, parameters, filters), and may return a text for the notice.
  // With an empty `label`, nothing on the page changes while the work runs.
  async run(label, work) {
    this.#control.abort();
    const { signal } = (this.#control = new AbortController());
    this.running = true;
    if (label) this.#say(label, "busy");
    try {
      const text = await work((...request) => this.#ask(signal, ...request));
      if (!signal.aborted) this.#say(text ?? "", "");
    } catch (failure) {
      if (signal.aborted) return;
      this.#say(failure.status === 401 ? "The page is locked." : failure.message, "failed");
      if (!(failure instanceof Refusal)) throw failure;
    } finally {
      if (!signal.aborted) this.running = false;
    }
  }

  #say(text, state) {
    this.failed = state === "failed";
    setText(this.#notice, text);
    this.#notice.className = `notice ${state}`;
    this.#region?.classList.toggle("outdated", state !== "");
  }

  // Tries again for as long as the collector is busy or does not answer.
  async #ask(signal, path, parameters = {}, filters = []) {
    const own = Object.entries(parameters).flatMap(([key, values]) =>
      [values ?? []].flat().map((value) => [key, value]),
    );
    for (; ; await sleep(500)) {
      try {
        const answer = parseJson(await (await get(path, [...filters, ...own], signal)).text());
        signal.throwIfAborted();
        if (answer.error) throw new Refusal(500, answer.error);
        return answer;
      } catch (failure) {
        const refused = failure instanceof Refusal;
        if (signal.aborted || (refused && failure.status !== 503)) throw failure;
        const cause = refused ? failure.message : "The collector does not answer";
        this.#say(`${cause}. What is shown here is from before.`, "failed");
      }
    }
  }
}
