// Talks to the collector, as docs/protocol.md describes.

// Remove the access token from the page's address at once, so that the address is safe to share.
// The token is kept in local storage, where other tabs can use it. Local storage is private to this
// port, whereas the browser would send a cookie to every port of the host.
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

// The collector has answered a request with an HTTP error status.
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
  // Store the token only now that the collector has accepted it. Otherwise a link with a wrong
  // token would replace the stored, correct token.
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

// A record's "place" is its queue's id and its sequence number. It identifies the record in
// requests to the collector and in the page's address.
export const placeOf = (record) => `${record.queue}-${record.seq}`;
export const placeAfter = (record) => `${record.queue}-${record.seq + (record.lost ? 0 : 1)}`;
