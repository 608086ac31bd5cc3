// Asking before a delete, a rollback, a repair or a cancel.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { acting, button, field, loading } from "../parts.js";
import { approvalsOf, planView } from "./plan.js";

export const askToDelete = (context) =>
  review(context, { action: "down" }, `Delete ${context.state.stack.stack_name}?`, "Delete stack");

export const askToRollBack = (context, revision) =>
  review(
    context,
    { action: "rollback", revision },
    `Roll back to revision ${revision}?`,
    "Roll back",
  );

export const askToRepair = (context) =>
  review(context, { action: "fix" }, "Repair the drift?", "Repair");

export function askToCancel(context) {
  const rollback = h("input", { type: "checkbox" });
  const route = context.api(`cancel?operation=${context.state.stack.operation}`);
  const dialog = open(context, "Cancel the operation?", "Cancel operation", () =>
    post(route, { rollback: rollback.checked }),
  );
  fill(
    dialog.body,
    h("p", {}, "It stops where it is, and ends as failed. What it has made stays in the stack."),
    context.state.stack.can_undo &&
      h("label", {}, rollback, " Then roll back to the last good revision"),
  );
  dialog.allow();
}

function review(context, { action, ...terms }, title, verb) {
  const name = context.state.stack.stack_name;
  const typed = h("input", {
    autocomplete: "off",
    oninput: () => dialog.allow(typed.value === name),
  });
  const question = field(`To confirm, type ${name}`, typed);
  let shown = null;
  const dialog = open(context, title, verb, async () => {
    try {
      // A delete's approvals name all that it does, and a busy stack must not escape it.
      const route = action === "down" ? action : `${action}?operation=${shown.operation}`;
      await post(context.api(route), { ...terms, approved: approvalsOf(shown.plan) });
    } catch (error) {
      if (error.status !== 409) throw error;
      // Or the second half of a double click would approve a plan that nobody has read.
      dialog.allow(false);
      question.remove();
      fill(dialog.body, button("Make a new plan", makePlan)).firstChild.focus();
      throw error.body?.plan ? new Error("The plan has changed. Nothing was done.") : error;
    }
  });

  function makePlan() {
    fill(dialog.errors);
    typed.value = "";
    loading(
      dialog.body,
      async () => {
        shown = await post(context.api("intention"), { action, ...terms });
        if (action === "down") dialog.body.after(question);
        else dialog.allow();
        return planView(shown);
      },
      "Making a plan…",
    );
  }
  makePlan();
}

function open({ signal, lookNow }, title, verb, work) {
  const [body, errors] = [h("div", { class: "scrolls" }), h("div")];
  const confirm = h("button", { class: "primary danger", disabled: true }, verb);
  const onsubmit = (event) => {
    event.preventDefault();
    acting(confirm, errors, async () => {
      await work();
      dialog.close();
      lookNow();
    });
  };
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "form",
      { onsubmit },
      h("h2", {}, title),
      body,
      errors,
      h(
        "div",
        { class: "actions" },
        button("Go back", () => dialog.close()),
        confirm,
      ),
    ),
  );
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return {
    body,
    errors,
    allow(isAllowed = true) {
      confirm.disabled = !isAllowed;
    },
  };
}
