// Shows a run's story one page at a time, so that the length of a run costs the browser nothing.

import { arrange, h, keepingFocus } from "./dom.js";
import { count, plural } from "./format.js";
import { drawRow } from "./rows.js";
import { card } from "./widgets.js";

const pageSize = 100;

/** timeline returns an element, and the function that redraws it. If it follows, it stays on the last page. */
export function timeline(story, follows) {
  let page = follows ? Infinity : 0;
  let lastPage = 0;
  let unread = true;
  let scale = 0;
  let nodes = new Map();

  const list = h("ol.timeline");
  const extent = h("span.dim", { id: "extent" });
  const place = h("span.dim");
  const turnTo = (label, choose) => h("button", { type: "button", onclick: () => {
    page = choose(Math.min(page, lastPage));
    draw();
  } }, label);
  const pager = h("div.actions.pager",
    turnTo("First", () => 0), turnTo("Earlier", (at) => Math.max(at - 1, 0)), place,
    turnTo("Later", (at) => at + 1), turnTo("Last", () => Infinity));
  const onlyTrouble = h("input", { type: "checkbox", onchange: () => draw() });
  const none = h("p.padded.dim", "No call failed or waited, no hook objected and no claim was rejected.");

  function draw(more = unread) {
    unread = more;
    const rows = onlyTrouble.checked ? story.rows.filter((row) => row.troubled) : story.rows;
    lastPage = Math.max(Math.ceil(rows.length / pageSize) - 1, 0);
    const at = Math.min(page, lastPage);
    const longest = 2 ** Math.ceil(Math.log2(story.longest)); // in steps, so that few events redraw every bar
    const drawn = longest === scale ? nodes : new Map();
    scale = longest;
    nodes = new Map(rows.slice(at * pageSize, (at + 1) * pageSize).map((row) => {
      const node = (!row.stale && drawn.get(row)) || drawRow(row, scale);
      row.stale = false;
      return [row, node];
    }));
    keepingFocus(list, () => arrange(list, [...nodes.values()]));
    extent.textContent = unread ? "Reading…" : plural(story.turns, "turn");
    place.textContent = `Page ${count(at + 1)} of ${count(lastPage + 1)}`;
    pager.hidden = lastPage === 0;
    none.hidden = !onlyTrouble.checked || rows.length > 0;
  }

  draw();
  return { element: card(["Timeline", extent, h("label.option", onlyTrouble, "Only problems")], pager, list, none), draw };
}
