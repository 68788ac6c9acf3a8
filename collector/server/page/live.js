// New records, from a subscription. They wait here until the list draws them.

import { Refusal, get, parseJson, sleep } from "./api.js";

// After a quiet time, the list may draw this many ordinary records at once, and the same number of
// errors. If more records wait, the oldest are skipped.
const BURST_ROWS = 1000;
// Each tick() allows this many more rows of each kind, until BURST_ROWS are allowed again.
const ROWS_A_TICK = 100;

// Matches errors and the collector's own warnings, such as loss notices. These lines have their own
// limit on rows, so they are still drawn when ordinary lines are skipped.
const IMPORTANT =
  /^ *\{"seq":\d+,"time":"[^"]*","level":"(?:error|critical|warning","logger":"logchute)"/;
// The mark that the collector appends when it sends only the start of a large message.
const CUT_MARK = / \[bytes \S+ of (\d+); logchute show (\d+)(?: --queue .+)?\]$/;

// If --large-size is small, a record may come in fragments. The page shows only the first one.
const isLaterFragment = (line) => line.endsWith("e}") && JSON.parse(line).offset > 0;

function parseRecord(line) {
  const record = parseJson(line);
  const mark = record.message.endsWith("]") && CUT_MARK.exec(record.message.slice(-2000));
  if (mark && Number(mark[2]) === record.seq) record.size = Number(mark[1]);
  if (record.more) record.command = `logchute show ${record.seq}`;
  return record;
}

// Lines wait as text, and only the lines that are drawn are parsed. So a very high rate of records
// costs little.
export class LiveRecords {
  waiting = 0;
  #recent = []; // lines
  #important = []; // older errors and loss notices, each with the count of lines skipped before it
  #skipped = 0; // the lines skipped between #important and #recent
  #overflowed = false;
  #room = { recent: BURST_ROWS, important: BURST_ROWS };

  #filters;
  #cursor;
  #onRefusal;
  #control = null;

  constructor(filters, cursor, onRefusal) {
    this.#filters = filters;
    this.#cursor = cursor;
    this.#onRefusal = onRefusal;
  }

  // Call this at a steady pace. It lets take() give more rows.
  tick() {
    for (const kind of ["recent", "important"]) {
      this.#room[kind] = Math.min(this.#room[kind] + ROWS_A_TICK, BURST_ROWS);
    }
  }

  // Returns the items to draw. Each is a record, or the number of records that were skipped at that
  // place. `continues` is false if there were too many errors to keep. The items then do not follow
  // on from the rows already drawn, so the caller must replace those rows.
  take() {
    this.#skipAllBut(this.#room.recent, this.#room.important);
    const items = [
      ...this.#important.flatMap(({ skipped, line }) => [skipped, parseRecord(line)]),
      this.#skipped,
      ...this.#recent.map(parseRecord),
    ].filter(Boolean);
    const continues = !this.#overflowed;
    this.#room.recent -= this.#recent.length;
    this.#room.important -= this.#important.length;
    this.#recent = [];
    this.#important = [];
    this.#skipped = this.waiting = 0;
    this.#overflowed = false;
    return { items, continues };
  }

  #add(line) {
    this.waiting++;
    if (this.#recent.push(line) === 2 * BURST_ROWS) this.#skipAllBut(BURST_ROWS, BURST_ROWS);
  }

  #skipAllBut(recent, important) {
    for (const line of this.#recent.splice(0, this.#recent.length - recent)) {
      if (IMPORTANT.test(line)) {
        // Copy the line. As a substring, it would keep a whole piece of the response in memory.
        this.#important.push({ skipped: this.#skipped, line: structuredClone(line) });
        this.#skipped = 0;
      } else {
        this.#skipped++;
      }
    }
    if (this.#important.splice(0, this.#important.length - important).length) {
      this.#overflowed = true;
    }
  }

  stop() {
    this.#control?.abort();
    this.#control = null;
  }

  // Subscribes from the last cursor, so that no record repeats and the collector announces any gap.
  async start() {
    if (this.#control) return;
    const { signal } = (this.#control = new AbortController());
    for (; !signal.aborted; await sleep(1000)) {
      try {
        await this.#read(signal);
        if (this.#filters.has("until")) return;
      } catch (failure) {
        // Just try again if the collector has gone. The page's header tells the user.
        if (signal.aborted || !(failure instanceof Refusal)) continue;
        this.#onRefusal(failure.message);
        if (failure.status !== 503) return;
      }
    }
  }

  async #read(signal) {
    const own = { ordered: 1, cursors: 1, details: 1, bytes: "0-999", cursor: this.#cursor };
    const answer = await get("/records", [...this.#filters, ...Object.entries(own)], signal);
    this.#onRefusal("");

    const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    let batch = []; // lines that wait for the next cursor line
    for (let chunk; !(chunk = await reader.read()).done && !signal.aborted;) {
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const line of lines) {
        if (line.trimStart().startsWith('{"cursor":')) {
          this.#cursor = JSON.parse(line).cursor;
          for (const each of batch) this.#add(each);
          batch = [];
        } else if (!isLaterFragment(line)) {
          batch.push(line);
        }
      }
    }
  }
}
