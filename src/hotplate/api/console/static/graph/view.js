// The live graph: folding, finding, selecting and the keyboard.

import { fill, h, svg } from "../dom.js";
import { button, empty, search } from "../parts.js";
import { Camera } from "./camera.js";
import { draw, paint } from "./drawing.js";

const MOST_OPEN_AT_FIRST = 30;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function graphView({ select, signal }) {
  const folds = new Map(); // What the user has opened or closed.
  const drawing = svg("g");
  const frame = svg(
    "svg",
    { class: "graph", role: "group", "aria-label": "Dependency graph", onclick, onkeydown },
    svg(
      "marker",
      {
        id: "arrow",
        viewBox: "0 0 8 8",
        refX: 7,
        refY: 4,
        markerWidth: 8,
        markerHeight: 8,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      svg("path", { d: "M0 1L7 4L0 7z" }),
    ),
    drawing,
  );
  const camera = new Camera(frame, drawing);
  const fit = () => camera.fit();
  const finder = search("Find a resource", () => finder.setCustomValidity(""));
  const none = h("div", { class: "none" });
  let tree = null;
  let drawn = null;
  let shape = ""; // What `drawn` was laid out for. A change of state alone moves nothing.
  let selected = null;
  let cursor = null; // The one resource that the Tab key stops at.
  let towardsCause = new Set(); // The nested stacks around the first failure.

  const around = (node) => (node?.parent ? [node.parent, ...around(node.parent)] : []);
  const isOpen = (node) =>
    node.children.length > 0 &&
    (folds.get(node.path) ?? (towardsCause.has(node) || tree.all.length <= MOST_OPEN_AT_FIRST));

  function render() {
    const now = JSON.stringify(
      tree.all.map((one) => [one.path, one.after, one.implied, isOpen(one)]),
    );
    const hadFocus = frame.contains(document.activeElement);
    if (now !== shape) {
      shape = now;
      drawn = tree.all.length ? draw(tree.top, isOpen) : { cards: new Map(), edges: [] };
      fill(drawing, drawn.elements);
      fill(none, !tree.all.length && empty("The stack has no resources."));
      camera.size = drawn.size;
      if (!camera.isUsers) fit();
    }
    if (!drawn.cards.has(cursor)) [cursor] = drawn.cards.keys();
    for (const [path, card] of drawn.cards) {
      paint(card, tree.byPath.get(path), path === selected);
      if ((card.element.tabIndex === 0) !== (path === cursor))
        card.element.tabIndex = path === cursor ? 0 : -1;
    }
    for (const { element, ends } of drawn.edges)
      element.classList.toggle("lit", ends.includes(selected));
    if (hadFocus) drawn.cards.get(cursor)?.element.focus({ preventScroll: true });
  }

  function moveTo(path) {
    for (const outer of around(tree.byPath.get(path)))
      if (outer.path && !isOpen(outer)) folds.set(outer.path, true);
    cursor = path;
    render();
    if (drawn.cards.has(path)) camera.reveal(drawn.cards.get(path));
  }

  function fold(path) {
    folds.set(path, !isOpen(tree.byPath.get(path)));
    if (camera.isUsers) return moveTo(path);
    cursor = path;
    render();
  }

  function foldAll(areOpen) {
    for (const one of tree.all) folds.set(one.path, areOpen);
    camera.isUsers = false;
    render();
  }

  function onclick({ target }) {
    const path = target.closest("[data-path]")?.dataset.path;
    if (path) (target.closest(".fold") ? fold : select)(path);
  }

  function onkeydown(event) {
    cursor = event.target.dataset.path ?? cursor; // A screen reader moves the focus by itself.
    const action =
      event.key in ARROWS
        ? () => moveTo(nearest(drawn.cards, cursor, ARROWS[event.key]))
        : {
            Enter: () => select(cursor),
            " ": () => fold(cursor),
            0: fit,
            "+": () => camera.zoom(1.3),
            "=": () => camera.zoom(1.3),
            "-": () => camera.zoom(1 / 1.3),
          }[event.key];
    if (action && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      action();
    }
  }

  function findNext(event) {
    event.preventDefault();
    const term = finder.value.toLowerCase();
    const found = tree.all.filter((one) =>
      `${one.path} ${one.resource_type}`.toLowerCase().includes(term),
    );
    if (found.length)
      return select(
        found[(found.findIndex((one) => one.path === selected) + 1) % found.length].path,
      );
    finder.setCustomValidity("No resource matches.");
    finder.reportValidity();
  }

  const resizes = new ResizeObserver(() => {
    if (!camera.isUsers) fit();
    if (drawn?.cards.has(selected)) camera.reveal(drawn.cards.get(selected));
  });
  const element = h(
    "div",
    { class: "graph-view" },
    h(
      "div",
      { class: "tools" },
      h("form", { onsubmit: findNext }, finder),
      button("Unfold all", () => foldAll(true)),
      button("Fold all", () => foldAll(false)),
      h("span", { class: "muted hint" }, "Arrows move, Enter opens, Space folds"),
      h("button", { "aria-label": "Zoom out", onclick: () => camera.zoom(1 / 1.4) }, "−"),
      h("button", { "aria-label": "Zoom in", onclick: () => camera.zoom(1.4) }, "+"),
      button("Fit", fit),
    ),
    frame,
    none,
  );
  resizes.observe(element);
  signal.addEventListener("abort", () => resizes.disconnect());

  return {
    element,
    update(state) {
      const isNews = state.selected !== selected;
      ({ tree, selected } = state);
      towardsCause = new Set(around(tree.causes[0]));
      if (isNews && selected) moveTo(selected);
      else render();
    },
  };
}

function nearest(cards, from, [dx, dy]) {
  const here = cards.get(from);
  let [best, least] = [from, Infinity];
  for (const [path, { x, y }] of cards) {
    const ahead = (x - here.x) * dx + (y - here.y) * dy;
    const cost = ahead + 2 * Math.abs((x - here.x) * dy + (y - here.y) * dx);
    if (ahead > 1 && cost < least) [best, least] = [path, cost];
  }
  return best;
}
