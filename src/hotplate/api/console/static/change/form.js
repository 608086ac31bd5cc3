// The form that a template's parameters make. An empty field takes the default.

import { h } from "../dom.js";
import { asText, empty, field } from "../parts.js";

/** `typed` has what the user has entered, by name, and outlasts a change of files. */
export function parameterForm({ parameters, groups, description }, typed) {
  const controls = new Map(parameters.map((one) => [one.name, control(one, typed)]));
  const fieldOf = (one) => field(one.label, controls.get(one.name), one.description, ...one.rules);
  const grouped = new Set(groups.flatMap((group) => group.parameters));
  return {
    element: [
      description && h("p", { class: "description" }, description),
      groups.map((group) =>
        h(
          "fieldset",
          {},
          h("legend", {}, asText(group.label)),
          group.description && h("p", { class: "muted" }, asText(group.description)),
          h(
            "div",
            { class: "fields" },
            group.parameters.map((name) =>
              fieldOf(parameters.find((one) => one.name === String(name))),
            ),
          ),
        ),
      ),
      h(
        "div",
        { class: "fields" },
        parameters.filter((one) => !grouped.has(one.name)).map(fieldOf),
      ),
      !parameters.length && empty("The template has no parameters."),
    ],
    read() {
      // What is untouched stays on the server, exactly as it is.
      const isKept = (one) =>
        one.has_value && (one.is_hidden ? !typed.get(one.name) : !typed.has(one.name));
      const given = parameters.filter((one) => !isKept(one) && controls.get(one.name).value !== "");
      return {
        keep: parameters.filter(isKept).map((one) => one.name),
        parameters: Object.fromEntries(
          given.map((one) => [one.name, controls.get(one.name).value]),
        ),
      };
    },
  };
}

function control(one, typed) {
  const text = (data) =>
    one.type === "comma_delimited_list" && Array.isArray(data) ? data.join(",") : asText(data);
  const present = typed.get(one.name) ?? (one.value === null ? "" : text(one.value));
  const fallback = one.has_default ? text(one.default) : "";
  const attributes = {
    name: one.name,
    required: !one.has_default && !one.has_value,
    oninput: ({ target }) => typed.set(one.name, target.value),
  };
  if (one.type !== "json") attributes.onkeydown = submitOnEnter;
  const choices = one.type === "boolean" ? ["true", "false"] : one.choices?.map(String);
  let element;
  if (one.is_hidden) {
    const placeholder = one.has_value ? "Unchanged" : one.has_default ? "The default" : "";
    // A password field would drop the line breaks of a pasted key.
    element = h("textarea", {
      ...attributes,
      class: "secret",
      rows: 1,
      spellcheck: "false",
      autocomplete: "off",
      placeholder,
    });
  } else if (choices) {
    element = h(
      "select",
      attributes,
      h("option", { value: "" }, one.has_default ? `Default: ${fallback}` : "Choose…"),
      [...new Set([...choices, present])]
        .filter(Boolean)
        .map((choice) => h("option", { value: choice }, choice)),
    );
  } else {
    element = h("textarea", {
      ...attributes,
      rows: one.type === "json" ? 3 : 1,
      spellcheck: "false",
      placeholder: fallback,
    });
  }
  element.value = present;
  return element;
}

/** A line break that slipped into a password would not be seen. Shift-Enter makes one. */
function submitOnEnter(event) {
  if (
    event.key !== "Enter" ||
    event.shiftKey ||
    event.isComposing ||
    event.target.localName === "select"
  )
    return;
  event.preventDefault();
  event.target.form.requestSubmit();
}
