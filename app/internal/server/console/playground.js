// The playground: a real run, step by step, beside the source of its loop.

import { get, getBulk, poll, post, route } from "./api.js";
import { h } from "./dom.js";
import { baseName, isScripted, modelName } from "./format.js";
import { gateList } from "./gates.js";
import { sourcePanel } from "./source.js";
import { stepper } from "./stepper.js";
import { empty, field, form, heading, isFinal, link, loading, runBadge, scriptedBadge } from "./widgets.js";

const stepsAtOnce = 10_000;

export async function playgroundPage(signal, id) {
  const examples = await get(route`/examples`, signal);
  id ||= await startExample(examples[0], signal);
  const [run, terms, history, program] = await Promise.all([
    get(route`/runs/${id}?wait=2s`, signal),
    get(route`/runs/${id}/terms`, signal),
    get(route`/runs/${id}/history?limit=1`, signal),
    get(route`/runs/${id}/sources`, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error))),
  ]);
  const { steps, difference } = await readSteps(id, signal);
  const task = history.events.find((event) => event.from === "task")?.text ?? run.title;
  const example = examples.find(({ id }) => isScripted(run.model) && baseName(run.model) === `example-${id}.jsonl`);

  const source = program && sourcePanel(program);
  const walk = stepper(signal, run, task, steps, (step) => source?.point(step));
  walk.go(0);
  return [
    heading("Playground",
      [runBadge(run), scriptedBadge(run.model), h("span", example?.request.loop === run.loop ? example.about : `${baseName(run.loop)} on ${modelName(run.model)}, replayed from the run's journal.`)],
      h("a.button", { href: `#/runs/${run.id}` }, "Open the run")),
    h("div.stack",
      !isFinal(run) && unfinished(run, signal),
      difference && h("p.problem", `Replaying departs from the record: ${difference.reason}`),
      walk.controls,
      h("div.halves", walk.scene, h("section.card",
        source
          ? again(source, program.entry, run, terms, task, example?.request.model ?? run.model)
          : empty(`The loop ${run.loop} is written in Go`, "It has steps, but no source to show. ", link("playground", "", "The example"), " has one in Zio.")))),
  ];
}

// With one key for each release, opening the playground again shows the same run and starts no other.
async function startExample(example, signal) {
  const { version } = await get(route`/server`, signal);
  const run = await post(route`/runs?wait=30s`, example.request, { "Idempotency-Key": `playground ${example.id} ${version}` });
  return run.id;
}

async function readSteps(id, signal) {
  let steps = [];
  for (;;) {
    const page = await getBulk(route`/runs/${id}/steps?offset=${steps.length}&limit=${stepsAtOnce}`, signal);
    steps = steps.concat(page.steps);
    if (page.steps.length < stepsAtOnce) return { steps, difference: page.difference };
  }
}

// unfinished offers the gates of a run that goes on, and shows the page afresh once it has ended, unless that would lose edits.
function unfinished(run, signal) {
  const gates = gateList(() => run.parent ?? run.id, refresh);
  async function refresh() {
    const latest = await get(route`/runs/${run.id}`, signal);
    gates.update(latest.gates);
    if (isFinal(latest) && !document.querySelector(".tabs .edited")) dispatchEvent(new HashChangeEvent("hashchange"));
  }
  poll(signal, refresh);
  return [loading("This run has not ended. These are its steps so far; the rest appear when it has."), gates.element];
}

// again wraps the source panel in the form that runs it. The new run never applies its changes by itself.
function again(source, entry, run, terms, task, model) {
  async function start(fields) {
    const workspace = run.dir ? { dir: run.dir, ...terms, review: true } : { no_workspace: true };
    const next = await post(route`/runs`, { ...fields, ...workspace, scope: run.scope, loop: entry, loop_sources: source.edited });
    location.assign(`#/playground/${next.id}`);
  }
  return form(start,
    source.element,
    h("footer.again",
      field("Task", h("textarea", { name: "task", rows: 1, required: true }, task)),
      field("Model", h("input", { name: "model", value: model, spellcheck: "false" })),
      h("button.primary", "Run again")));
}
