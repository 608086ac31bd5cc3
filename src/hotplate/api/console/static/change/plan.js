// A plan, for reading: what destroys comes first, and each change has its cause.

import { h } from "../dom.js";
import { asText, count, empty, paged, pairs, problem, value } from "../parts.js";

const CONTEXT_LINES = 3;
const ACTIONS = { replace: "caution", delete: "failed", update: "running", create: "complete" };

export const approvalsOf = (plan) => plan.changes.map((one) => one.approval_id).filter(Boolean);

export function planView({ plan, warnings = [], notes = [] }) {
  const warnedFirst = plan.changes.toSorted((a, b) => !a.warnings.length - !b.warnings.length);
  const byAction = Map.groupBy(warnedFirst, (one) => one.action);
  const present = Object.keys(ACTIONS).filter((action) => byAction.has(action));
  const remarks = [
    ...notes,
    ...plan.notes,
    ...plan.moves.map(
      (one) => `If ${one.old_path} was renamed to ${one.new_path}, hotplate mv keeps it.`,
    ),
    ...(plan.outputs.length && plan.stack_id
      ? [`Outputs that may change: ${plan.outputs.join(", ")}.`]
      : []),
  ];
  return h(
    "div",
    { class: "plan" },
    h(
      "p",
      { class: "totals" },
      present.map((action) =>
        h(
          "span",
          { class: `badge ${ACTIONS[action]}` },
          `${byAction.get(action).length} to ${action}`,
        ),
      ),
      byAction.has("keep") &&
        h("span", { class: "badge waiting" }, `${byAction.get("keep").length} unchanged`),
    ),
    warnings.length > 0 && h("div", { class: "notice caution" }, warnings.map(problem)),
    !plan.has_changes && empty("Nothing would change."),
    paged(
      present.flatMap((action) => byAction.get(action)),
      (some) => some.map(change),
    ),
    remarks.map((text) => h("p", { class: "muted" }, text)),
  );
}

function change(one) {
  const differences = [...one.properties, ...one.settings];
  const isNew = one.action === "create";
  return h(
    "article",
    { class: "change", "aria-label": one.path },
    h(
      "p",
      {},
      h(
        "span",
        { class: `badge ${ACTIONS[one.action]}` },
        one.certain ? one.action : `may ${one.action}`,
      ),
      h("b", {}, one.path),
      h("span", { class: "muted" }, one.resource_type),
    ),
    one.cause && !isNew && h("p", {}, `Because ${one.cause}`),
    differences.length > 0 &&
      (isNew
        ? h(
            "details",
            {},
            h("summary", {}, "Properties"),
            pairs(Object.fromEntries(differences.map((p) => [p.name, p.new]))),
          )
        : beforeAndAfter(differences)),
    one.warnings.map((text) => h("p", { class: "notice caution" }, text)),
  );
}

export const beforeAndAfter = (differences) =>
  h(
    "dl",
    { class: "pairs" },
    differences.map((one) => [
      h("dt", {}, one.name),
      h(
        "dd",
        {},
        difference(one.old, one.new),
        one.replaces && h("span", { class: "badge caution" }, "forces replacement"),
      ),
    ]),
  );

function difference(old, now) {
  const [before, after] = [old, now].map((data) => (data === null ? [] : asText(data).split("\n")));
  if (before.length > 1 || after.length > 1) return lineByLine(before, after);
  const side = (tag, data) =>
    data === null ? h("span", { class: "muted" }, "not given") : h(tag, {}, value(data));
  return [side("del", old), " → ", side("ins", now)];
}

/** Show what lies between the lines that both begin with and those that both end with. */
function lineByLine(before, after) {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head += 1;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const lines = (some, kind, sign) =>
    some.map((line) => h("div", { class: kind }, `${sign} ${line}`));
  const gap = (hidden) =>
    hidden > 0 && h("div", { class: "muted" }, `   … ${count(hidden, "line")}`);
  return h(
    "div",
    { class: "code", tabindex: 0 },
    gap(head - CONTEXT_LINES),
    lines(before.slice(0, head).slice(-CONTEXT_LINES), "", "  "),
    lines(before.slice(head, before.length - tail), "removed", " -"),
    lines(after.slice(head, after.length - tail), "added", " +"),
    lines(after.slice(after.length - tail).slice(0, CONTEXT_LINES), "", "  "),
    gap(tail - CONTEXT_LINES),
  );
}
