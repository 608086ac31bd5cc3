// The bar at the top, and choosing the page that an address names.

import { get, go, root, signIn, signOut, whenSessionChanges } from "./api.js";
import { changePage } from "./change/page.js";
import { fill, h } from "./dom.js";
import { listPage } from "./list.js";
import { button, trouble } from "./parts.js";
import { signInPage } from "./sign-in.js";
import { stackPage } from "./stack/page.js";

const page = document.getElementById("page");
let session = null;
let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  drawBar();
  const context = { signal: leaving.signal, canWrite: session.user?.can_write };
  const [first, name, id, last] = location.pathname.slice(root.length).split("/");
  if (!session.user) fill(page, signInPage(session.auth, begin));
  else if (first === "new" || last) fill(page, changePage(id));
  else fill(page, name ? stackPage(context, id) : listPage(context));
  (page.querySelector("[autofocus]") ?? page).focus();
}

function begin(begun) {
  session = begun;
  show();
}

function drawBar() {
  const { auth, user } = session;
  fill(
    document.getElementById("bar"),
    h(
      "a",
      { href: root, class: "brand" },
      h("img", { src: `${root}static/icon.svg`, alt: "" }),
      "Hotplate",
    ),
    user?.name &&
      h(
        "span",
        { class: "muted" },
        `${user.name} in ${user.project}`,
        !user.can_write && " (read only)",
      ),
    button("Switch theme", switchTheme, "quiet"),
    user && auth !== "none" && button("Sign out", () => signOut().then(end, fail), "quiet"),
  );
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("hotplate-theme", (dataset.theme = isDark ? "light" : "dark"));
}

const end = () => session.user && begin({ ...session, user: null });
const fail = (error) => fill(page, h("div", { class: "column" }, trouble(error)));

async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", location.pathname + location.search);
  const found = await get("session");
  // Not under Keystone, where a link could sign its reader in to a stranger's project.
  begin(token && found.auth === "token" ? await signIn({ token }).catch(() => found) : found);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link.href);
  }
});
addEventListener("popstate", () => (location.hash || !session ? start().catch(fail) : show()));
addEventListener("signed-out", end);
whenSessionChanges(() => start().catch(fail));
start().catch(fail);
