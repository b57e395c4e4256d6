// The list of runs.

import { get, poll, route } from "./api.js";
import { h, redrawn } from "./dom.js";
import { ago, baseName, count, dollars, modelName, moment } from "./format.js";
import { badge, empty, heading, isFinal, link, onKeys, runBadge, table } from "./widgets.js";

const pageSize = 50;

export async function runsPage(signal) {
  const list = h("section.card");
  const starts = [""]; // for each page so far, the run that it comes after
  const turnTo = (label, turn) => h("button", { type: "button", onclick: () => refresh(turn()) }, label);
  const draw = redrawn(list, (runs, page) => {
    if (runs.length === 0 && page === 1) {
      return empty("No runs yet", h("a", { href: "#/new" }, "Start one"), ", or try the ", h("a", { href: "#/playground" }, "playground"), ", which needs no model.");
    }
    return [
      table(["Task", "Status", "Model", "Loop", ">Turns", ">Cost", ">Started"], runs.slice(0, pageSize).map(cells)),
      h("footer.actions",
        page > 1 && turnTo("Newer", () => starts.pop()),
        runs.length > pageSize && turnTo("Older", () => starts.push(runs[pageSize - 1].id))),
    ];
  });
  async function refresh() {
    const before = starts.at(-1);
    const runs = await get(route`/runs?limit=${pageSize + 1}&before=${before}`, signal);
    if (before === starts.at(-1)) draw(runs.map((run) => ({ ...run, age: ago(run.created_at) })), starts.length);
  }
  await refresh();
  poll(signal, refresh);
  onKeys(signal, { n: () => location.assign("#/new") });
  return [
    heading("Runs", "Newest first, and live.", h("a.button.primary", { href: "#/new", "aria-keyshortcuts": "n" }, "New run", h("kbd", "N"))),
    list,
  ];
}

const cells = (run) => [
  h("div.task", link("runs", run.id, run.title), h("small", [run.id, run.dir && baseName(run.dir)].filter(Boolean).join(" · "))),
  h("div.actions", runBadge(run), isFinal(run) && run.stage === "staged" && run.changes.length > 0 && badge("staged")),
  h("span.dim", modelName(run.model)),
  h("span.dim", baseName(run.loop)),
  count(run.usage.model_calls),
  dollars(run.usage.cost_usd),
  h("time.dim", { title: moment(run.created_at) }, run.age),
];
