"""Showing a plan, and asking before anything in use is replaced or deleted."""

from __future__ import annotations

import sys

from hotplate.backends.outcomes import at_stake
from hotplate.cli import plan_text, session
from hotplate.cli.output import Output
from hotplate.problems import BadInput, HotplateError
from hotplate.service.documents import PlanDocument, approval_ids


class TerminalConsent:
    def __init__(self, output: Output, *, is_given: bool, shows_always: bool = True) -> None:
        self._output, self._shows_always = output, shows_always
        self.is_given = is_given
        self._agreed: set[str] = set()
        self._shown: PlanDocument | None = None

    def review(self, plan: PlanDocument) -> None:
        asked = set() if self.is_given else approval_ids(plan) - self._agreed
        if plan != self._shown and (asked or self._shows_always):
            self._shown = plan
            self._output.say("\n".join(plan_text.plan_lines(plan, in_full=False)))
        if not asked:
            return
        if not (sys.stdin and sys.stdin.isatty()):
            raise BadInput(
                f"This replaces or deletes {at_stake(plan)}. "
                "There is no terminal to ask on. Add --yes to go ahead."
            )
        if not session.ask("Go ahead?", self._output):
            raise HotplateError("Nothing was changed.")
        self._agreed |= asked
