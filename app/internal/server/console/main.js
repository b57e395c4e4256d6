// Chooses the page from the address, and keeps the bar above it current.

import { get, poll, route } from "./api.js";
import { fill, h } from "./dom.js";
import { inboxPage } from "./inbox.js";
import { playgroundPage } from "./playground.js";
import { proposalPage } from "./proposal.js";
import { proposalsPage } from "./proposals.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";
import { startPage } from "./start.js";
import { button, empty, loading, problem } from "./widgets.js";

// A page takes a signal that ends when it is left, and the id in its address. It returns its content.
const pages = new Map([
  ["runs", (signal, id) => (id ? runPage(signal, id) : runsPage(signal))],
  ["new", startPage],
  ["inbox", inboxPage],
  ["playground", playgroundPage],
  ["proposals", (signal, id) => (id ? proposalPage(signal, id) : proposalsPage(signal))],
]);

const main = document.querySelector("main");
const missingPage = () => empty("There is no such page", h("a", { href: "#/runs" }, "Go to the runs"));
let visit;

async function show() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [, name = "runs", id = ""] = location.hash.split("/");
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  fill(main, loading("Loading…"));
  let content;
  try {
    content = await (pages.get(name) ?? missingPage)(signal, decodeURIComponent(id));
  } catch (error) {
    content = h("div.empty", h("strong", "This page could not be loaded"), problem(error), button("Try again", show));
  }
  if (signal.aborted) return;
  fill(main, content);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
  entitle();
}

const waiting = document.getElementById("waiting");

function entitle() {
  const page = main.querySelector("h1")?.textContent;
  document.title = `${waiting.hidden ? "" : `(${waiting.textContent}) `}${page ? `${page} · ` : ""}Halter`;
}

async function countWaiting() {
  const gates = await get(route`/gates`);
  const forPeople = gates.filter((gate) => gate.kind !== "time").length;
  Object.assign(waiting, { textContent: forPeople, hidden: forPeople === 0 });
  entitle();
}

const themes = ["system", "light", "dark"];
const themeButton = document.getElementById("theme");

function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
  themeButton.textContent = `Theme: ${theme}`;
}

themeButton.addEventListener("click", () => setTheme(themes[(themes.indexOf(localStorage.theme) + 1) % themes.length]));
setTheme(localStorage.theme ?? "system");
addEventListener("hashchange", show);
show();
poll(new AbortController().signal, countWaiting, { inBackground: true });
