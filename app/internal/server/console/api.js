// Talks to the server. The cookie that /login sets goes with every request.

/** Problem is an answer other than success. Its status is 0 if there was no answer. */
export class Problem extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** route`/runs/${id}` is a path of the API, with its values escaped. */
export const route = (parts, ...values) => "/v1" + String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** parseExactly keeps the spelling of a number that JavaScript would round, such as a long account number. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value);

async function send(path, { parse = parseExactly, ...options }) {
  let response, text;
  try {
    response = await fetch(path, options);
    text = await response.text();
  } catch (error) {
    throw options.signal?.aborted ? error : new Problem(0, "The server does not answer. Is `halter serve` still running?");
  }
  if (response.ok) return parse(text);
  if (response.status === 401) throw new Problem(401, "You are signed out. Open the link that `halter serve` printed when it started.");
  const problem = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : { detail: text };
  const details = (problem.errors ?? []).map((e) => `${e.location}: ${e.message}`);
  throw new Problem(response.status, [problem.detail, ...details].join("\n"));
}

export const get = (path, signal) => send(path, { signal });

/** getBulk is a faster get, for pages of events and steps. */
export const getBulk = (path, signal) => send(path, { signal, parse: JSON.parse });

export const post = (path, body = {}, headers = {}) =>
  send(path, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } });

const pollInterval = 1000;
const troubles = new Map();

/** poll repeats a task while the tab is visible, until the signal ends it. A failure is shown until the task next succeeds. */
export async function poll(signal, task, { inBackground = false } = {}) {
  while (!signal.aborted) {
    try {
      if (inBackground || !document.hidden) await task();
      showTrouble(task, null);
    } catch (error) {
      if (!signal.aborted) showTrouble(task, error);
    }
    await new Promise((resolve) => setTimeout(resolve, pollInterval));
  }
  showTrouble(task, null);
}

function showTrouble(task, error) {
  if (error) troubles.set(task, error.message);
  else troubles.delete(task);
  const banner = document.getElementById("trouble");
  const [message = ""] = troubles.values();
  if (banner.textContent !== message) banner.textContent = message;
  banner.hidden = !message;
}
