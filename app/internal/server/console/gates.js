// The cards on which a person answers gates.

import { post, route } from "./api.js";
import { fill, h } from "./dom.js";
import { exactArguments, revealed } from "./exact.js";
import { moment } from "./format.js";
import { badge, button, form, link } from "./widgets.js";

/**
 * gateList returns an element, and a function that gives it the pending gates. While a person is
 * at the list no card moves, so a second click cannot land on a call that they have not read.
 */
export function gateList(rootOf, onAnswer) {
  const element = h("div.gates");
  const cards = new Map();
  function update(gates) {
    const pending = new Set(gates.map((gate) => gate.id));
    for (const [id, card] of cards) {
      if (pending.has(id)) continue;
      card.settle("no longer waiting");
      if (element.matches(":hover, :focus-within")) continue;
      card.element.remove();
      cards.delete(id);
    }
    for (const gate of gates.filter(({ id }) => !cards.has(id))) {
      cards.set(gate.id, gateCard(gate, rootOf(gate), onAnswer));
      element.append(cards.get(gate.id).element);
    }
  }
  return { element, update };
}

function gateCard(gate, root, onAnswer) {
  const outcome = h("span", { role: "status", tabindex: -1 });
  const controls = h("fieldset");
  function settle(status) {
    if (controls.disabled) return;
    if (controls.contains(document.activeElement)) outcome.focus({ preventScroll: true });
    controls.disabled = true;
    element.classList.add("settled");
    fill(outcome, badge(status));
  }
  async function answer(status, path, body) {
    await post(path, body);
    settle(status);
    fill(outcome, badge(status)); // a refresh may have settled it first
    await onAnswer();
  }
  const resume = (limits) => answer("resumed", route`/runs/${root}/resume`, limits);
  const { title, content } = {
    approval: () => ({
      title: ["Call ", h("code", revealed(gate.tool))],
      content: approval((body) => answer("approved", route`/gates/${gate.id}/approve`, body), (body) => answer("denied", route`/gates/${gate.id}/deny`, body)),
    }),
    budget: () => ({ title: "Out of budget", content: budget(resume) }),
    time: () => ({ title: `Paused until ${moment(gate.until)}`, content: button("Try now", () => resume({})) }),
  }[gate.kind]();

  const element = h("section.card.gate",
    h("header", h("h2", title), outcome, h("div.actions",
      gate.run !== root && link("runs", gate.run, "a subagent"),
      gate.title && link("runs", root, gate.title))),
    h("div.padded",
      h("p.reason", revealed(gate.reason)),
      gate.dir && h("p.dim", "In ", h("code", revealed(gate.dir))),
      gate.tool && exactArguments(gate.arguments ?? {})),
    h("footer", fill(controls, content)));
  return { element, settle };
}

// Enter in the field denies: no stray key approves.
const approval = (approve, deny) =>
  form(deny, h("div.actions",
    button("Approve once", () => approve({}), "primary"),
    h("input", { name: "reason", "aria-label": "Reason for denying", placeholder: "Or tell the model why not", autocomplete: "off" }),
    h("button.danger", "Deny")));

const budget = (resume) =>
  form((limits) => resume(Object.fromEntries(Object.entries(limits).map(([name, value]) => [name, Number(value)]))),
    h("div.actions",
      h("input", { name: "max_cost", type: "number", min: 0.01, step: "any", "aria-label": "New limit in dollars", placeholder: "New limit in dollars" }),
      h("input", { name: "max_tokens", type: "number", min: 1, "aria-label": "New limit in tokens", placeholder: "New limit in tokens" }),
      h("button.primary", "Resume")));
