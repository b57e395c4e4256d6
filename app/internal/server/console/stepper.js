// Walks through a run's steps. Position 0 is before the first, and the last position is after the last.

import { fill, h, keepingFocus } from "./dom.js";
import { count } from "./format.js";
import { failure } from "./rows.js";
import { numberTurns, part, ports, scene } from "./scene.js";
import { excerpt, onKeys, runBadge } from "./widgets.js";

const railLength = 13;

/** stepper returns its controls, its scene and go(position). It tells onStep the current step, if there is one. */
export function stepper(signal, run, task, steps, onStep) {
  numberTurns(steps);
  const end = steps.length + 1;
  let position = 0;

  const moves = { Home: () => go(0), ArrowLeft: () => go(position - 1), ArrowRight: () => go(position + 1), End: () => go(end) };
  const control = (label, key, kind = "") => h(`button.${kind}`, { type: "button", "aria-keyshortcuts": key, onclick: moves[key] }, label);
  const [restart, back, next, finish] = [control("Restart", "Home"), control("← Back", "ArrowLeft"), control("Next →", "ArrowRight", "primary"), control("Run to the end", "End")];
  const slider = h("input", { type: "range", min: 0, max: end, "aria-label": "Step", oninput: () => go(slider.valueAsNumber) });
  const rail = h("ol.rail");
  const title = h("header", { "aria-live": "polite", id: "step" });
  const parts = h("div.parts");
  onKeys(signal, moves);

  function go(to) {
    slider.value = position = Math.max(0, Math.min(to, end));
    slider.style.setProperty("--passed", `${(100 * position) / end}%`);
    restart.ariaDisabled = back.ariaDisabled = position === 0;
    next.ariaDisabled = finish.ariaDisabled = position === end;
    const first = Math.max(0, Math.min(position - (railLength >> 1), end + 1 - railLength));
    keepingFocus(rail, () => fill(rail, Array.from({ length: Math.min(railLength, end + 1) }, (_, i) => stop(first + i))));

    const step = steps[position - 1];
    if (step) {
      fill(title, h("h2", step.turn > 0 && `Turn ${count(step.turn)}: `, ports[step.port]?.does ?? step.port), h("span.dim", `Step ${count(step.number)} of ${count(steps.length)}`));
      fill(parts, scene(steps.slice(step.first, position)));
    } else {
      fill(title, position === 0 ? [h("h2", "The loop is given its task"), h("span.dim", "Step with ← and →")] : [h("h2", "Where the run stands"), runBadge(run)]);
      fill(parts, part("Task", position === 0, excerpt("p.said", task)), position === 0 ? scene([]) : ending(run));
    }
    onStep(step);
  }

  function stop(at) {
    const step = steps[at - 1];
    const failed = step?.error || step?.events?.some((event) => event.error || (event.kind === "call_ended" && event.status !== "completed"));
    const begins = step?.turn > 0 && step.first === at - 1;
    return h(`li.${at <= position ? "passed" : ""}.${failed ? "bad" : ""}`,
      h("small", begins && `Turn ${count(step.turn)}`),
      h("button", { type: "button", "data-key": at, "aria-current": at === position && "step", onclick: () => go(at) }, step?.port ?? (at === 0 ? "task" : "end")));
  }

  return {
    controls: h("section.card.padded.stepper", h("div.actions", restart, back, next, finish, slider), rail),
    scene: h("section.card", title, parts),
    go,
  };
}

const ending = (run) => [
  run.error && part("Error", true, failure(run.error)),
  run.answer && part("Answer", true, excerpt("p.said", run.answer)),
  run.result && part("Result", false, excerpt("pre.output", JSON.stringify(run.result, null, 2))),
];
