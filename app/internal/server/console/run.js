// One run: its timeline, its changes, and the controls for it.

import { get, poll, post, route } from "./api.js";
import { changes } from "./changes.js";
import { h, redrawn } from "./dom.js";
import { follow } from "./events.js";
import { evidence } from "./evidence.js";
import { count, dollars, duration, modelName, moment, plural, tokens } from "./format.js";
import { gateList } from "./gates.js";
import { failure } from "./rows.js";
import { Story } from "./story.js";
import { timeline } from "./timeline.js";
import { button, card, confirmed, excerpt, facts, form, heading, isFinal, link, runBadge, scriptedBadge } from "./widgets.js";

export async function runPage(signal, id) {
  const load = () => Promise.all([get(route`/runs/${id}`, signal), get(route`/runs/${id}/children`, signal)]);
  let [[run, children], terms] = await Promise.all([load(), get(route`/runs/${id}/terms`, signal)]);

  const story = new Story();
  const rows = timeline(story, !isFinal(run));
  const gates = gateList(() => id, refresh);
  const steering = steeringForm(id);
  const [top, figures, outcome, files, side] = [h("div"), h("dl.figures"), h("div"), h("div"), h("aside.stack")];
  const drawTop = redrawn(top, () => runHeading(run, refresh));
  const drawFigures = redrawn(figures, (entries) => Object.entries(entries).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
  const drawOutcome = redrawn(outcome, () => runOutcome(run));
  const drawFiles = redrawn(files, () => changes(run, signal, refresh));
  const drawSide = redrawn(side, () => [evidence(run, terms, story.verdicts), subagents(children), about(run)]);

  function draw() {
    drawTop(run.status, run.interrupted);
    drawFigures({
      "Model calls": count(run.usage.model_calls),
      "Tool calls": count(run.usage.tool_calls),
      Tokens: tokens(run.usage),
      Cost: dollars(run.usage.cost_usd),
      Elapsed: duration(isFinal(run) ? story.elapsed : Math.max(Date.now() - Date.parse(run.created_at), 0)),
      "In the model / in tools": `${duration(story.modelTime)} / ${duration(story.toolTime)}`,
    });
    drawOutcome(run.status);
    drawFiles(run.status, run.stage, run.changes);
    drawSide(story.verdicts.length, children, run.isolation);
    gates.update(run.gates);
    steering.hidden = isFinal(run) || Boolean(run.parent);
  }
  async function refresh() {
    [run, children] = await load();
    draw();
  }

  let frame;
  follow(id, signal, () => run.status === "running" || run.status === "queued", (events, more) => {
    for (const event of events) story.add(event);
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      rows.draw(more);
      draw();
    });
  });
  draw();
  poll(signal, refresh);
  return [top, figures, h("div.split", h("div.stack", gates.element, outcome, files, rows.element, steering), side)];
}

function runHeading(run, refresh) {
  const control = async (action) => {
    await post(route`/runs/${run.id}/${action}`);
    await refresh();
  };
  const cancel = async () => (await confirmed("Stop this run, with its commands and subagents? Its changes stay staged.", "Cancel run")) && control("cancel");
  const isRoot = !run.parent;
  const stalled = run.interrupted || (run.status === "waiting" && run.gates.length === 0);
  return heading(
    run.title,
    [runBadge(run), scriptedBadge(run.model), h("code", run.id), run.parent && link("runs", run.parent, "Its parent")],
    h("a.button", { href: `#/playground/${run.id}` }, "Step through"),
    isRoot && isFinal(run) && h("a.button", { href: `#/new/${encodeURIComponent(run.thread)}` }, "Continue thread"),
    isRoot && stalled && button("Resume", () => control("resume"), "primary"),
    isRoot && !isFinal(run) && button("Cancel", cancel, "danger"));
}

function runOutcome(run) {
  if (!run.answer && !run.error && !run.result) return null;
  return card(run.error ? "Why it stopped" : "Answer", h("div.padded", { id: "answer" },
    failure(run.error),
    run.answer && excerpt("p.said", run.answer),
    run.result && h("details", h("summary", "Result"), excerpt("pre.output", JSON.stringify(run.result, null, 2)))));
}

function steeringForm(id) {
  const text = h("input", { name: "text", required: true, autocomplete: "off", "aria-label": "Steering", placeholder: "Steer it: the model reads this before its next call" });
  const sent = h("span.dim", { role: "status" });
  async function steer(body) {
    await post(route`/runs/${id}/steer`, body);
    [text.value, sent.textContent] = ["", "Sent"];
  }
  text.addEventListener("input", () => (sent.textContent = ""));
  return h("section.card.padded.steering", form(steer, h("div.actions", text, sent, h("button", "Send"))));
}

const subagents = (children) =>
  children.length > 0 && card("Subagents", h("ul.children", children.map((child) => h("li",
    link("runs", child.id, child.title),
    h("div.actions", runBadge(child), h("small", `${plural(child.usage.model_calls, "turn")} · cost ${dollars(child.usage.cost_usd)}`))))));

const about = (run) =>
  card("Details", h("div.padded", facts({
    Started: moment(run.created_at),
    Model: modelName(run.model),
    Loop: run.loop,
    Folder: run.dir,
    Isolation: run.isolation,
    Scope: run.scope,
    Thread: run.thread,
  })));
