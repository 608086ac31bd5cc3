// Building elements. A string always becomes a text node, never markup.

export const h = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Like `fill`, but only if the data has changed, and the keyboard keeps its place. */
export function refresh(element, data, render) {
  const key = JSON.stringify(data);
  if (element.shownKey === key) return;
  element.shownKey = key;
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, render(data));
  if (focused) {
    const same = (one) => one.textContent === focused.textContent && one.href === focused.href;
    [...element.querySelectorAll(focused.localName)].find(same)?.focus({ preventScroll: true });
  }
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}
