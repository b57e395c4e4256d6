// The registered loops, with their proposals and history.

import { get, poll, route } from "./api.js";
import { h, redrawn } from "./dom.js";
import { moment, percent, short } from "./format.js";
import { badge, card, empty, heading, link, table } from "./widgets.js";

export async function proposalsPage(signal) {
  const list = h("div.stack");
  const draw = redrawn(list, (loops) => loops.length > 0 ? loops.map(drawLoop) : h("section.card",
    empty("No loop is registered", h("code", "halter loop init FILE"), " registers one, and ", h("code", "halter loop evolve"), " has a model propose a better version.")));
  const refresh = async () => draw((await get(route`/loops`, signal)).registered);
  await refresh();
  poll(signal, refresh);
  return [heading("Proposals", "A loop changes only when its proposal has passed every gate and a person has approved it."), list];
}

const drawLoop = (loop) =>
  card([loop.id, h("span.dim", "active version ", h("code", short(loop.active)))],
    loop.proposals.length === 0
      ? empty("No proposals", h("code", `halter loop propose ${loop.id} FILE`), " offers one.")
      : table(["Proposal", "Status", "Zone", "Author", ">Holdout"], loop.proposals.toReversed().map(cells)),
    h("details.history", h("summary", "History"),
      table(["When", "What", "Who", "Version", "Note"], loop.history.toReversed().map((entry) =>
        [moment(entry.at), entry.action, entry.by, h("code", short(entry.version ?? "")), entry.note]))));

function cells(proposal) {
  const holdout = proposal.evaluations.findLast((report) => report.holdout)?.holdout;
  return [
    h("div.task", link("proposals", proposal.id, proposal.note ?? proposal.touches[0].what), h("small", proposal.id)),
    badge(proposal.status),
    proposal.zone,
    h("span.dim", proposal.author),
    holdout ? `${percent(holdout.incumbent.rate)} → ${percent(holdout.proposed.rate)}` : h("span.dim", "not queried"),
  ];
}
