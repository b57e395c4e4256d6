// Shows Zio source in colour, with one form marked.

import { h } from "./dom.js";

const token = new RegExp([
  /(?<comment>;.*)/,
  /(?<string>#?"(?:[^"\\]|\\[^])*"?|\\[^]\w*)/,
  /(?<open>[([{])/,
  /(?<close>[)\]}])/,
  /(?<keyword>:[^\s,;"()[\]{}]+)/,
  /(?<word>[^\s,;"()[\]{}]+)/,
  /[\s,]+/,
].map((part) => part.source).join("|"), "gu");

const syntax = /^(def|defn-?|defmacro|fn|let\*?|loop|recur|if|if-let|if-not|when|when-let|when-not|cond|case|do|try|catch|throw|and|or|require|load)$/;

function colour({ groups, 0: text }) {
  if (!groups.word) return Object.keys(groups).find((kind) => groups[kind]);
  if (text.startsWith("harness-")) return "binding";
  if (/^(-?\d.*|nil|true|false)$/.test(text)) return "keyword";
  return syntax.test(text) ? "syntax" : undefined;
}

/** indexAt is where a line and a column, which count characters from 1, lie in a text. */
export function indexAt(text, line, column) {
  const lines = text.split("\n", line);
  const before = [...lines.pop()].slice(0, column - 1).join("");
  return [...lines, before].join("\n").length;
}

/** listing marks the form that starts at the index, if there is one. */
export function listing(text, index) {
  const lines = [h("div.source-line")];
  let marking = false;
  let depth = 0;
  for (const match of text.matchAll(token)) {
    marking ||= match.index === index;
    const kind = colour(match);
    match[0].split("\n").forEach((piece, i) => {
      if (i > 0) lines.push(h("div.source-line"));
      if (!piece) return;
      const line = lines.at(-1);
      if (marking && line.lastChild?.localName !== "mark") line.append(h("mark"));
      (marking ? line.lastChild : line).append(kind ? h(`span.${kind}`, piece) : piece);
    });
    if (marking) depth += { open: 1, close: -1 }[kind] ?? 0;
    marking &&= depth > 0;
  }
  return lines;
}
