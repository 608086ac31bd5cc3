// The SVG of a tree of resources, of which some nested stacks are open.

import { svg } from "../dom.js";
import { SIGNS, words } from "../parts.js";
import { arrange } from "./layout.js";

export const CARD = { width: 184, height: 46 };
const PAD = 14;

/** Return its size and elements, a card for each resource by path, and the edges. */
export function draw(top, isOpen) {
  const [cards, edges, layouts] = [new Map(), [], new Map()];

  function measure(nest) {
    const index = new Map(nest.children.map((one, id) => [one.path, id]));
    const inner = nest.children.map((one) => (isOpen(one) ? measure(one) : null));
    const boxes = nest.children.map((one, id) => ({
      id,
      after: [...one.after, ...one.implied].map((path) => index.get(path)),
      width: inner[id] ? inner[id].width + 2 * PAD : CARD.width,
      height: inner[id] ? inner[id].height + CARD.height + PAD : CARD.height,
    }));
    const key = JSON.stringify(boxes); // A group's members are mostly alike.
    if (!layouts.has(key)) layouts.set(key, arrange(boxes));
    return { ...layouts.get(key), boxes, inner };
  }

  function place(nest, level, left, upper) {
    const lines = level.edges.map((edge) => {
      const [from, to] = [edge.from, edge.to].map((ids) => ids.map((id) => nest.children[id].path));
      const isImplied = nest.children[edge.to[0]].implied.includes(from[0]);
      const element = svg("path", { d: edge.path, class: isImplied ? "edge implied" : "edge" });
      edges.push({ element, ends: [...from, ...to] });
      return element;
    });
    const frames = level.frames.map(({ x, y, width, height }) =>
      svg("rect", { class: "bundle", x, y, width, height, rx: 12 }),
    );
    return [
      frames,
      lines,
      nest.children.map((one, id) => {
        const [{ x, y }, box, inner] = [level.places.get(id), level.boxes[id], level.inner[id]];
        const element = card(one, box, Boolean(inner));
        cards.set(one.path, { element, x: left + x, y: upper + y, ...CARD });
        return svg(
          "g",
          { transform: `translate(${x},${y})` },
          element,
          inner &&
            svg(
              "g",
              { transform: `translate(${PAD},${CARD.height})` },
              place(one, inner, left + x + PAD, upper + y + CARD.height),
            ),
        );
      }),
    ];
  }

  const level = measure(top);
  return { size: level, elements: place(top, level, 0, 0), cards, edges };
}

function card(node, { width, height }, isOpen) {
  const folds = node.children.length > 0;
  const room = Math.floor((width - (folds ? 68 : 42)) / 6.9);
  return svg(
    "g",
    {
      role: "button",
      tabindex: -1,
      "data-path": node.path,
      "aria-expanded": folds && String(isOpen),
    },
    svg("title"),
    folds && !isOpen && svg("rect", { class: "behind", x: 4, y: 4, width, height, rx: 8 }),
    svg("rect", { class: "box", width, height, rx: 8 }),
    svg("text", { class: "sign", x: 17, y: 27 }),
    svg("text", { class: "name", x: 32, y: 20 }, shortened(node.name, room)),
    svg("text", { class: "kind", x: 32, y: 35 }),
    folds &&
      svg(
        "g",
        { class: "fold", transform: `translate(${width - 30},12)` },
        svg("rect", { width: 22, height: 22, rx: 6 }),
        svg("path", { d: isOpen ? "M6 11h10" : "M6 11h10M11 6v10" }),
      ),
  );
}

/** Give a card its resource's present state. */
export function paint({ element }, node, isSelected) {
  const { complete, failed, total } = node.tally;
  const type = node.resource_type.replace(/^OS::|.*\//, "");
  const inside = `${failed ? `${failed} failed` : `${complete}/${total}`} · ${type.split("::").at(-1)}`;
  const kind = total
    ? shortened(inside, element.ariaExpanded === "true" ? 25 : 21)
    : shortened(type, 25);
  const label = `${node.path}, ${node.resource_type}, ${words(node.resource_status)}`;
  const looks = `node ${node.state}${isSelected ? " selected" : ""}`;
  if (element.painted === looks + kind + label) return;
  element.painted = looks + kind + label;
  element.setAttribute("class", looks);
  element.ariaLabel = element.querySelector("title").textContent = label;
  element.querySelector(".sign").textContent = SIGNS[node.state];
  element.querySelector(".kind").textContent = kind;
}

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
