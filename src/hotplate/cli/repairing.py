"""The commands that find out what is wrong, and put it right."""

from __future__ import annotations

from hotplate.backends.base import Ask, Backend, Target
from hotplate.cli import finding_text as text
from hotplate.cli import session
from hotplate.cli.consent import TerminalConsent
from hotplate.cli.following import follow, report
from hotplate.cli.output import CHANGES, FAILED, INTERRUPTED, OK, Output
from hotplate.problems import HotplateError
from hotplate.service.documents import DriftReport


def why(output: Output, target: Target, name: str) -> int:
    async def command(backend: Backend) -> int:
        diagnosis = await backend.why(name)
        output.result(diagnosis, text.diagnosis_lines(diagnosis))
        return OK

    return session.run(target.backend(output.say), command)


def drift(output: Output, target: Target, name: str, *, detailed: bool) -> int:
    async def command(backend: Backend) -> int:
        found = await backend.drift(name)
        output.result(found, text.drift_lines(found))
        return CHANGES if detailed and found["drifted"] else OK

    return session.run(target.backend(output.say), command)


def fix(output: Output, target: Target, name: str, *, yes: bool, timeout_minutes: float) -> int:
    """Its result is what still differs afterwards."""
    ask = Ask(TerminalConsent(output, is_given=yes), timeout_minutes)

    async def command(backend: Backend) -> int:
        found = await backend.drift(name)
        if _is_repairable(found):
            outcome = await follow(output, backend, await backend.fix(name, ask))
            if outcome.exit_code != OK:
                return report(output, outcome)
            found = await backend.drift(name)
        output.result(found, text.drift_lines(found))
        return FAILED if found["drifted"] else OK

    return session.run(target.backend(output.say), command)


def leftovers(output: Output, target: Target, *, retry: bool, timeout_minutes: float) -> int:
    ask = Ask(TerminalConsent(output, is_given=True, shows_always=False), timeout_minutes)

    async def command(backend: Backend) -> int:
        left = await backend.leftovers()
        stacks = {one["stack_id"]: one["stack_name"] for one in left["leftovers"] if retry}
        for stack_id, name in stacks.items():
            try:
                outcome = await follow(
                    output, backend, await backend.down(stack_id, ask, force=True)
                )
            except HotplateError as error:  # One stack's missing credentials hold up no other.
                output.say(f"{name}: {error}")
                continue
            if outcome.exit_code == INTERRUPTED:
                raise KeyboardInterrupt
        left = await backend.leftovers() if stacks else left
        output.result(left, text.leftover_lines(left["leftovers"]))
        return FAILED if retry and left["leftovers"] else OK

    return session.run(target.backend(output.say), command)


def _is_repairable(found: DriftReport) -> bool:
    return any(
        one["state"] != "changed" or any(each["repair"] != "none" for each in one["properties"])
        for one in found["drifted"]
    )
