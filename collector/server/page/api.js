// Talks to the collector, as docs/protocol.md describes.

// Remove the token from the address at once, so that the address is safe to share. Local storage
// lets other tabs use the token. It belongs to this port, whereas a cookie would go to every port.
const givenToken = new URLSearchParams(location.hash.slice(1)).get("token");
history.replaceState(null, "", location.pathname + location.search);
window.addEventListener("hashchange", () => location.reload());

// If the browser forbids storage, the page works until it is reloaded.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const token = givenToken ?? withStorage((storage) => storage.getItem("token"));
let tokenIsStored = !givenToken;

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// The collector has answered, and has said no.
export class Refusal extends Error {
  constructor(status, why) {
    super(why.trim());
    this.status = status;
  }
}

// `parameters` is a list of pairs.
export async function get(path, parameters, signal) {
  const query = new URLSearchParams(parameters);
  const answer = await fetch(query.size ? `${path}?${query}` : path, {
    signal,
    headers: { Authorization: `Bearer ${encodeURIComponent(token)}` },
  });
  if (!answer.ok) throw new Refusal(answer.status, await answer.text());
  // A link with a wrong token must not replace the right one.
  if (!tokenIsStored) withStorage((storage) => storage.setItem("token", token));
  tokenIsStored = true;
  return answer;
}

// A number that JavaScript would round, such as a 64-bit id, is kept as a string.
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (key, value, context) =>
    typeof value === "number" && context?.source.length > 15 ? context.source : value,
  );
}

export const millisecondsOf = (ns) => Number(BigInt(ns) / 1_000_000n);

// A record's "place" names it, in requests to the collector and in the page's address.
export const placeOf = (record) => `${record.queue}-${record.seq}`;
export const placeAfter = (record) => `${record.queue}-${record.seq + (record.lost ? 0 : 1)}`;
