// Shows a run's story one page at a time, so that the length of a run costs the browser nothing.

import { arrange, h, keepingFocus } from "./dom.js";
import { count, plural } from "./format.js";
import { drawRow } from "./rows.js";
import { card } from "./widgets.js";

const pageSize = 50;

/** timeline returns an element, and the function that redraws it. If it follows, it shows the latest rows. */
export function timeline(story, follows) {
  let wanted = follows ? Infinity : 0; // the first row to show
  let first = 0;
  let unread = true;
  let nodes = new Map();

  const list = h("ol.timeline");
  const extent = h("span.dim", { id: "extent" });
  const place = h("span.dim");
  const turnTo = (label, choose) => h("button", { type: "button", onclick: () => {
    wanted = choose();
    draw();
  } }, label);
  const pager = h("div.actions.pager",
    turnTo("First", () => 0), turnTo("Earlier", () => Math.max(first - pageSize, 0)), place,
    turnTo("Later", () => first + pageSize), turnTo("Last", () => Infinity));
  const onlyTrouble = h("input", { type: "checkbox", onchange: () => draw() });
  const none = h("p.padded.dim", "No call failed or waited, no hook objected and no claim was rejected.");

  function draw(more = unread) {
    unread = more;
    const rows = onlyTrouble.checked ? story.rows.filter((row) => row.troubled) : story.rows;
    const atBottom = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
    first = Math.min(wanted, Math.max(rows.length - pageSize, 0));
    nodes = new Map(rows.slice(first, first + pageSize).map((row) => {
      const node = (!row.stale && nodes.get(row)) || drawRow(row);
      row.stale = false;
      return [row, node];
    }));
    keepingFocus(list, () => arrange(list, [...nodes.values()]));
    list.style.setProperty("--longest", story.longest);
    extent.textContent = unread ? "Reading…" : plural(story.turns, "turn");
    place.textContent = `Rows ${count(first + 1)} to ${count(first + nodes.size)} of ${count(rows.length)}`;
    pager.hidden = rows.length <= pageSize;
    none.hidden = !onlyTrouble.checked || rows.length > 0;
    if (atBottom && wanted === Infinity) scrollTo(0, document.documentElement.scrollHeight);
  }

  draw();
  return { element: card(["Timeline", extent, h("label.option", onlyTrouble, "Only problems")], pager, list, none), draw };
}
