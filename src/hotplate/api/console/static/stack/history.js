// A stack's revisions, the difference between any two, and going back to one.

import { get } from "../api.js";
import { askToRollBack } from "../change/dialogs.js";
import { beforeAndAfter } from "../change/plan.js";
import { h } from "../dom.js";
import { badge, button, clock, count, empty, loading, paged, stateOf, table } from "../parts.js";

export function historyView(context) {
  const element = h("div", { class: "scrolls" }, empty("Loading…"));
  let loadedAt = null;

  async function content() {
    const { entries, revision, good_revision: good } = await get(context.api("history"));
    const numbers = [...new Set(entries.map((one) => one.revision).filter(Boolean))];
    const canGoBack = (number) =>
      context.canWrite && !context.state.stack.is_deleted && number && number !== revision;
    const row = (one) => [
      one.revision && [
        h("b", {}, String(one.revision)),
        h(
          "span",
          { class: "muted" },
          one.revision === revision ? " present" : one.revision === good && " last good",
        ),
      ],
      badge(one.status),
      h("span", { class: "muted nowrap" }, clock(one.time)),
      h(
        "span",
        { class: "clamp" },
        stateOf(one.status) === "failed" || !one.revision ? one.reason : one.changed.join(", "),
      ),
      canGoBack(one.revision) &&
        button(
          `Roll back to ${one.revision}…`,
          () => askToRollBack(context, one.revision),
          "link nowrap",
        ),
    ];
    const before = entries.findLast((one) => one.revision && one.revision !== revision)?.revision;
    return [
      paged(entries.toReversed(), (some) =>
        table(["Revision", "Outcome", "Requested", "Changed", ""], some.map(row)),
      ),
      before && comparison(context, numbers, before, revision),
    ];
  }

  return {
    element,
    update({ stack }) {
      const key = `${stack.operation} ${stack.mark}`;
      if (loadedAt !== key) loading(element, content, null);
      loadedAt = key;
    },
  };
}

function comparison({ api }, numbers, old, present) {
  const result = h("div");
  const chooser = (label, chosen) =>
    h(
      "select",
      { "aria-label": label, onchange: compare },
      numbers.map((n) => h("option", { value: n, selected: n === chosen }, `revision ${n}`)),
    );
  const [from, to] = [chooser("Old revision", old), chooser("New revision", present)];

  function compare() {
    loading(result, async () => {
      const { parameters, files } = await get(api("diff"), { old: from.value, new: to.value });
      if (!parameters.length && !files.length)
        return empty("Their files and parameters are the same.");
      return [
        parameters.length > 0 && [h("h3", {}, "Parameters"), beforeAndAfter(parameters)],
        files.length > 0 && [h("h3", {}, "Files"), files.map(fileDiff)],
      ];
    });
  }
  compare();
  return h(
    "section",
    { class: "padded", "aria-label": "Difference" },
    h("p", {}, "Compare ", from, " with ", to),
    result,
  );
}

function fileDiff(file) {
  const number = (n) => h("span", { class: "number" }, n && String(n));
  const line = ([old, now, text]) =>
    h(
      "div",
      { class: old && now ? "" : old ? "removed" : "added" },
      number(old),
      number(now),
      old && now ? "  " : old ? "- " : "+ ",
      text,
    );
  return [
    h(
      "p",
      {},
      h("code", {}, file.new ?? file.old),
      !file.old && " is new",
      !file.new && " is gone",
    ),
    file.hunks.length
      ? file.hunks.map((lines) => h("div", { class: "code", tabindex: 0 }, lines.map(line)))
      : empty("Only secret values differ."),
    file.lines_left_out > 0 && empty(`And ${count(file.lines_left_out, "more line")}.`),
  ];
}
