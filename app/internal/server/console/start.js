// The form that starts a run, or continues the thread in the address.

import { get, post, route } from "./api.js";
import { h } from "./dom.js";
import { isScripted } from "./format.js";
import { field, form, heading } from "./widgets.js";

export async function startPage(signal, thread) {
  const [server, loops, earlier] = await Promise.all([
    get(route`/server`, signal),
    get(route`/loops`, signal),
    thread ? get(route`/threads/${thread}/runs`, signal) : [],
  ]);
  const last = earlier.at(-1);
  const input = (name, attributes) => h("input", { name, spellcheck: "false", autocomplete: "off", ...attributes });
  const option = (name, label, hint) => h("label.option", input(name, { type: "checkbox" }), label, h("small", hint));
  const choices = (id, names) => h("datalist", { id }, names.map((value) => h("option", { value })));

  // A comma parts two globs, except inside braces, as in *.{go,md}.
  async function start({ protect, max_turns, max_cost, review, unattended, ...texts }) {
    const run = await post(route`/runs`, {
      ...texts,
      thread: thread || undefined,
      scope: last?.scope,
      no_workspace: Boolean(last && !last.dir && !texts.dir),
      protect: protect?.split(/,(?![^{]*})/).map((glob) => glob.trim()).filter(Boolean),
      max_turns: max_turns && Number(max_turns),
      max_cost: max_cost && Number(max_cost),
      review: Boolean(review),
      unattended: Boolean(unattended),
    });
    location.assign(`#/runs/${run.id}`);
  }

  return h("div.narrow",
    last ? heading("Continue the thread", `After: ${last.title}`) : heading("New run", "It works on a private copy of the folder. Your files change only once its claim to be done is accepted."),
    h("section.card.padded", form(start,
      field("Task", h("textarea", { name: "task", rows: 5, required: true, autofocus: true, placeholder: "Fix the failing test" })),
      h("div.fields",
        field("Folder", input("dir", { list: "roots", value: last?.dir, placeholder: server.roots[0] })),
        field("Model", input("model", { value: last && !isScripted(last.model) && last.model, placeholder: server.model ?? "PROVIDER/NAME" })),
        field("Check", input("check"), "A command that must pass for the run to complete: go test ./..."),
        field("Protect", input("protect"), "Paths that it must leave as they are: *_test.go, Makefile")),
      h("div.fields.three",
        field("Loop", input("loop", { list: "loops", placeholder: "default" })),
        field("Limit in turns", input("max_turns", { type: "number", min: 1, placeholder: "200" })),
        field("Limit in dollars", input("max_cost", { type: "number", min: 0.01, step: "any", placeholder: "10" }))),
      option("review", "Review", "Leave the changes staged until I apply them."),
      option("unattended", "Unattended", "Deny whatever would ask."),
      h("div.actions", h("button.primary", "Start run", h("kbd", "Ctrl ↵"))),
      choices("roots", server.roots),
      choices("loops", [...loops.built_in, ...loops.registered.map((loop) => loop.id)]))));
}
