import { signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { acting, button, field } from "./parts.js";

const input = (name, more) => h("input", { name, required: true, ...more });

const passwordFields = () => [
  field("User", input("user", { autocomplete: "username", autofocus: true })),
  field("Password", input("password", { type: "password", autocomplete: "current-password" })),
  field("Project", input("project")),
  h(
    "div",
    { class: "row" },
    field("User's domain", input("user_domain", { value: "Default" })),
    field("Project's domain", input("project_domain", { value: "Default" })),
  ),
];

const tokenField = (auth) =>
  field(
    "Token",
    input("token", { type: "password", autofocus: true }),
    auth === "keystone"
      ? "A project-scoped token, as from: openstack token issue"
      : "The server's shared token. With hotplate ui, open the link that it printed.",
  );

export function signInPage(auth, onSignedIn) {
  document.title = "Sign in · Hotplate";
  const errors = h("div");
  const form = h("form", {
    class: "card sign-in",
    onsubmit(event) {
      event.preventDefault();
      const given = Object.fromEntries(new FormData(form));
      acting(form, errors, async () =>
        onSignedIn(await signIn("token" in given ? given : { login: given })),
      );
    },
  });
  const draw = (hasPassword) =>
    fill(
      form,
      h("h1", {}, "Sign in"),
      hasPassword ? passwordFields() : tokenField(auth),
      errors,
      h("button", { class: "primary" }, "Sign in"),
      auth === "keystone" &&
        button(
          hasPassword ? "Use a token" : "Use a password",
          () => draw(!hasPassword).querySelector("input").focus(),
          "quiet",
        ),
    );
  return draw(auth === "keystone");
}
