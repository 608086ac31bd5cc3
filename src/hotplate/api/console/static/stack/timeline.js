// One operation's steps as bars in time, with its critical path marked.

import { get } from "../api.js";
import { fill, h, refresh } from "../dom.js";
import { button, clock, count, duration, empty, paged, stateOf, trouble, words } from "../parts.js";

const TICKS = [0, 0.25, 0.5, 0.75, 1];

export function timelineView({ api, select }) {
  const chart = h("div", { class: "scrolls timeline" }, empty("Loading…"));
  const summary = h("span", { class: "muted hint" });
  const shown = {};
  const chooser = h("select", {
    "aria-label": "Operation",
    onchange() {
      chosen = chooser.selectedIndex ? chooser.value : null;
      load();
    },
  });
  const onlyCritical = h("input", { type: "checkbox", onchange: draw });
  let chosen = null; // An operation's number. Without one, it follows the latest.
  let found = null;
  let loadedAt = null;
  let [underWay, turns] = [0, 0];

  async function load() {
    const turn = (turns += 1); // An earlier answer may come later.
    underWay += 1;
    try {
      const answer = await get(api("timeline"), chosen && { operation: chosen });
      if (turn === turns) {
        found = answer;
        draw();
      }
    } catch (error) {
      if (turn === turns) refresh(chart, error.message, () => trouble(error));
    }
    underWay -= 1;
  }

  function draw() {
    if (!found) return;
    const { operations, operation, spans, seconds } = found;
    refresh(chooser, operations, () =>
      operations.map((one) =>
        h(
          "option",
          { value: one.number },
          `${one.number}. ${words(one.status)}, ${clock(one.requested_at)}`,
        ),
      ),
    );
    chooser.value = operation.number;
    const critical = spans.filter((one) => one.critical_step);
    fill(
      summary,
      `${duration(seconds)} in all. `,
      h("i", { class: "key" }),
      ` The critical path has ${count(critical.length, "step")}.`,
    );
    refresh(chart, [found, onlyCritical.checked], () =>
      spans.length
        ? [
            h(
              "div",
              { class: "span axis" },
              h("span"),
              h(
                "div",
                {},
                TICKS.map((part) => h("span", {}, part ? duration(part * seconds) : "0")),
              ),
              h("span"),
            ),
            paged(
              onlyCritical.checked ? critical : spans,
              (some) => some.map((one) => row(one, seconds)),
              shown,
            ),
          ]
        : empty("This operation has changed no resource."),
    );
  }

  function row(span, seconds) {
    const percent = (time) => `${(100 * time) / (seconds || 1)}%`;
    const label = `${words(span.resource_status)}${span.critical_step ? ", on the critical path" : ""}`;
    return h(
      "div",
      { class: `span${span.critical_step ? " critical" : ""}${span.is_nest ? " nest" : ""}` },
      h(
        "span",
        { title: span.resource_type },
        button(
          span.part ? `${span.path}#${span.part}` : span.path,
          () => select(span.path),
          "link",
        ),
        h("small", {}, span.resource_status.split("_")[0].toLowerCase()),
      ),
      h(
        "div",
        {},
        h("i", {
          class: stateOf(span.resource_status),
          role: "img",
          "aria-label": label,
          title: label,
          style: { left: percent(span.start), width: percent(span.end - span.start) },
        }),
      ),
      h("span", { class: "muted" }, duration(span.end - span.start)),
    );
  }

  return {
    element: h(
      "div",
      {},
      h(
        "div",
        { class: "tools" },
        chooser,
        h("label", {}, onlyCritical, " Only the critical path"),
        summary,
      ),
      chart,
    ),
    update({ stack }) {
      if (stack.mark ? loadedAt !== stack.mark : !underWay) load();
      loadedAt = stack.mark;
    },
  };
}
