// Shows text that a person is asked to vouch for, so that it cannot look like anything else.

import { h } from "./dom.js";

const unseen = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
const pieces = new RegExp(`[ -~]+|\\n|(${unseen.source})\\1*|(?:(?!${unseen.source})[^ -~])+`, "gu");

/**
 * revealed spells out control, bidirectional and invisible characters, marks the ends
 * of lines, and underlines what is not ASCII, since a letter may only resemble one.
 */
export function revealed(text) {
  return [...text.matchAll(pieces)].map(([piece, hidden]) => {
    if (/^[ -~]/.test(piece)) return piece;
    if (piece === "\n") return [h("span.line-end"), piece];
    if (hidden === "\t") return h("span.tab", piece);
    if (!hidden) return h("span.not-ascii", { title: "Not ASCII" }, piece);
    const times = piece.length / hidden.length;
    const code = hidden.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return h("span.unseen", `U+${code}${times > 1 ? ` ×${times}` : ""}`);
  });
}

/** exact is a whole text, never cut short, and laid out left to right in the order in which it is stored. */
export const exact = (text) => h("pre.exact", revealed(text));

/** exactArguments lists a call's arguments: a string as itself, and any other value as JSON. */
export function exactArguments(value) {
  const asJSON = (value) => exact(JSON.stringify(value, null, 2));
  if (value === null || typeof value !== "object" || Array.isArray(value)) return asJSON(value);
  return h("dl.arguments", Object.entries(value).map(([name, argument]) => [
    h("dt", revealed(name)),
    h("dd", typeof argument === "string" ? exact(argument) : asJSON(argument)),
  ]));
}
