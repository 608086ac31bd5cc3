// A stack: its heading, what holds it up, and one view of it. The query names the view and resource.

import { get, poll, root, stackUrl } from "../api.js";
import { askToCancel, askToDelete } from "../change/dialogs.js";
import { fill, h, refresh } from "../dom.js";
import { treeOf } from "../graph/tree.js";
import { graphView } from "../graph/view.js";
import { badge, button, progress, trouble } from "../parts.js";
import { bannerView } from "./banner.js";
import { historyView } from "./history.js";
import { resourcePanel } from "./resource.js";
import { driftView, outputsView, resourcesView } from "./tables.js";
import { timelineView } from "./timeline.js";

const VIEWS = {
  Graph: graphView,
  Resources: resourcesView,
  Timeline: timelineView,
  History: historyView,
  Drift: driftView,
  Outputs: outputsView,
};

export function stackPage({ signal, canWrite }, id) {
  const query = new URLSearchParams(location.search);
  const state = { stack: null, tree: null, selected: query.get("resource") };
  let viewName =
    Object.keys(VIEWS).find((name) => name.toLowerCase() === query.get("view")) ?? "Graph";
  const context = {
    signal,
    canWrite,
    state,
    api: (rest) => `stacks/${state.stack.id}/${rest}`,
    select(path) {
      state.selected = path;
      update();
    },
    lookNow: () => lookNow(),
  };
  const [errors, heading] = [h("div"), h("div")];
  const tabs = h("nav", { class: "tabs", "aria-label": "Views" });
  const body = h("div", { class: "view" });
  const banner = bannerView(context);
  const panel = resourcePanel(context);
  const views = {}; // Each is made when it is first shown, and then keeps its state.
  const work = h(
    "div",
    { class: "card work", hidden: true },
    h("div", { class: "main" }, tabs, body),
    panel.element,
  );

  function update() {
    const { stack, tree } = state;
    if (!tree.byPath.has(state.selected)) state.selected = null;
    const wanted = new URLSearchParams(
      Object.entries({
        view: viewName !== "Graph" && viewName.toLowerCase(),
        resource: state.selected,
      }).filter(([, given]) => given),
    );
    const url = stackUrl(stack.stack_name, stack.id) + (wanted.size ? `?${wanted}` : "");
    if (url !== location.pathname + location.search) history.replaceState(null, "", url);
    document.title = `${stack.stack_name} · Hotplate`;
    work.hidden = false;
    refresh(
      heading,
      [stack.stack_status, stack.description, stack.can_cancel, tree.top.tally],
      () => headingOf(context),
    );
    refresh(tabs, viewName, () =>
      Object.keys(VIEWS).map((name) =>
        h(
          "button",
          {
            "aria-current": name === viewName && "page",
            onclick() {
              viewName = name;
              update();
            },
          },
          name,
        ),
      ),
    );
    const view = (views[viewName] ??= VIEWS[viewName](context));
    if (body.firstChild !== view.element) fill(body, view.element);
    for (const part of [banner, panel, view]) part.update(state);
  }

  const lookNow = poll(
    signal,
    async () => {
      const stack = await get(`stacks/${id}`, { seen: state.stack?.mark ?? "" });
      if (stack && !signal.aborted) {
        if (!state.stack) state.selected ??= stack.focus || null;
        Object.assign(state, { stack, tree: treeOf(stack) });
        id = stack.id;
        update();
      }
      return state.stack?.is_running ? 500 : 2000;
    },
    (error) => fill(errors, trouble(error)),
  );

  addEventListener(
    "keydown",
    (event) => {
      if (event.key === "Escape" && state.selected && !document.querySelector("dialog"))
        panel.close();
    },
    { signal },
  );
  return h("div", { class: "stack" }, errors, heading, banner.element, work);
}

function headingOf(context) {
  const { stack, tree } = context.state;
  return [
    h(
      "div",
      { class: "heading" },
      h("a", { href: root, class: "muted" }, "Stacks"),
      h("span", { class: "muted" }, "/"),
      h("h1", { title: stack.location }, stack.stack_name),
      h("span", { role: "status" }, badge(stack.stack_status)),
      stack.is_running && progress(tree.top.tally),
      context.canWrite &&
        !stack.is_deleted &&
        h(
          "div",
          { class: "actions" },
          stack.can_cancel && button("Cancel operation", () => askToCancel(context)),
          h(
            "a",
            { class: "button", href: `${stackUrl(stack.stack_name, stack.id)}/update` },
            "Update",
          ),
          button("Delete", () => askToDelete(context), "danger"),
        ),
    ),
    stack.description && h("p", { class: "description", tabindex: 0 }, stack.description),
  ];
}
