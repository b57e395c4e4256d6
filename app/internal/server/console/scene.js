// What a turn looked like after one of its steps.

import { callArguments, parsed } from "./calls.js";
import { h } from "./dom.js";
import { failure } from "./rows.js";
import { badge, excerpt, facts } from "./widgets.js";

/** What each port does, and the part of the scene that it fills. */
export const ports = {
  context: { does: "Measure the room that is left" },
  input: { does: "Look for messages from a person", fills: "Request" },
  compaction: { does: "Summarize the older messages" },
  prompt: { does: "Build the request", fills: "Request" },
  model: { does: "Ask the model", fills: "Reply" },
  call: { does: "Open a call", fills: "Outcome" },
  subagent: { does: "Delegate to a subagent", fills: "Outcome" },
  invoke: { does: "Have the host run it", fills: "Outcome" },
  notice: { does: "Tell the model what went wrong", fills: "Feedback" },
  exit: { does: "Claim to be done", fills: "Verdict" },
};

/** numberTurns gives each step its turn, and the index of that turn's first step. A turn begins with the preparations for its prompt. */
export function numberTurns(steps) {
  const starts = new Set();
  let preparing;
  steps.forEach(({ port }, i) => {
    if (port === "prompt") starts.add(preparing ?? i);
    preparing = ["context", "input", "compaction"].includes(port) ? (preparing ?? i) : undefined;
  });
  let [turn, first] = [0, 0];
  steps.forEach((step, i) => {
    if (starts.has(i)) [turn, first] = [turn + 1, i];
    Object.assign(step, { turn, first });
  });
}

// A request for a program carries the loop's feedback between these two sentences.
const feedbackIn = /\n\nThis is what came of your last reply:\n\n([^]*)\n\nWrite the whole program again/;

/** scene draws the steps of one turn so far, the last of which is the current one. With none, it is blank. */
export function scene(steps) {
  const parts = { Feedback: [], Request: [], Reply: [], Outcome: [], Verdict: [] };
  const output = (text) => excerpt("pre.output", text);
  let calls = [];
  for (const step of steps) {
    for (const event of step.events ?? []) {
      if (event.calls) calls = event.calls.map((call) => ({ ...call }));
      if (event.kind === "message") parts[event.from === "host" ? "Feedback" : "Request"].push(output(event.text ?? ""));
      if (event.from === "loop" && feedbackIn.test(event.text)) parts.Feedback.push(output(feedbackIn.exec(event.text)[1]));
      if (event.kind === "reply") parts.Reply.push(output(event.text || "(no text)"));
      if (event.kind === "call_ended") Object.assign(calls.find((call) => call.id === event.call) ?? {}, { status: event.status, result: event.text ?? "" });
      if (event.kind === "verdict") parts.Verdict.push(h("p", badge(event.status)), failure(event.error));
    }
    if (step.port === "prompt" && !step.events) parts.Request.push(h("p.dim", "The conversation so far."));
    if (step.error) parts[ports[step.port]?.fills ?? "Outcome"].push(failure(step.error));
  }
  parts.Outcome.unshift(...calls.map(drawCall));

  const current = ports[steps.at(-1)?.port]?.fills;
  const absent = { Feedback: "None.", Request: "Not built yet.", Reply: "None yet.", Outcome: "Nothing has run yet." };
  return Object.entries(parts).map(([name, content]) => (content.length > 0 || absent[name]) && part(name, name === current, content.length > 0 ? content : h("p.dim", absent[name])));
}

export const part = (name, isCurrent, content) => h(`div.part.${isCurrent ? "current" : ""}`, { "data-part": name }, h("h3", name), h("div", content));

function drawCall(call) {
  const execution = call.tool === "execute_candidate" && parsed(call.result?.slice(call.result.indexOf("{")));
  const text = (value) => value && excerpt("pre.output", value);
  return h("div.ran",
    h("p.finding", badge(call.status ?? "pending"), h("code", call.tool)),
    execution
      ? facts({ error: text(execution.error), output: text(execution.output), result: execution.result !== null && text(JSON.stringify(execution.result)) })
      : [callArguments(call), text(call.result)]);
}
