// Choosing a template's files. Only those that it names are read and sent.

import { fill, h } from "../dom.js";
import { field } from "../parts.js";

const DOCUMENT = /\.(ya?ml|json|template|env)$/i;
const keyed = (names) => new RegExp(`(^|[{,])[ \\t]*["']?(${names})["']?\\s*:`, "m");
const VERSION_KEY = keyed("heat_template_version|(AWS|Heat)TemplateFormatVersion");
const ENVIRONMENT_KEY = keyed("parameters|parameter_defaults|resource_registry");
const baseName = (path) => path.split("/").at(-1);

export function filePicker(onchange) {
  const chosen = new Map();
  const roles = h("div");
  let [template, environments] = [null, new Set()];

  async function add({ target }) {
    // macOS spells an accent in a file's name otherwise than an editor does.
    for (const file of target.files)
      chosen.set((file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name).normalize(), file);
    const isOnlyOne = chosen.size === 1;
    target.value = ""; // So that the same file, once edited, can be chosen again.
    const names = [...chosen.keys()].filter((name) => isOnlyOne || DOCUMENT.test(name)).sort();
    const texts = await Promise.all(names.map((name) => gist(chosen.get(name))));
    const templates = names.filter((_, index) => isOnlyOne || VERSION_KEY.test(texts[index]));
    const isNamed = (name) =>
      texts.some((text, index) => names[index] !== name && text.includes(baseName(name)));
    template ??= templates.find((name) => !isNamed(name)) ?? templates[0] ?? null;
    const toggle = (name) => {
      if (!environments.delete(name)) environments.add(name);
      onchange();
    };
    const others = names.filter(
      (name, index) =>
        !templates.includes(name) && (ENVIRONMENT_KEY.test(texts[index]) || !isNamed(name)),
    );
    fill(
      roles,
      template
        ? field(
            "Template",
            h(
              "select",
              {
                onchange(event) {
                  template = event.target.value;
                  onchange();
                },
              },
              templates.map((name) =>
                h("option", { value: name, selected: name === template }, name),
              ),
            ),
          )
        : h("p", { class: "notice caution" }, "None of these files is a template."),
      others.length > 0 &&
        h(
          "fieldset",
          {},
          h("legend", {}, "Environments. Those that you tick later win"),
          others.map((name) =>
            h(
              "label",
              {},
              h("input", {
                type: "checkbox",
                checked: environments.has(name),
                onchange: () => toggle(name),
              }),
              ` ${name}`,
            ),
          ),
        ),
    );
    onchange();
  }

  /** A file that was chosen by itself has no folder, so its name alone must do. */
  function find(written) {
    const path = written.normalize();
    const loose = chosen.get(baseName(path));
    return chosen.get(path) ?? (loose?.webkitRelativePath ? null : loose);
  }

  const picker = (label, more) =>
    h("label", { class: "button" }, label, h("input", { type: "file", onchange: add, ...more }));
  return {
    element: h(
      "div",
      {},
      h(
        "p",
        { class: "row" },
        picker("Choose files", { multiple: true }),
        picker("Choose a folder", { webkitdirectory: true }),
      ),
      roles,
    ),
    get hasTemplate() {
      return template !== null;
    },

    /** Return the draft and its form. `ask` gets a draft's form, which may name missing files. */
    async draft(ask) {
      const draft = template ? { template, environments: [...environments], files: {} } : {};
      let missing = template ? [template, ...environments] : [];
      for (;;) {
        const absent = missing.filter((path) => !find(path));
        if (absent.length)
          throw new Error(
            `The template also needs ${absent.join(", ")}. Add that with Choose files.`,
          );
        const twin = missing.find((path) =>
          [...missing, ...Object.keys(draft.files)].some(
            (other) => other !== path && find(other) === find(path),
          ),
        );
        if (twin)
          throw new Error(`Several folders have a ${baseName(twin)}, so choose the whole folder.`);
        for (const path of missing) draft.files[path] = await base64(find(path));
        const form = await ask(draft);
        if (!(missing = form.missing).length) return { draft, form };
      }
    },
  };
}

const base64 = async (file) => (await read(file, "readAsDataURL")).split(",")[1] ?? "";

/** Enough to guess a file's role. Unlike Blob.text, readAsText heeds a UTF-16 mark everywhere. */
async function gist(file) {
  const text = await read(file.slice(0, 1 << 20), "readAsText").catch(() => "");
  return text.normalize().replace(/^[ \t]*#.*/gm, "");
}

const read = (file, how) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () =>
      reject(new Error(`${file.name} cannot be read. If it has changed, choose it again.`));
    reader[how](file);
  });
