// The report of one evaluation: a plot of the pass rates, the gates and the totals.

import { h, svg } from "./dom.js";
import { count, dollars, modelName, percent, plural, short } from "./format.js";
import { badge, card, link, scriptedBadge, table } from "./widgets.js";

export function evaluation(report) {
  const splits = Object.entries({ Training: report.training, Holdout: report.holdout }).filter(([, tally]) => tally);
  const series = splits.flatMap(([split, tally]) => ["incumbent", "proposed"].map((side) => ({ split, side, tasks: tally.tasks, ...tally[side] })));
  const { model } = report.proposed;
  return card(["Evaluation", scriptedBadge(model), h("span.dim", `${modelName(model)} · suite ${short(report.suite)} · ${plural(report.max_turns, "turn")} a run`)],
    h("figure.padded", plot(series), h("figcaption.dim", "The share of tasks passed, with its 95% interval.")),
    table(["Gate", "Result", "Why"], report.gates.map((gate) => [gate.name, badge(gate.passed ? "pass" : "fail"), gate.detail])),
    table(["Split", "Side", ">Passed", ">False claims", ">Turns", ">Tokens", ">Cost"], series.map((s) =>
      [s.split, s.side, `${s.passed}/${s.tasks}`, count(s.false_claims), count(s.turns), count(s.tokens), dollars(s.cost_usd)])),
    h("details.history", h("summary", plural(report.cases.length, "training task")),
      table(["Task", "Outcome", "Why", "Runs"], report.cases.map((c) =>
        [c.task, badge(c.outcome), c.why, h("div.actions", link("runs", c.incumbent_run, "incumbent"), link("runs", c.proposed_run, "proposed"))]))));
}

const [width, left, right, rowHeight, splitGap] = [760, 170, 620, 28, 14];

function plot(series) {
  const x = (share) => left + share * (right - left);
  const y = (row) => (row + 0.5) * rowHeight + (row >> 1) * splitGap;
  const bottom = y(series.length - 1) + rowHeight / 2;
  const reading = (s) => `${percent(s.rate)} (${percent(s.interval.low)} to ${percent(s.interval.high)})`;
  return svg("svg.plot", { viewBox: `0 0 ${width} ${bottom + 22}`, role: "img", "aria-label": series.map((s) => `${s.split}, ${s.side}: ${reading(s)}`).join(". ") },
    [0, 0.25, 0.5, 0.75, 1].map((share) => svg("g.tick",
      svg("line", { x1: x(share), x2: x(share), y1: 0, y2: bottom }),
      svg("text", { x: x(share), y: bottom + 14 }, percent(share)))),
    series.map((s, row) => svg(`g.${s.side}`, { transform: `translate(0 ${y(row)})` },
      row % 2 === 0 && svg("text.split-name", { x: 0 }, s.split),
      svg("text", { x: 80 }, s.side),
      svg("path", { d: `M${x(s.interval.low)} -5v10m0 -5H${x(s.interval.high)}m0 -5v10` }),
      svg("circle", { cx: x(s.rate), r: 5 }),
      svg("text", { x: right + 16 }, reading(s)))));
}
