// Calls to the server, and addresses within the console.

export const root = new URL("..", import.meta.url).pathname;
const PROOF = `hotplate-proof ${root}`;
const LONGEST_REST_MS = 10_000;

export class Refusal extends Error {
  constructor(status, body) {
    super(body?.error?.message ?? `The server answered with status ${status}.`);
    Object.assign(this, { status, body });
  }
}

export async function call(method, path, body) {
  const headers = { "X-Hotplate-Console": localStorage.getItem(PROOF) ?? "none" };
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(`${root}api/${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The server cannot be reached.")));
  const answer = await response.json().catch(() => null);
  if (response.status === 401 && path !== "session") dispatchEvent(new Event("signed-out"));
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

export const get = (path, query) =>
  call("GET", query ? `${path}?${new URLSearchParams(query)}` : path);
export const post = (path, body = {}) => call("POST", path, body);

export async function signIn(credentials) {
  const session = await post("session", credentials);
  localStorage.setItem(PROOF, session.proof);
  return session;
}

export async function signOut() {
  await call("DELETE", "session");
  localStorage.removeItem(PROOF);
}

/** Tabs share a session, so one that missed this would act in another project than it names. */
export const whenSessionChanges = (react) =>
  addEventListener("storage", ({ key }) => (key ?? PROOF) === PROOF && react());

export const stackUrl = (name, id) => `${root}stacks/${encodeURIComponent(name)}/${id}`;

export function go(url) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Repeat `look`, which returns how many ms to rest, until aborted. Returns how to look at once. */
export function poll(signal, look, onTrouble) {
  let hurry = () => {};
  let isDue = false;
  const now = () => {
    isDue = true;
    hurry();
  };
  document.addEventListener("visibilitychange", now, { signal });
  (async () => {
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      const started = performance.now();
      let rest = 3000;
      isDue = false;
      if (isFirst || !document.hidden) {
        try {
          rest = await look();
          onTrouble(null);
        } catch (error) {
          onTrouble(error);
        }
      }
      // A large stack is slow to read, and showing it must not crowd out running it.
      const fair = Math.min(4 * (performance.now() - started), LONGEST_REST_MS);
      if (!isDue) await new Promise((done) => setTimeout((hurry = done), Math.max(rest, fair)));
    }
  })();
  return now;
}
