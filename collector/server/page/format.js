// Numbers, sizes and times, as people read them. Times are milliseconds since 1970.

import { view } from "./view.js";

export const number = (value) => Math.round(value).toLocaleString("en");
export const countOf = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const tenths = Math.floor((10 * bytes) / 1024 ** power); // rounded down, as by `logchute stat`
  return `${power ? tenths / 10 : Math.floor(bytes)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

export function duration(ms) {
  const units = [
    [DAY, "d"],
    [HOUR, "h"],
    [MINUTE, "min"],
    [SECOND, "s"],
    [1, "ms"],
  ];
  const [length, name] = units.find(([each]) => ms >= 2 * each || ms === each) ?? units.at(-1);
  return `${Math.round(ms / length)} ${name}`;
}

// All times are shown with one offset, so that any two can be compared. Daylight saving time does
// not change it.
const LOCAL_OFFSET = -new Date().getTimezoneOffset() * MINUTE;
export const utcOffset = () => (view().has("utc") ? 0 : LOCAL_OFFSET);

export function zoneName() {
  const offset = utcOffset();
  const hoursAndMinutes = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return offset ? `UTC${offset < 0 ? "−" : "+"}${hoursAndMinutes}` : "UTC";
}

// "2027-01-02 09:30:00.123"
export const dateTime = (ms) =>
  new Date(ms + utcOffset()).toISOString().slice(0, 23).replace("T", " ");
export const clockTime = (ms) => dateTime(ms).slice(11, 19);

// Formats a range of times. It omits milliseconds if both are 0, and a date that repeats.
export function timeRange(from, to) {
  const end = from % SECOND || to % SECOND ? 23 : 19;
  const [first, last] = [from, to].map((each) => dateTime(each).slice(0, end));
  return `${first} to ${last.slice(last.startsWith(first.slice(0, 10)) ? 11 : 0)}`;
}
