// The panel of one resource: its properties, attributes, events and template lines.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, clock, count, empty, loading, pairs } from "../parts.js";

export function resourcePanel({ api, select }) {
  const [head, attributes, details] = [h("div"), h("div"), h("div")];
  const element = h("aside", {
    class: "panel",
    hidden: true,
    tabindex: -1,
    "aria-label": "Resource",
  });
  let [shownPath, shownKey, opener] = [null, null, null];

  function close() {
    select(null);
    (opener?.isConnected ? opener : document.querySelector(".graph [tabindex='0']"))?.focus({
      preventScroll: true,
    });
  }

  function update({ tree, selected: path }) {
    const node = path && tree.byPath.get(path);
    const key = node && JSON.stringify([path, node.resource_status, node.since, node.waiting]);
    const isOther = path !== shownPath;
    if (key === shownKey) return;
    [shownPath, shownKey, element.hidden] = [path, key, !node];
    if (!node) return;
    fill(
      head,
      h("h2", {}, path),
      h("p", { class: "muted" }, node.resource_type),
      h("p", {}, badge(node.resource_status)),
      node.state === "failed" && h("p", { class: "notice failed" }, node.reason),
      node.waiting &&
        h("p", { class: "notice running" }, `Waiting for ${node.waiting.for}. `, node.waiting.seen),
    );
    const meanwhile = isOther && "Loading…";
    loading(
      attributes,
      async () => pairs((await get(api("attributes"), { path })).attributes, "None."),
      meanwhile,
    );
    loading(
      details,
      async () => sections(await get(api("resource"), { path }), attributes),
      meanwhile,
    );
    if (isOther) {
      opener = document.activeElement;
      element.scrollTop = 0;
      if (opener.type !== "search") element.focus(); // There, Enter goes on to the next match.
    }
  }

  fill(
    element,
    h("button", { class: "quiet close", "aria-label": "Close", onclick: close }, "✕"),
    head,
    details,
  );
  return { element, update, close };
}

function sections(
  { path, physical_resource_id: id, properties, metadata, events, source },
  attributes,
) {
  const section = (title, ...content) =>
    h("section", { "aria-label": title }, h("h3", {}, title), content);
  return [
    id && h("p", {}, h("code", { class: "muted" }, id)),
    section(
      "Template",
      source ? lines(source, path) : empty("The present template does not have it."),
    ),
    section("Properties", pairs(properties, properties ? "None." : "It has not been started.")),
    section("Attributes", attributes),
    Object.keys(metadata).length > 0 &&
      section("Metadata", pairs(typeof metadata === "string" ? { all: metadata } : metadata)),
    section(
      "Events",
      events.length
        ? h(
            "ol",
            { class: "events" },
            events.map((event) =>
              h(
                "li",
                {},
                badge(event.resource_status),
                h("small", {}, event.part && `${event.part} · `, clock(event.time)),
                event.reason && h("p", {}, event.reason),
              ),
            ),
          )
        : empty("None yet."),
    ),
  ];
}

const lines = (source, path) => [
  h(
    "p",
    { class: "muted" },
    h("code", {}, `${source.file}:${source.first_line}`),
    source.path !== path && `, as part of ${source.path}`,
  ),
  h(
    "div",
    { class: "code", tabindex: 0 },
    source.lines.map((line, index) =>
      h("div", {}, h("span", { class: "number" }, String(source.first_line + index)), line),
    ),
  ),
  source.lines_left_out > 0 && empty(`And ${count(source.lines_left_out, "more line")}.`),
];
