// The small parts that pages share.

import { fill, h } from "./dom.js";
import { count, isScripted } from "./format.js";

const tones = {
  good: ["completed", "accepted", "checked", "applied", "approved", "qualified", "pass", "won", "added"],
  bad: ["failed", "rejected", "deny", "denied", "broken", "fail", "lost", "deleted", "protected"],
  warn: ["waiting", "interrupted", "refused", "unknown", "staged", "ask", "needs consent", "governed", "modified"],
  busy: ["running"],
};

/** toneOf is the class that colours a status. */
export const toneOf = (status) => Object.keys(tones).find((tone) => tones[tone].includes(status)) ?? "";

export const badge = (status) => h(`span.badge.${toneOf(status)}`, status);

export const runBadge = (run) => badge(run.interrupted ? "interrupted" : run.status);

export const scriptedBadge = (model) =>
  isScripted(model) && h("span.badge.scripted", { title: "The model's replies come from a script." }, "scripted");

export const isFinal = (run) => ["completed", "failed", "cancelled"].includes(run.status);

export const link = (page, id, ...content) => h("a", { href: `#/${page}/${encodeURIComponent(id)}` }, content);

/** heading opens a page. */
export const heading = (title, below, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("div.below", below)), h("div.actions", actions));

/** card is a titled section. The title may be a list, to put controls beside it. */
export function card(title, ...content) {
  const [name, ...controls] = [title].flat();
  return h("section.card", h("header", h("h2", name), h("div.actions", controls)), content);
}

export const empty = (title, ...help) => h("div.empty", h("strong", title), h("p", help));

export const loading = (what) => h("p.loading", { role: "status" }, what);

export const problem = (error) => h("p.problem", { role: "alert" }, error.message);

/** facts lists the entries of an object that have a value. */
export const facts = (entries) =>
  h("dl.facts", Object.entries(entries).map(([name, value]) => value ? [h("dt", name), h("dd", value)] : null));

/** table takes rows of cells. A column whose name starts with ">" holds figures. */
export function table(columns, rows) {
  const cell = (tag, i, content) => h(columns[i].startsWith(">") ? `${tag}.figure` : tag, content);
  return h("div.scroll", h("table",
    h("thead", h("tr", columns.map((name, i) => cell("th", i, name.replace(">", ""))))),
    h("tbody", rows.map((cells) => h("tr", cells.map((content, i) => cell("td", i, content)))))));
}

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

const excerptLength = 4000;

/** excerpt shows the start of a long text, and the rest on request. */
export function excerpt(selector, text) {
  if (text.length <= excerptLength) return h(selector, text);
  const showAll = h("button.quiet.more", { type: "button", onclick: () => fill(element, text) }, `Show all ${count(text.length)} characters`);
  const element = h(selector, text.slice(0, excerptLength), showAll);
  return element;
}

/** attempt runs what a control asks for, once at a time, and shows a failure in the control's section. */
async function attempt(control, act) {
  if (control.ariaBusy) return;
  const place = control.closest("form, section, main");
  place.querySelector(":scope > .problem")?.remove();
  control.ariaBusy = "true";
  try {
    await act();
  } catch (error) {
    const shown = problem(error);
    if (place.localName === "form") place.append(shown);
    else place.firstElementChild.after(shown);
    shown.scrollIntoView({ block: "nearest" });
  } finally {
    control.ariaBusy = null;
  }
}

/** button calls act, which may ask the server and may fail. */
export const button = (label, act, kind = "") =>
  h(`button.${kind}`, { type: "button", onclick: (event) => attempt(event.currentTarget, act) }, label);

/** form calls act with its fields that are not blank. Ctrl-Enter submits it from anywhere. */
export function form(act, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(element, () => act(Object.fromEntries([...new FormData(element)].filter(([, value]) => value.trim()))));
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    element.requestSubmit();
  };
  const element = h("form", { onsubmit, onkeydown }, content);
  return element;
}

/** confirmed asks before something that cannot be taken back. */
export function confirmed(question, yes) {
  const answer = (label, value, kind) => h(`button.${kind}`, { type: "button", onclick: () => dialog.close(value) }, label);
  const dialog = h("dialog", { "aria-label": yes }, h("p", question), h("div.actions", answer("Go back", "", ""), answer(yes, "yes", "danger")));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/** onKeys binds plain keys while a page is shown, except where they already mean something. */
export function onKeys(signal, actions) {
  document.addEventListener("keydown", (event) => {
    const taken = event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog");
    if (taken || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }, { signal });
}
