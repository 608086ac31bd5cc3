// Where the resources of one stack go. Dagre orders and places them, and a nested stack is one box.

import { Graph, layout } from "../vendor/dagre.esm.js";

const GAP = 14;
const ARROW = 8;
const LEAST_BUNDLED = 7;
const MOST_ROUTED_EDGES = 150;

/** Boxes have `id`, `width`, `height` and the ids that they come `after`. Edges join the ids. */
export function arrange(boxes) {
  const blocks = bundled(boxes);
  const blockOf = new Map(blocks.flatMap((block) => block.boxes.map((box) => [box.id, block])));
  for (const block of blocks)
    block.after = [...new Set(block.boxes[0].after.map((id) => blockOf.get(id)))];
  const links = blocks.flatMap((to) => to.after.map((from) => [from, to]));

  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: GAP, edgesep: 8, ranksep: 52 });
  for (const { key, width, height } of blocks) graph.setNode(key, { width, height });
  const isLarge = links.length > MOST_ROUTED_EDGES;
  for (const [from, to] of isLarge ? spanning(blocks) : links) graph.setEdge(from.key, to.key, {});
  if (isLarge) graph.graph().ranker = "tight-tree";
  layout(graph, { disableOptimalOrderHeuristic: isLarge });

  const [places, columnWidths] = [new Map(), new Map()];
  for (const block of blocks) {
    const { x, y } = graph.node(block.key);
    columnWidths.set(x, Math.max(block.width, columnWidths.get(x) ?? 0));
    Object.assign(block, { column: x, x: x - block.width / 2, y: y - block.height / 2 });
    block.boxes.forEach((box, index) =>
      places.set(box.id, {
        x: block.x + block.margin + (index % block.columns) * block.step.x,
        y: block.y + block.margin + Math.floor(index / block.columns) * block.step.y,
      }),
    );
  }
  const ids = (block) => block.boxes.map((box) => box.id);
  const { width, height } = graph.graph();
  return {
    width,
    height,
    places,
    frames: blocks.filter((block) => block.margin),
    edges: links.map(([from, to]) => ({
      from: ids(from),
      to: ids(to),
      path: curve(from, to, graph.edge(from.key, to.key)?.points ?? [], columnWidths),
    })),
  };
}

/** Many boxes with the same edges, such as a group's members, form a grid that has those once. */
function bundled(boxes) {
  const users = new Map(boxes.map((box) => [box.id, []]));
  for (const box of boxes) for (const id of box.after) users.get(id).push(box.id);
  const alike = Map.groupBy(boxes, (box) =>
    JSON.stringify([box.after, users.get(box.id), box.width, box.height]),
  );
  const sets = [...alike.values()].flatMap((same) =>
    same.length >= LEAST_BUNDLED ? [same] : same.map((box) => [box]),
  );
  return sets.map((members, index) => {
    const [first] = members;
    const step = { x: first.width + GAP, y: first.height + GAP };
    const columns = Math.min(
      members.length,
      Math.ceil(Math.sqrt((1.5 * members.length * step.y) / step.x)),
    );
    const margin = members.length > 1 && first.after.length + users.get(first.id).length ? 10 : 0;
    return {
      key: `b${index}`,
      boxes: members,
      columns,
      step,
      margin,
      width: columns * step.x - GAP + 2 * margin,
      height: Math.ceil(members.length / columns) * step.y - GAP + 2 * margin,
    };
  });
}

/** Routing long edges is what makes dagre slow. Each box's deepest dependency gives its column. */
function spanning(blocks) {
  const depths = new Map();
  const depth = (block) => {
    if (!depths.has(block)) {
      depths.set(block, 0); // Edges that the types add can form a cycle between nested stacks.
      depths.set(block, Math.max(-1, ...block.after.map(depth)) + 1);
    }
    return depths.get(block);
  };
  return blocks
    .filter(depth)
    .map((to) => [to.after.reduce((a, b) => (depth(b) > depth(a) ? b : a)), to]);
}

/** It bends only between columns, and crosses those on its way in lanes that dagre has kept free. */
function curve(from, to, points, columnWidths) {
  const [startY, endY] = [from.y + from.height / 2, to.y + to.height / 2];
  const lanes = [
    { x: from.column, y: startY },
    ...points.slice(1, -1).filter(({ x }) => columnWidths.has(x)),
    { x: to.column, y: endY },
  ];
  const bends = lanes.slice(1).map((next, index) => {
    const last = lanes[index];
    const left = last.x + columnWidths.get(last.x) / 2;
    const right = next.x - columnWidths.get(next.x) / 2 - ARROW;
    const middle = (left + right) / 2;
    return `H${left}C${middle},${last.y} ${middle},${next.y} ${right},${next.y}`;
  });
  return `M${from.x + from.width},${startY}${bends.join("")}H${to.x - 1}`;
}
