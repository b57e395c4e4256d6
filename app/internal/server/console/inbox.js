// The one inbox, for the gates of every run and subagent.

import { get, poll, route } from "./api.js";
import { h } from "./dom.js";
import { gateList } from "./gates.js";
import { empty, heading } from "./widgets.js";

export async function inboxPage(signal) {
  const gates = gateList((gate) => gate.root, refresh);
  const nothing = h("section.card", empty("Nothing is waiting", "A call that needs your approval appears here, and so does a run that is out of budget."));
  async function refresh() {
    const pending = await get(route`/gates`, signal);
    gates.update(pending);
    nothing.hidden = pending.length > 0;
  }
  await refresh();
  poll(signal, refresh);
  return h("div.narrow", heading("Inbox", "An approval is for the one call shown, with exactly these arguments, and works once."), gates.element, nothing);
}
