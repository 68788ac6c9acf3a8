// Shows logged text. Terminal codes for colour become colour, and CRLF becomes a line end. All
// other control characters stay visible, as escapes.

import { element } from "./dom.js";

const CODE = /\x1b\[([\d;:]*)m|\x1b\[\d?K|\x1b\]8;[^\x07\x1b]*(?:\x07|\x1b\\)/g;
// A terminal code cannot set the background, or give the text the background's colour. So logged
// text cannot make itself invisible.
const COLOURS = [null, "red", "green", "amber", "blue", "violet", "cyan"];

export const hasCodes = (text) => /[\x1b\r]/.test(text);
export const withoutCodes = (text) => text.replace(CODE, "");
export const withoutLineEnd = (text) => text.replace(/\r?\n$/, "");

function applyCodes(style, parameters) {
  const codes = parameters.split(";").map((each) => Number.parseInt(each || "0"));
  for (let i = 0; i < codes.length; i++) {
    const code = codes[i];
    if (code === 0 || code === 1 || code === 22) style.bold = code === 1;
    if (code === 0) style.colour = null;
    if ((code >= 30 && code <= 39) || (code >= 90 && code <= 97)) style.colour = COLOURS[code % 10];
    if (code === 38 || code === 48) i += codes[i + 1] === 5 ? 2 : 4; // these have arguments
  }
}

function marked(text, sought) {
  if (!sought) return [text];
  return text.split(sought).map((part, i) => (i % 2 ? element("mark", "", part) : part));
}

// Returns an element with at most `limit` characters of the text. `sought` is a regular expression
// with one group, whose matches are marked.
export function loggedText(text, { limit = Infinity, sought } = {}) {
  const shown = element("span", "text");
  const style = { bold: false, colour: null };
  // split() gives pieces of text, and between them the parameters of each code.
  const pieces = text.replaceAll("\r\n", "\n").split(CODE);
  for (let i = 0; i < pieces.length && limit > 0; i += 2) {
    const piece = pieces[i].slice(0, limit);
    const classes = [style.bold && "bold", style.colour].filter(Boolean).join(" ");
    const span = element("span", classes, ...marked(piece, sought));
    shown.append(...(classes ? [span] : span.childNodes));
    limit -= piece.length;
    if (pieces[i + 1] !== undefined) applyCodes(style, pieces[i + 1]);
  }
  return shown;
}
