// Making or updating a stack: choose files, fill the form, read the plan, and apply just that.

import { get, go, post, root, stackUrl } from "../api.js";
import { fill, h } from "../dom.js";
import { acting, button, count, empty, field, loading, trouble } from "../parts.js";
import { filePicker } from "./files.js";
import { parameterForm } from "./form.js";
import { approvalsOf, planView } from "./plan.js";

export function changePage(id) {
  const api = id ? `stacks/${id}/` : "";
  const heading = h("div", { class: "heading" });
  const [fields, errors, review] = [h("div"), h("div"), h("div")];
  const name = h("input", { required: true, autofocus: true, autocomplete: "off" });
  const submit = h("button", { class: "primary", disabled: true }, "Review the plan");
  const [picker, typed] = [filePicker(loadForm), new Map()];
  let [ready, edits] = [null, 0];

  function outdate() {
    // A plan on the page must be that of the form above it.
    edits += 1;
    fill(review);
  }

  function loadForm() {
    outdate();
    submit.disabled = true;
    if (!id && !picker.hasTemplate) return fill(fields, empty("Choose a template first."));
    const turn = (ready = {});
    loading(fields, async () => {
      const { draft, form } = await picker.draft((sent) => post(`${api}form`, sent));
      Object.assign(turn, { draft, form: parameterForm(form, typed) });
      if (turn === ready) submit.disabled = false;
      return turn.form.element;
    });
  }

  function onsubmit(event) {
    event.preventDefault();
    if (submit.disabled) return;
    acting(submit, errors, async () => {
      outdate();
      const [draft, at] = [{ ...ready.draft, ...ready.form.read() }, edits];
      const answer = await post(`${api}draft`, id ? draft : { name: name.value, draft });
      if (at === edits) fill(review, reviewOf(answer)).firstChild.focus();
    });
  }

  const title = (text, ...above) => {
    document.title = `${text} · Hotplate`;
    fill(
      heading,
      [["Stacks", root], ...above].map(([label, href]) => [
        h("a", { href, class: "muted" }, label),
        h("span", { class: "muted" }, "/"),
      ]),
      h("h1", {}, text),
    );
  };
  if (id) {
    get(`stacks/${id}`).then(
      (stack) => title("Update", [stack.stack_name, stackUrl(stack.stack_name, id)]),
      (error) => fill(errors, trouble(error)),
    );
  } else title("New stack");
  loadForm();

  return h(
    "div",
    { class: "column narrow" },
    heading,
    h(
      "form",
      { onsubmit, oninput: outdate },
      h(
        "section",
        { class: "card padded" },
        h("h2", {}, "Files"),
        !id && field("Stack name", name),
        h(
          "p",
          { class: "muted" },
          id
            ? "The stack keeps its present files, unless you choose others."
            : "Choose a template, with the files and environments that it needs.",
        ),
        picker.element,
      ),
      h(
        "section",
        { class: "card padded" },
        h("h2", {}, "Parameters"),
        fields,
        errors,
        h("div", { class: "actions" }, submit),
      ),
    ),
    review,
  );
}

function reviewOf(answer) {
  const { plan } = answer;
  const [errors, rollback] = [h("div"), h("input", { type: "checkbox" })];
  const atStake = approvalsOf(plan).length;
  const apply = button(
    "Apply",
    () =>
      acting(apply, errors, async () => {
        const { accepted } = await post(`stacks/${plan.stack_id ?? plan.stack_name}/up`, {
          plan,
          rollback: rollback.checked,
        });
        go(stackUrl(plan.stack_name, accepted.operation.stack_id));
      }),
    atStake ? "primary danger" : "primary",
  );
  const agreement = h("input", {
    type: "checkbox",
    onchange: () => (apply.disabled = !agreement.checked),
  });
  apply.disabled = atStake > 0;
  return h(
    "section",
    { class: "card padded", tabindex: -1, "aria-label": "Plan" },
    h("h2", {}, `Plan for ${plan.stack_name}`),
    planView(answer),
    errors,
    h(
      "div",
      { class: "consent" },
      atStake > 0 &&
        h("label", {}, agreement, ` Replace, delete or erase ${count(atStake, "object")} in use`),
      h("label", {}, rollback, " Roll back if it fails"),
    ),
    h("div", { class: "actions" }, apply),
  );
}
