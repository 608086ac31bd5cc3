"""Wait conditions: they hold up what depends on them until enough guests have reported."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeVar
from urllib.parse import unquote

from hotplate.resources.common.known import are_known
from hotplate.resources.signals.handles import Handle
from hotplate.resources.signals.reports import FAILURE, SUCCESS, Report, Tally
from hotplate.sdk import (
    Attribute,
    Change,
    LocalType,
    Observation,
    Properties,
    Range,
    ResourceError,
    prop,
)

_TIMEOUT = ("Seconds to wait, from when the condition starts.", Range(1, 43200))
_COUNT = ("How many reports of success, with different ids, it needs.", Range(1))
_DATA = Attribute("A JSON object with each report's data under its id.", "string")
_KEY_IN_URL = re.compile(r"[?&]AWSAccessKeyId=(\w+)")
_KEY = re.compile(r"[0-9a-f]{32}")
_OBJECT_IN_URL = re.compile(r"/([^/?]+)\?temp_url_sig=")
_LONGEST_REASONS = 2000


class WaitProperties(Properties):
    handle: str = prop("A reference to the handle that guests report to.")
    timeout: float = prop(*_TIMEOUT)
    count: int = prop(*_COUNT, default=1, update=True)


class CfnWaitProperties(Properties):
    handle: str = prop("A reference to the handle that guests report to.", key="Handle")
    timeout: int = prop(*_TIMEOUT, key="Timeout")
    count: int = prop(*_COUNT, key="Count", default=1, update=True)


class SwiftSignalProperties(Properties):
    handle: str = prop("A reference to the OS::Heat::SwiftSignalHandle that guests report to.")
    timeout: float = prop(*_TIMEOUT)
    count: int = prop(_COUNT[0], Range(1, 1000), default=1)


P = TypeVar("P", WaitProperties, CfnWaitProperties, SwiftSignalProperties)


class Condition(LocalType[P]):
    echoes_properties = False
    advice = (
        "Read the guest's console log, and check that it can reach the handle's URL. "
        "To report in its stead, use `hotplate signal` on the handle."
    )

    _fault_prefix: ClassVar[str] = "WaitCondition"

    @classmethod
    def expects_guests(cls, props: P) -> bool:
        """A handle that is yet to be made speaks for itself."""
        is_made = are_known(props, "handle", "Handle")
        return is_made and bool(_KEY.fullmatch(_handle_id(props.handle)))

    async def finish(self) -> None:
        await self._wait()

    async def update(self, change: Change[P]) -> None:
        await self._wait()

    def export(self) -> dict[str, Any]:
        return {"data": self.context.memo.get("data", "{}")}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        self.context.memo["data"] = str(data.get("data", "{}"))
        return self.id or self.context.default_name

    async def attribute(self, name: str) -> Any:
        return self.context.memo.get("data", "{}") if name in self.attributes else None

    async def _wait(self) -> None:
        handle, tally, count = self._handle(), Tally(), self.props.count
        ends_at = await self._deadline()

        async def probe() -> Observation:
            # The time is read first, so that the look that gives up has seen all that was in time.
            is_late = self.context.now() >= ends_at
            tally.add(await handle.reports(after=tally.last_number))
            failures = [one for one in tally.saying(FAILURE).values() if not handle.is_spent(one)]
            if failures:
                await handle.spend(failures)
                raise ResourceError(f"{self._fault_prefix}Failure: {_reasons(failures)}")
            successes = tally.saying(SUCCESS)
            if len(successes) >= count:
                return Observation.ready({sender: one.data for sender, one in successes.items()})
            seen = f"{len(successes)} of {count} received"
            if is_late:
                timeout = self.props.timeout
                raise ResourceError(f"{self._fault_prefix}Timeout: {seen} in {timeout:g} s.")
            if handle.is_deaf:
                raise ResourceError("No guest can reach its handle. Add --public-url.")
            return Observation.pending(seen)

        found = await self.context.until_guests(f"signals to {handle.context.name}", probe)
        # Kept as it is now: a late report must not change, or replace, whatever uses it.
        self.context.memo["data"] = json.dumps(found.body)

    async def _deadline(self) -> float:
        """It holds across restarts, and each operation has its own."""
        context, memo = self.context, self.context.memo
        if memo.get("operation") != context.operation:
            memo.update(operation=context.operation, ends_at=context.now() + self.props.timeout)
            await context.save()
        return float(memo["ends_at"])

    def _handle(self) -> Handle[Any]:
        handle = self.context.peer(_handle_id(self.props.handle))
        if not isinstance(handle, Handle):
            raise ResourceError(
                "Its handle is not a wait handle of this stack, or of one that it is nested with. "
                "Give a reference to one."
            )
        return handle


class WaitCondition(Condition[WaitProperties]):
    """Waits until enough guests have reported success to a handle. One failure fails it."""

    name = "OS::Heat::WaitCondition"
    properties = WaitProperties
    attributes = {"data": _DATA}


class CfnWaitCondition(Condition[CfnWaitProperties]):
    """Waits until enough guests have reported success to a handle. One failure fails it."""

    name = "AWS::CloudFormation::WaitCondition"
    properties = CfnWaitProperties
    attributes = {"Data": _DATA}


class SwiftSignal(Condition[SwiftSignalProperties]):
    """Waits until enough guests have reported success through Swift. One failure fails it."""

    name = "OS::Heat::SwiftSignal"
    service = "swift"
    properties = SwiftSignalProperties
    attributes = {"data": _DATA}

    _fault_prefix = "SwiftSignal"

    async def attribute(self, name: str) -> Any:
        data = await super().attribute("data")
        return {"data": data} if name == "show" else data


def _handle_id(reference: str) -> str:
    in_url = _KEY_IN_URL.search(reference) or _OBJECT_IN_URL.search(reference)
    return unquote(in_url[1]) if in_url else reference


def _reasons(reports: Iterable[Report]) -> str:
    """The ellipsis marks the cut, so that a secret which is cut in two is still masked."""
    text = ";".join(str(report.reason) for report in reports)
    return text if len(text) <= _LONGEST_REASONS else text[:_LONGEST_REASONS] + "…"
