// The views of a stack that are plain tables: its resources, its drift and its outputs.

import { get } from "../api.js";
import { askToRepair } from "../change/dialogs.js";
import { h, refresh } from "../dom.js";
import {
  badge,
  button,
  count,
  empty,
  loading,
  paged,
  pairs,
  search,
  table,
  value,
  words,
} from "../parts.js";

const WORST_FIRST = ["failed", "running", "waiting", "complete"];

export function resourcesView({ state, select }) {
  const list = h("div", { class: "scrolls" });
  const filter = search("Filter resources", update);
  const shown = {};
  const row = ([path, type, status, detail]) => [
    button(path, () => select(path), "link"),
    type,
    badge(status),
    h("span", { class: "clamp" }, detail),
  ];

  function update() {
    const rows = state.tree.all
      .toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state))
      .map((one) => [
        one.path,
        one.resource_type,
        one.resource_status,
        one.state === "failed" ? one.reason : one.waiting ? `Waiting for ${one.waiting.for}` : "",
      ])
      .filter((cells) =>
        [...cells, words(cells[2])].join(" ").toLowerCase().includes(filter.value.toLowerCase()),
      );
    refresh(list, rows, () =>
      rows.length
        ? paged(
            rows,
            (some) => table(["Resource", "Type", "Status", "Detail"], some.map(row)),
            shown,
          )
        : empty("No resource matches."),
    );
  }
  return { element: h("div", {}, h("div", { class: "tools" }, filter), list), update };
}

export function driftView(context) {
  const report = h("div", { class: "scrolls" });
  const repairs = { update: "Update", replace: "Replace", none: "Cannot be repaired" };
  const rows = (one) =>
    one.properties.length
      ? one.properties.map((p) => [
          one.path,
          p.name,
          value(p.recorded),
          value(p.found),
          repairs[p.repair],
        ])
      : [
          [
            one.path,
            "",
            "",
            [h("b", {}, `It is ${one.state}. `), one.seen],
            one.state === "busy" ? "" : repairs.replace,
          ],
        ];
  const compare = () =>
    loading(
      report,
      async () => {
        const { compared, drifted } = await get(context.api("drift"));
        if (!drifted.length)
          return empty(`No drift: ${count(compared, "object")} compared with the cloud.`);
        return [
          h(
            "p",
            { class: "padded" },
            `Drift in ${drifted.length} of ${count(compared, "object")}. `,
            context.canWrite && button("Repair…", () => askToRepair(context), "link"),
          ),
          table(
            ["Resource", "Property", "Recorded", "In the cloud", "Repair"],
            drifted.flatMap(rows),
          ),
        ];
      },
      "Comparing with the cloud…",
    );
  let comparedAt = null;
  return {
    element: h("div", {}, h("div", { class: "tools" }, button("Compare again", compare)), report),
    update({ stack }) {
      if (comparedAt !== stack.mark) compare();
      comparedAt = stack.mark;
    },
  };
}

export function outputsView() {
  const element = h("div", { class: "scrolls" });
  const row = (one) => [
    h("b", {}, one.name),
    one.error
      ? h("span", { class: "error" }, one.error)
      : [
          value(one.value),
          one.is_secret && h("small", {}, "A secret. Read it with hotplate show."),
        ],
    h("span", { class: "muted" }, one.description),
  ];
  return {
    element,
    update: ({ stack }) =>
      refresh(element, [stack.outputs, stack.parameters], ([outputs, parameters]) => [
        outputs.length
          ? table(["Output", "Value", "Description"], outputs.map(row))
          : empty("There are no outputs."),
        h("section", { class: "padded" }, h("h3", {}, "Parameters"), pairs(parameters, "None.")),
      ]),
  };
}
