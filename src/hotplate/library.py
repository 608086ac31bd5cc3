"""Internal. The Python API, whose public names are imported from `hotplate`."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from hotplate.backends.base import Ask, Backend, Target
from hotplate.backends.door import Door
from hotplate.backends.outcomes import as_left_by, at_stake, see_through
from hotplate.limits import InputLimits
from hotplate.problems import BadInput as BadInput
from hotplate.problems import HotplateError as HotplateError
from hotplate.problems import Problem
from hotplate.records import check_stack_name
from hotplate.service.documents import (
    Accepted,
    PlanDocument,
    SavedPlan,
    StackDocument,
    approval_ids,
)
from hotplate.service.documents import Verdict as Verdict
from hotplate.template import Sources, gather
from hotplate.template.sources import from_disk

Plan: TypeAlias = SavedPlan
Stack: TypeAlias = StackDocument

_File: TypeAlias = str | os.PathLike[str]
_T = TypeVar("_T")
_Opened = TypeVar("_Opened")

_log = logging.getLogger("hotplate")
_log.addHandler(logging.NullHandler())


class NeedsApproval(BadInput):
    """Nothing was changed, because `changes` would replace, erase or delete what is in use."""

    def __init__(self, plan: PlanDocument) -> None:
        super().__init__(f"This replaces or deletes {at_stake(plan)}. Pass yes=True to go ahead.")
        self.changes = [change for change in plan["changes"] if change["approval_id"]]


class OperationFailed(HotplateError):
    """The operation began, and failed or was overtaken. `stack` has what it left."""

    def __init__(self, stack: Stack) -> None:
        status, reason = stack["stack_status"], stack["stack_status_reason"]
        super().__init__(f"{stack['stack_name']}: {status}: {reason}")
        self.stack = stack


def validate(
    template: _File,
    *,
    environments: Sequence[_File] = (),
    parameters: Mapping[str, Any] | None = None,
) -> Verdict:
    """Report every mistake that shows without a cloud. Parameters need no values."""
    sources = _read(template, environments, parameters)
    return _run(_target().reference(_notify), lambda reference: reference.validate(sources))


def plan(
    name: str,
    template: _File,
    *,
    environments: Sequence[_File] = (),
    parameters: Mapping[str, Any] | None = None,
    cloud: str | None = None,
) -> Plan:
    """Say what `up` would change, and why. Nothing is changed."""
    check_stack_name(name, or_id=True)
    sources = _read(template, environments, parameters)
    return _run(_target(cloud).backend(_notify), lambda backend: backend.plan(name, sources))


def up(
    name: str,
    template: _File | None = None,
    *,
    environments: Sequence[_File] = (),
    parameters: Mapping[str, Any] | None = None,
    plan: Plan | None = None,
    cloud: str | None = None,
    yes: bool = False,
    rollback: bool = False,
    timeout_minutes: float = 60,
    public_url: str | None = None,
    listen: str | None = None,
) -> Stack:
    """Create a stack or update it, from a template or a plan, and wait until that has ended.

    A plan is its own approval. Otherwise replacing or deleting anything takes `yes`.
    """
    check_stack_name(name, or_id=True)
    _demand_booleans(yes=yes, rollback=rollback)
    wanted: Sources | Plan
    if template is not None and plan is None:
        wanted = _read(template, environments, parameters)
    elif plan is not None and template is None and not (environments or parameters):
        wanted = _checked(plan)
    else:
        raise BadInput("Give either a template, or a plan with no environments or parameters.")
    ask = Ask(_Consent(yes or plan is not None), timeout_minutes)

    async def work(backend: Backend) -> Stack:
        accepted = await backend.up(name, wanted, ask, rollback=rollback)
        return await _outcome(backend, accepted, with_rollback=rollback)

    return _run(_target(cloud, public_url, listen).backend(_notify), work)


def down(
    name: str,
    *,
    cloud: str | None = None,
    yes: bool = False,
    timeout_minutes: float = 60,
    public_url: str | None = None,
    listen: str | None = None,
) -> Stack:
    """Delete a stack in whatever state it is, which takes `yes`, and wait until it has gone."""
    check_stack_name(name, or_id=True)
    _demand_booleans(yes=yes)
    ask = Ask(_Consent(yes), timeout_minutes)

    async def work(backend: Backend) -> Stack:
        return await _outcome(backend, await backend.down(name, ask, force=False))

    return _run(_target(cloud, public_url, listen).backend(_notify), work)


@dataclass
class _Consent:
    is_given: bool

    def review(self, plan: PlanDocument) -> None:
        if not self.is_given and approval_ids(plan):
            raise NeedsApproval(plan)


async def _outcome(backend: Backend, accepted: Accepted, *, with_rollback: bool = False) -> Stack:
    operation = accepted["operation"]
    await see_through(backend, operation, with_rollback=with_rollback)
    ended = await backend.operation(operation["stack_id"], operation["number"])
    stack = as_left_by(ended, await backend.stack(operation["stack_id"], or_deleted=True))
    if not ended["status"].endswith("_COMPLETE"):
        raise OperationFailed(stack)
    return stack


def _read(
    template: _File, environments: Sequence[_File], parameters: Mapping[str, Any] | None
) -> Sources:
    if isinstance(environments, str | os.PathLike):
        raise BadInput("`environments` must be a list of files, even if there is only one.")
    values: dict[str, Any] = {}
    for key, value in (parameters or {}).items():
        try:
            values |= json.loads(
                json.dumps({key: value}, allow_nan=False, ensure_ascii=False).encode()
            )
        except (TypeError, ValueError, RecursionError):
            # It is not quoted, because it may be a password.
            raise BadInput(f"The value of the parameter {key!r} is not JSON data.") from None
    read = from_disk(InputLimits.from_environment(os.environ))
    return gather(os.fspath(template), [os.fspath(one) for one in environments], values, read)


def _demand_booleans(**arguments: object) -> None:
    """The string "no" must not pass for consent."""
    for name, value in arguments.items():
        if not isinstance(value, bool):
            raise BadInput(f"`{name}` must be True or False.")


def _checked(plan: Plan) -> Plan:
    from hotplate.service.conformance import conforming  # Slow to import.

    try:
        return conforming(plan, SavedPlan, exactly=True)
    except ValueError:
        raise BadInput("`plan` is not what `hotplate.plan` returned.") from None


def _target(
    cloud: str | None = None, public_url: str | None = None, listen: str | None = None
) -> Target:
    if cloud == "":  # An unset variable must not send a stack to the default cloud.
        raise BadInput("`cloud` must not be empty.")
    return Target.chosen(None, cloud, Door.chosen(public_url, listen))


def _run(
    opening: contextlib.AbstractAsyncContextManager[_Opened],
    work: Callable[[_Opened], Awaitable[_T]],
) -> _T:
    async def main() -> _T:
        async with opening as opened:
            return await work(opened)

    if _is_on_event_loop():
        raise BadInput("This call blocks. From async code, pass it to `asyncio.to_thread`.")
    return asyncio.run(main())


def _is_on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _notify(message: Problem | str) -> None:
    _log.log(logging.WARNING if isinstance(message, Problem) else logging.INFO, "%s", message)
