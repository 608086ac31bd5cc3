// The list of stacks. The server puts failures first.

import { get, poll, root, stackUrl } from "./api.js";
import { fill, h, refresh } from "./dom.js";
import {
  badge,
  clock,
  empty,
  isRoutine,
  paged,
  progress,
  search,
  table,
  trouble,
  words,
} from "./parts.js";

export function listPage({ signal, canWrite }) {
  document.title = "Stacks · Hotplate";
  const errors = h("div");
  const list = h("div", { class: "card stacks" }, empty("Loading…"));
  const shown = {};
  const filter = search("Search stacks", draw);
  let stacks = null;

  function draw() {
    const terms = filter.value.toLowerCase().split(/\s+/);
    const matches = (one) => {
      const text = [
        one.stack_name,
        one.id,
        one.owner,
        one.stack_status,
        words(one.stack_status),
        one.stack_status_reason,
      ];
      return terms.every((term) => text.join(" ").toLowerCase().includes(term));
    };
    if (stacks)
      refresh(list, [stacks.filter(matches), stacks.length], ([found, total]) =>
        found.length
          ? paged(
              found,
              (some) => table(["Stack", "Status", "Detail", "Changed"], some.map(row)),
              shown,
            )
          : empty(total ? "No stack matches." : "There are no stacks yet."),
      );
  }

  poll(
    signal,
    async () => {
      ({ stacks } = await get("stacks"));
      draw();
      return stacks.some((one) => one.progress) ? 1000 : 3000;
    },
    (error) => fill(errors, trouble(error)),
  );

  return h(
    "div",
    { class: "column" },
    h(
      "div",
      { class: "heading" },
      h("h1", {}, "Stacks"),
      filter,
      canWrite && h("a", { class: "button primary", href: `${root}new` }, "New stack"),
    ),
    errors,
    list,
  );
}

function row(stack) {
  return [
    [
      h("a", { href: stackUrl(stack.stack_name, stack.id) }, stack.stack_name),
      h("small", {}, [stack.cloud, stack.owner].filter(Boolean).join(" · ")),
    ],
    [badge(stack.stack_status), stack.interrupted && h("small", {}, "No process is running it")],
    stack.progress
      ? progress(stack.progress)
      : !isRoutine(stack) && h("span", { class: "clamp" }, stack.stack_status_reason),
    h("span", { class: "muted nowrap" }, clock(stack.updated_time)),
  ];
}
