// The top of a stack's page: why it failed, or what it is waiting for.

import { get, post } from "../api.js";
import { h, refresh } from "../dom.js";
import { acting, button, count, duration, isRoutine, stateOf } from "../parts.js";

const MOST_WAITS = 3;

export function bannerView(context) {
  const element = h("div");
  const link = (path) => button(path, () => context.select(path), "link");
  const notice = (kind, title, ...content) =>
    h(
      "section",
      { class: `notice banner ${kind}`, "aria-label": title },
      h("h2", {}, title),
      h("div", {}, content),
    );
  let [askedAt, diagnosis] = [null, null];

  function failure(stack, [first, ...others]) {
    if (!first) return notice("failed", "Root cause", h("p", {}, stack.stack_status_reason));
    const found = diagnosis?.resources.find((one) => one.path.split("#")[0] === first.path);
    const isOwnStory =
      !stack.is_running && !isRoutine(stack) && !stack.stack_status_reason.includes(first.reason);
    return notice(
      "failed",
      "Root cause",
      isOwnStory && h("p", {}, stack.stack_status_reason),
      h("p", {}, link(first.path), ": ", first.reason),
      found?.holders.map((one) =>
        h("p", {}, `${one.kind} ${one.path ?? (one.name || one.id)} holds ${one.holds}.`),
      ),
      h(
        "p",
        { class: "muted" },
        found?.advice.split("`").map((text, index) => (index % 2 ? h("code", {}, text) : text)),
        others.length > 0 && [
          ` ${count(others.length, "other resource")} failed too, starting with `,
          link(others[0].path),
          ".",
        ],
      ),
    );
  }

  function waiting(stack, waits) {
    return notice(
      "running",
      "Waiting",
      waits
        .slice(0, MOST_WAITS)
        .map(({ path, waiting: wait, since }) =>
          h(
            "p",
            {},
            link(path),
            " waits for ",
            wait?.for ?? "its step to end",
            h(
              "span",
              { class: "muted" },
              ` · ${duration(Math.max(1, Math.round(stack.now - (wait?.since ?? since))))}`,
              wait?.seen && ` · last seen: ${wait.seen}`,
            ),
          ),
        ),
      waits.length > MOST_WAITS &&
        h("p", { class: "muted" }, `And ${waits.length - MOST_WAITS} more.`),
      !waits.length && h("p", { class: "muted" }, "The next step is about to begin."),
    );
  }

  function interrupted() {
    const errors = h("div");
    const resume = ({ target }) =>
      acting(target, errors, () => post(context.api("resume")).then(context.lookNow));
    return notice(
      "caution",
      "Interrupted",
      h(
        "p",
        {},
        "No process is running this stack's operation. ",
        context.canWrite && button("Resume", resume, "link"),
      ),
      errors,
    );
  }

  function update({ stack, tree }) {
    const hasFailed = stateOf(stack.stack_status) === "failed";
    const { causes } = tree;
    const waits = tree.all
      .filter((one) => one.waiting || (one.state === "running" && !one.tally.running))
      .sort((a, b) => (a.waiting?.since ?? a.since) - (b.waiting?.since ?? b.since));
    if (hasFailed && stack.mark && askedAt !== stack.mark) {
      // It asks the cloud who is in the way, so it is slow, and the banner does without it if need be.
      [askedAt, diagnosis] = [stack.mark, null];
      get(context.api("why")).then(
        (found) => {
          diagnosis = found;
          update(context.state);
        },
        () => {},
      );
    }
    refresh(element, [stack.mark || stack.now, diagnosis], () => {
      if (stack.interrupted) return interrupted();
      if (hasFailed || (causes.length && !stack.is_running)) return failure(stack, causes);
      if (stack.is_running) {
        // After a failure, what is under way may take long to settle.
        const fresh = causes.filter((one) => one.since >= stack.updated_at);
        return [fresh.length > 0 && failure(stack, fresh), waiting(stack, waits)];
      }
      return (
        !isRoutine(stack) && notice("caution", "Outcome", h("p", {}, stack.stack_status_reason))
      );
    });
  }
  return { element, update };
}
