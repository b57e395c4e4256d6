// Spells figures for a person.

export const count = new Intl.NumberFormat("en").format;

export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const short = (digest) => digest.slice(0, 12);

export const dollars = (cost) => (cost === null ? "unknown" : `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`);

export const tokens = (usage) => `${count(usage.input_tokens)} in, ${count(usage.output_tokens)} out`;

function calendar(style) {
  const { format } = new Intl.DateTimeFormat(undefined, style);
  return (time) => format(new Date(time));
}

export const moment = calendar({ dateStyle: "medium", timeStyle: "medium" });

export const clock = calendar({ timeStyle: "medium" });

const day = calendar({ dateStyle: "medium" });

export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60 ? `${minutes} min ${Math.floor(ms / 1000) % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : day(time);
}

export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

export const isScripted = (model) => model.startsWith("script/");

export const modelName = (model) => (isScripted(model) ? `script/${baseName(model)}` : model);
