// The playground's source panel: a program's files, to read or to edit.

import { fill, h, keepingFocus } from "./dom.js";
import { indexAt, listing } from "./zio.js";

/** sourcePanel returns an element, point(step), and the sources as they have been edited. */
export function sourcePanel(program) {
  // The interpreter counts columns after a byte-order mark.
  const recorded = Object.fromEntries(Object.entries(program.sources).map(([file, text]) => [file, text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")]));
  const edited = { ...recorded };
  const files = [program.entry, ...Object.keys(recorded).filter((file) => file !== program.entry)];
  let shown = program.entry;
  let cause = {};
  let editing = false;

  const tabs = h("div.tabs", { role: "group", "aria-label": "Files" });
  const lines = h("div.lines");
  // The editor's own text is transparent, and lies exactly over the listing.
  const editor = h("textarea", { spellcheck: "false", wrap: "off", "aria-label": "The source for the next run", oninput: () => {
    edited[shown] = editor.value;
    draw();
  } });
  const code = h("div.source", { tabindex: 0, role: "group", "aria-label": "Source" }, h("div.sheet", lines, editor));
  const toggle = h("button", { type: "button", onclick: () => {
    editing = !editing;
    draw();
    if (editing) editor.focus({ preventScroll: true });
  } });

  const drawTabs = () => keepingFocus(tabs, () => fill(tabs, files.map((file) =>
    h(`button.${edited[file] === recorded[file] ? "" : "edited"}`, { type: "button", "aria-pressed": String(file === shown), onclick: () => {
      shown = file;
      draw();
    } }, file))));

  function draw() {
    drawTabs();
    toggle.textContent = editing ? "Show what ran" : "Edit";
    editor.hidden = !editing;
    lines.ariaHidden = editing;
    if (editor.value !== edited[shown]) editor.value = edited[shown];
    fill(lines, editing ? listing(edited[shown]) : listing(recorded[shown], cause.file === shown && cause.index));
    const mark = code.querySelector("mark");
    if (mark && (mark.offsetTop < code.scrollTop || mark.offsetTop > code.scrollTop + code.clientHeight - 60)) code.scrollTop = mark.offsetTop - code.clientHeight / 2;
  }

  // The start and the claim are the call of agent-entry and its value.
  function causeOf(step) {
    const [, file, line, column] = (step && step.port !== "exit" && /^(.*):(\d+):(\d+)$/.exec(step.source)) || [];
    if (Object.hasOwn(recorded, file)) return { file, index: indexAt(recorded[file], Number(line), Number(column)) };
    return { file: program.entry, index: recorded[program.entry].search(/\(defn\s+agent-entry\s/) };
  }

  function point(step) {
    cause = causeOf(step);
    if (!editing) shown = cause.file;
    draw();
  }

  return { element: h("div", h("header", tabs, toggle), code), point, edited };
}
