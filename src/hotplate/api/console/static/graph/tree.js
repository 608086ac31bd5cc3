// A stack's resources as a tree, in which each knows how all that is in it stands.

import { stateOf } from "../parts.js";

export function treeOf({ nodes, stack_status_reason: reason }) {
  const blank = () => ({
    children: [],
    tally: { total: 0, complete: 0, running: 0, failed: 0, waiting: 0 },
  });
  const top = { path: "", ...blank() };
  const byPath = new Map([["", top]]);
  for (const node of nodes) {
    const cut = node.path.lastIndexOf("/");
    const parent = byPath.get(node.path.slice(0, Math.max(cut, 0))) ?? top;
    const one = {
      ...node,
      ...blank(),
      parent,
      name: node.path.slice(cut + 1),
      state: stateOf(node.resource_status),
    };
    byPath.set(one.path, one);
    parent.children.push(one);
    for (let outer = parent; outer; outer = outer.parent) {
      outer.tally.total += 1;
      outer.tally[one.state] += 1;
    }
  }
  const all = [...byPath.values()].slice(1);
  return { top, byPath, all, causes: rootCauses(all, reason) };
}

/**
 * The one that the stack's reason names comes first, and then the earliest. Any other nested stack
 * only repeats what failed in it, or was stopped by a failure elsewhere.
 */
function rootCauses(all, reason) {
  const isNamed = (one) =>
    [" (", ": ", "#"].some((next) => reason.includes(`: ${one.path}${next}`));
  return all
    .filter((one) => one.state === "failed" && !one.tally.failed && (!one.is_nest || isNamed(one)))
    .sort((a, b) => isNamed(b) - isNamed(a) || a.since - b.since);
}
