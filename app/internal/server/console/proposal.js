// One proposal: what it changes, the evidence for it, and the decision.

import { get, poll, post, route } from "./api.js";
import { h, redrawn } from "./dom.js";
import { evaluation } from "./evaluation.js";
import { exact, revealed } from "./exact.js";
import { short } from "./format.js";
import { badge, button, card, facts, field, heading } from "./widgets.js";

export async function proposalPage(signal, id) {
  const page = h("div");
  // The fields outlive a redraw, and what has been typed in them with it.
  const signature = {
    by: h("input", { autocomplete: "name", maxlength: 128, value: localStorage.signature }),
    reason: h("textarea", { rows: 2 }),
  };
  const draw = redrawn(page, (p) => [
    heading(`Proposal for ${p.loop}`, [badge(p.status), h("code", p.id), p.note && h("span", p.note)]),
    h("div.split",
      h("div.stack", drawDiff(p.diff), p.evaluations.map(evaluation)),
      h("aside.stack", decision(p, signature, refresh), about(p))),
  ]);
  async function refresh() {
    draw(await get(route`/proposals/${id}`, signal));
  }
  await refresh();
  poll(signal, refresh);
  return page;
}

function drawDiff(diff) {
  const bindings = (verb, names) => names?.length > 0 && h("p", verb, " ", h("code", names.join(", ")));
  return card("What changes, form by form", h("div.padded.stack",
    diff.edits.map((edit) => {
      const { file, start } = edit.new ?? edit.old;
      return h("div.edit",
        h("p", h("code", revealed((edit.path ?? []).join(" > ") || "top level")), h("span.dim", `${file}:${start.line}`)),
        edit.old && h("del", exact(edit.old.text)),
        edit.new && h("ins", exact(edit.new.text)));
    }),
    bindings("Gains the use of", diff.bindings_gained),
    bindings("No longer uses", diff.bindings_lost)));
}

const standings = {
  "needs consent": "It touches a governed part, so it is not even tried without your consent.",
  "needs evaluation": "It cannot be approved before an evaluation on the holdout.",
  failed: "It has failed a gate, which nobody can waive.",
  qualified: "It has passed every gate. Approving makes it the version that new runs use.",
  stale: "The version that it would replace is no longer the active one.",
  approved: "It has been approved.",
  "rolled back": "Its approval was undone. It may be approved again.",
  declined: "It has been declined.",
};

function decision(p, { by, reason }, refresh) {
  const decide = (action, binding) => async () => {
    localStorage.signature = by.value;
    await post(route`/proposals/${p.id}/${action}`, { by: by.value, reason: reason.value, ...binding });
    await refresh();
  };
  // The server refuses an approval that would bind anything but what this page shows.
  const shown = { version: p.version, replaces: p.parent, evaluations: p.evaluations.map((report) => report.id) };
  return card("Decision", h("div.padded.stack",
    h("p", standings[p.status]),
    p.status === "needs evaluation" && h("pre.output", `halter loop eval ${p.id} --suite FILE`),
    p.status !== "approved" && p.status !== "declined" && [
      field("Your name", by),
      field("Reason", reason),
      h("div.actions",
        ["qualified", "rolled back"].includes(p.status) && button("Approve", decide("approve", shown), "primary"),
        p.status === "needs consent" && button("Consent to a trial", decide("consent"), "primary"),
        button("Decline", decide("decline"), "danger")),
    ]));
}

const about = (p) =>
  card("Details", h("div.padded.stack",
    facts({ Author: p.author, Version: h("code", short(p.version)), Replaces: h("code", short(p.parent)), Consent: p.consented_by, Declined: p.reason }),
    p.touches.map((touch) => h("p.finding", badge(touch.zone), h("span", touch.what)))));
