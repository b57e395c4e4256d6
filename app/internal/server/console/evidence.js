// Why a run's exit stands: what was required of it, and what became of each claim.

import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { badge, card } from "./widgets.js";

const claimsShown = 5;

export function evidence(run, terms, verdicts) {
  // An accepted claim has met every requirement. Otherwise only the one that it was rejected for is known.
  // A subagent's claim is not held to the check or the protected paths: its root's is.
  const last = verdicts.at(-1);
  const requirement = (kinds, ...text) => {
    const state = last && !last.error ? "met" : kinds.includes(last?.error.kind) ? "unmet" : "open";
    return h(`li.${state}`, h("span.mark", { role: "img", "aria-label": state }), h("span", text));
  };
  return card("Evidence", h("div.padded", { id: "evidence" },
    h("ul.requirements",
      requirement(["forged_evidence"], "The claim cites a recorded reply or result"),
      requirement(["open_calls", "input_pending"], "No call is open, and no message unread"),
      requirement(["hook_denied"], "No hook objects"),
      !run.parent && terms.protect && requirement(["protected_path"], "Unchanged: ", h("code", terms.protect.join(", "))),
      !run.parent && terms.check && requirement(["check_failed"], "Passes: ", h("code", terms.check))),
    !terms.check && !run.parent && h("p.dim", "This run has no check, so nothing tests the work itself."),
    verdicts.length === 0 && h("p.dim", "The loop has not claimed to be done."),
    verdicts.length > claimsShown && h("p.dim", `${plural(verdicts.length - claimsShown, "earlier claim")} in the timeline.`),
    verdicts.slice(-claimsShown).map((verdict) =>
      h("p.finding", badge(verdict.status), h("span", `Claim after turn ${count(verdict.turn)} `, verdict.error && h("code", verdict.error.kind))))));
}
