// Builds the document. Every string reaches it through inert(), as a text node. The page's
// Content-Security-Policy makes it an error to turn a string into HTML.

export const byId = (id) => document.getElementById(id);

// Replaces each character that is invisible, or that would reorder the text around it, with an
// escape such as \x1b.
export function inert(text) {
  return text.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

// Each child is a node or a string. Empty children, such as `false`, are left out.
export function fill(parent, ...children) {
  const nodes = children.filter(Boolean);
  parent.replaceChildren(...nodes.map((each) => (typeof each === "string" ? inert(each) : each)));
  return parent;
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  return fill(made, ...children);
}

export function button(className, title, onClick, ...children) {
  const made = element("button", className, ...children);
  made.title = inert(title);
  made.addEventListener("click", onClick);
  return made;
}

// Changes nothing if the text is the same, since a screen reader reads each change aloud.
export function setText(target, text) {
  if (target.textContent !== inert(text)) fill(target, text);
}
