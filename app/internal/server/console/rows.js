// Draws one row of a timeline.

import { callArguments, gist } from "./calls.js";
import { h } from "./dom.js";
import { revealed } from "./exact.js";
import { clock, count, dollars, duration, modelName, moment, tokens } from "./format.js";
import { badge, excerpt, toneOf } from "./widgets.js";

const speakers = { task: "Task", person: "Steering", host: "Halter told the model", loop: "The loop asked" };
const verdicts = { accepted: "Claim accepted", checked: "Claim accepted: the check passed", rejected: "Claim rejected" };

export function drawRow(row) {
  const line = (tone, title, ...content) =>
    h(`li.row.${tone}`, h("div.line", h("strong", title), row.at && h("time.dim", { title: moment(row.at) }, clock(row.at))), content);
  switch (row.kind) {
    case "turn":
      return h(`li.row.turn.${row.took === undefined && !row.lost ? "busy" : ""}`,
        h("div.line",
          h("strong", { title: modelName(row.model) }, `Turn ${count(row.number)}`),
          row.lost && badge("no reply"),
          row.usage && h("span.dim", tokens(row.usage), row.usage.cost_usd ? ` · ${dollars(row.usage.cost_usd)}` : ""),
          timing(row.took)),
        row.text && excerpt("p.said", row.text),
        row.calls.map(drawCall));
    case "calls":
      return h("li.row", row.calls.map(drawCall));
    case "message":
      return line("told", speakers[row.from], excerpt(row.from === "task" || row.from === "person" ? "p.said" : "pre.output", row.text ?? ""));
    case "verdict":
      return line(toneOf(row.status), verdicts[row.status], failure(row.error));
    case "ended":
      return line(toneOf(row.status), `Run ${row.status}`, failure(row.error));
    case "findings":
      return h("li.row", drawFindings(row));
    case "gate":
      return line("warn", "Waiting", h("p.said", row.gate.reason));
    case "compacted":
      return line("", "Summarized the conversation so far", excerpt("pre.output", row.text ?? ""));
    case "reviewed":
      return line(toneOf(row.status), `Changes ${row.status}`);
    case "paused":
      return line("", "Paused");
    default:
      return h("li.row", h("p.said.dim", row.text ?? row.kind));
  }
}

/** failure shows an error of a run or the rejection of a claim, if there is one. */
export const failure = (error) => error && h("div.failure", h("code", error.kind), excerpt("pre.output", error.message));

// The bar is as long as --took is of the timeline's --longest.
function timing(took) {
  if (took === undefined) return null;
  const element = h("span.timing", duration(took));
  element.style.setProperty("--took", took);
  return element;
}

// A call's details are built only when it is opened.
function drawCall(call) {
  const ontoggle = () => {
    call.open = details.open;
    if (!call.open || details.children.length > 1) return;
    details.append(h("div.details",
      callArguments(call),
      call.why && h("p.dim", call.why),
      call.result !== undefined && excerpt("pre.output", call.result || "(no output)")));
  };
  const details = h("details.call", { open: Boolean(call.open), ontoggle },
    h("summary", { "data-key": call.id }, h("code.tool", call.tool), h("code.gist", revealed(gist(call))), badge(call.status), timing(call.took)));
  return [details, call.findings.map(drawFindings)];
}

const drawFindings = (event) =>
  event.findings.map((finding) => h("p.finding",
    badge(finding.broken ? "broken" : finding.action),
    h("span", "Hook ", h("code", finding.hook), ` at ${event.status}`,
      finding.reason && `: ${finding.reason}`,
      finding.redactions && `; ${finding.redactions} redacted`,
      finding.context && `; added: ${finding.context}`)));
