// A run's file diff, with apply, discard and undo.

import { get, post, route } from "./api.js";
import { fill, h } from "./dom.js";
import { revealed } from "./exact.js";
import { plural } from "./format.js";
import { badge, button, card, confirmed, isFinal, loading, problem } from "./widgets.js";

const linesAtOnce = 1000;

/** changes returns nothing for a run that has changed no file. */
export function changes(run, signal, refresh) {
  if (run.changes.length === 0) return null;
  const review = async (action) => {
    await post(route`/runs/${run.id}/${action}`);
    await refresh();
  };
  const discard = async () => (await confirmed("Throw these changes away? They cannot be brought back.", "Discard changes")) && review("discard");
  const staged = isFinal(run) && run.stage === "staged";
  const diff = h("div");
  if (staged || run.applied) {
    fill(diff, loading("Reading the diff…"));
    get(route`/runs/${run.id}/diff`, signal).then((read) => fill(diff, drawDiff(read.diff)), (error) => fill(diff, problem(error)));
  }
  return card(
    [
      h("span", "Changes ", badge(run.stage ?? "staged")),
      staged && button("Discard", discard, "danger"),
      staged && button("Apply", () => review("apply"), "primary"),
      run.applied && button("Undo", () => review("undo")),
    ],
    h("ul.paths", { tabindex: 0, "aria-label": plural(run.changes.length, "path") },
      run.changes.map(({ kind, path }) => h("li", badge(kind), h("code", revealed(path))))),
    diff);
}

function drawDiff(text) {
  const lines = classify(text.split("\n").slice(0, -1));
  const element = h("div.diff");
  const more = h("button.quiet.more", { type: "button", onclick: extend });
  function extend() {
    more.before(...lines.splice(0, linesAtOnce).map(({ kind, line }) => h(`pre.exact.${kind}`, revealed(line))));
    Object.assign(more, { hidden: lines.length === 0, textContent: `Show more: ${plural(lines.length, "line")} left` });
  }
  element.append(more);
  extend();
  return element;
}

// Counting a hunk's lines keeps a changed line that starts with "++ " or "-- " from passing for a header.
function classify(lines) {
  let left = 0;
  return lines.map((line) => {
    if (left > 0 && !line.startsWith("\\")) {
      const kind = { "+": "added", "-": "removed" }[line[0]] ?? "kept";
      left -= kind === "kept" ? 2 : 1;
      return { kind, line };
    }
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (hunk) left = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
    return { kind: hunk || line.startsWith("\\") ? "hunk" : "file", line };
  });
}
