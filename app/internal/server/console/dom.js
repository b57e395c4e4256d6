// Builds DOM nodes. A string always becomes a text node, so nothing that a model or a tool wrote is read as markup.

/** h("a.quiet", {href}, "text") makes an element. The attributes are optional, and so is any child. */
export const h = (selector, ...rest) => build("http://www.w3.org/1999/xhtml", selector, rest);

/** svg is h for the parts of a drawing. */
export const svg = (selector, ...rest) => build("http://www.w3.org/2000/svg", selector, rest);

function build(namespace, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

const present = (value) => value !== undefined && value !== null && value !== false;

/** fill replaces an element's children. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity).filter(present)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** arrange makes nodes an element's children without touching those in place, which keeps focus and selection. */
export function arrange(element, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, i) => element.children[i] === node || element.insertBefore(node, element.children[i] ?? null));
}

/** redrawn returns a function that fills an element with draw(data), whenever the data has changed. */
export function redrawn(element, draw) {
  let shown;
  return (...data) => {
    const latest = JSON.stringify(data);
    if (latest === shown) return;
    shown = latest;
    keepingFocus(element, () => fill(element, draw(...data)));
  };
}

/** keepingFocus runs a redraw, and gives the focus back to the control that has the same link or text. */
export function keepingFocus(element, redraw) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  redraw();
  if (!focused || focused.isConnected) return;
  const name = (control) => control.getAttribute("href") ?? control.dataset.key ?? control.textContent;
  [...element.querySelectorAll(focused.localName)].find((control) => name(control) === name(focused))?.focus({ preventScroll: true });
}
