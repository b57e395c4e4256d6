// Reads a tool call as a model wrote it.

import { parseExactly } from "./api.js";
import { exact, exactArguments } from "./exact.js";

/** parsed is the value of a text that should be JSON, or undefined if it is not. */
export function parsed(text) {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

/** gist is a call's main argument if it has one, and otherwise all of them. */
export function gist(call) {
  const given = parsed(call.arguments) ?? {};
  const main = [given.command, given.pattern, given.path, given.url, given.task, given.source].find((value) => typeof value === "string");
  return (main ?? call.arguments).slice(0, 200);
}

export function callArguments(call) {
  const given = parsed(call.arguments);
  return given === undefined ? exact(call.arguments) : exactArguments(given);
}
