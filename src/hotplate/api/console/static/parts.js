// The small pieces that pages share.

import { fill, h } from "./dom.js";

export const SIGNS = { complete: "✓", failed: "✕", running: "●", waiting: "○" };

export function stateOf(status) {
  if (status.startsWith("INIT_")) return "waiting";
  return status.endsWith("_FAILED")
    ? "failed"
    : status.endsWith("_PROGRESS")
      ? "running"
      : "complete";
}

export function words(status) {
  if (status.startsWith("INIT_")) return "Not started";
  return status[0] + status.slice(1).toLowerCase().replaceAll("_", " ");
}

/** Whether a stack's reason says no more than its status. */
export const isRoutine = (stack) =>
  stateOf(stack.stack_status) === "complete" && stack.stack_status_reason.endsWith("successfully");

export const badge = (status) => h("span", { class: `badge ${stateOf(status)}` }, words(status));
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const empty = (text) => h("p", { class: "empty" }, text);
export const clock = (when) =>
  new Date(typeof when === "number" ? when * 1000 : when).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "medium",
  });

export function duration(seconds) {
  if (seconds < 1) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  if (seconds < 60) return `${+seconds.toFixed(1)} s`;
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
  return minutes < 60
    ? `${minutes} min ${rest} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const asText = (data) => (typeof data === "string" ? data : JSON.stringify(data, null, 2));
export const value = (data) => h("code", { class: "value" }, data === "" ? '""' : asText(data));

export const pairs = (object, none) =>
  Object.keys(object ?? {}).length
    ? h(
        "dl",
        { class: "pairs" },
        Object.entries(object).map(([name, data]) => [h("dt", {}, name), h("dd", {}, value(data))]),
      )
    : empty(none);

export const table = (titles, rows) =>
  h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        titles.map((title) => h("th", { scope: "col" }, title)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((cells) =>
        h(
          "tr",
          {},
          cells.map((cell) => h("td", {}, cell)),
        ),
      ),
    ),
  );

/** Show long lists a page at a time. `shown` remembers how far, across renderings. */
export function paged(items, render, shown = {}) {
  const box = h("div");
  const draw = () => {
    const most = (shown.most ??= 200);
    const more = () => {
      shown.most += 500;
      draw();
    };
    return fill(
      box,
      render(items.slice(0, most)),
      items.length > most &&
        h("p", { class: "empty" }, button(`Show more (${items.length - most} left)`, more)),
    );
  };
  return draw();
}

export const button = (label, onclick, kind = "") =>
  h("button", { type: "button", class: kind, onclick }, label);

export const search = (label, oninput) =>
  h("input", { type: "search", placeholder: label, "aria-label": label, oninput });

export const field = (label, control, ...hints) =>
  h(
    "div",
    { class: "field" },
    h("label", {}, h("span", {}, label), control),
    hints.filter(Boolean).map((hint) => h("small", {}, hint)),
  );

export function progress({ complete, running, failed, total }) {
  const part = (state, n) =>
    h("i", { class: state, style: { width: `${(100 * n) / (total || 1)}%` } });
  const [done, all] = [complete, total].map((n) => n.toLocaleString("en"));
  return h(
    "span",
    { class: "progress" },
    h(
      "span",
      {
        role: "progressbar",
        "aria-label": "Resources in place",
        "aria-valuenow": complete,
        "aria-valuemax": total,
      },
      part("complete", complete),
      part("failed", failed),
      part("running", running),
    ),
    `${done} of ${all}`,
  );
}

export const problem = ({ place, message, suggestion }) =>
  h(
    "p",
    {},
    place && h("code", {}, `${place} `),
    message,
    suggestion && ` Did you mean ${suggestion}?`,
  );

export const trouble = (error) =>
  error &&
  h(
    "div",
    { class: "notice failed", role: "alert" },
    error.body?.problems?.map(problem) ?? h("p", {}, error.message),
  );

/** Fill a box with what `load` gives, or with why it failed. Only the latest load counts. */
export async function loading(box, load, text = "Loading…") {
  const turn = (box.turn = {});
  if (text) fill(box, empty(text));
  const content = await load().catch(trouble);
  if (box.turn === turn) fill(box, content);
}

/** Run what a control asks for once at a time, and tell its failure in `errors`. */
export async function acting(control, errors, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  fill(errors);
  try {
    await work();
  } catch (error) {
    fill(errors, trouble(error)).scrollIntoView({ block: "nearest" });
  }
  control.ariaBusy = null;
}
