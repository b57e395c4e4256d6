// Follows a run's events: what has been recorded in pages, and the rest as a stream.

import { getBulk, poll, route } from "./api.js";

const pageSize = 1000;
const kinds = [
  "message", "model_call", "reply", "call_opened", "call_started", "call_ended", "gate", "findings", "compacted",
  "verdict", "paused", "ended", "reviewed", "text", "retraction", "note",
];

/** follow gives take(events, more) every event once, in order, and streams them while isLive(). */
export function follow(id, signal, isLive, take) {
  let cursor = 0;
  poll(signal, async () => {
    for (let more = true; more; ) {
      const page = await getBulk(route`/runs/${id}/history?after=${cursor}&limit=${pageSize}`, signal);
      ({ cursor, more } = page);
      take(page.events, more);
    }
    if (!isLive()) return;
    await stream(route`/runs/${id}/events?after=${cursor}`, signal, (event) => {
      if (event.at) cursor = event.cursor;
      take([event], false);
    });
  });
}

// A browser has only six connections to a server, so a hidden tab gives its own up.
function stream(path, signal, take) {
  const source = new EventSource(path);
  const closed = new AbortController();
  for (const kind of kinds) source.addEventListener(kind, (message) => take(JSON.parse(message.data)));
  return new Promise((resolve) => {
    for (const [target, name] of [[source, "error"], [signal, "abort"], [document, "visibilitychange"]]) {
      target.addEventListener(name, resolve, { signal: closed.signal });
    }
  }).finally(() => {
    source.close();
    closed.abort();
  });
}
