"""OS::Heat::TestResource."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Iterator
from typing import Any

from hotplate.resources.heat.delay import pause
from hotplate.sdk import Attribute, Change, Invalid, LocalType, Properties, ResourceError, prop

_LISTINGS = {
    ("nova", "servers"): "servers",
    ("nova", "flavors"): "flavors",
    ("cinder", "volumes"): "volumes",
    ("glance", "images"): "images",
}


class ActionWaits(Properties):
    create: float | None = prop("Seconds that a create takes.")
    update: float | None = prop("Seconds that an update takes.")
    delete: float | None = prop("Seconds that a delete takes.")


class TestProperties(Properties):
    value: str = prop("Comes back as the attribute output.", default="test_string", update=True)
    fail: bool = prop("Fail every create and update.", default=False, update=True)
    update_replace: bool = prop("Replace on any change.", default=False, update=True)
    update_replace_value: str | None = prop("A change to this replaces the resource.")
    wait_secs: float = prop(
        "Seconds that each action takes. Below 0, it lasts until the stack times out.",
        default=0,
        update=True,
    )
    action_wait_secs: ActionWaits | None = prop("Overrides wait_secs by action.", update=True)
    attr_wait_secs: float = prop("Seconds that reading the output takes.", default=0, update=True)
    constraint_prop_secs: float = prop(
        "Seconds spent checking, before a create.", default=0, update=True
    )
    client_name: str = prop(
        "With entity_name, a service that each action makes a listing call to.",
        default="",
        update=True,
    )
    entity_name: str = prop("What that call lists, such as servers.", default="", update=True)

    def check(self) -> Iterator[Invalid]:
        pair = (self.client_name, self.entity_name)
        if all(pair) and pair not in _LISTINGS:
            choices = ", ".join(" with ".join(pair) for pair in _LISTINGS)
            yield Invalid(f"client_name and entity_name must be one of: {choices}.")


class TestResource(LocalType[TestProperties]):
    """Is slow, fails or is replaced on request, for testing templates and engines."""

    name = "OS::Heat::TestResource"
    properties = TestProperties
    attributes = {"output": Attribute("The property value.")}

    @classmethod
    def replaced_by(cls, name: str, old: TestProperties, new: TestProperties) -> bool:
        return new.update_replace or super().replaced_by(name, old, new)

    async def prepare(self) -> None:
        await pause(self.context, "check", self.props.constraint_prop_secs)

    async def finish(self) -> None:
        await self._act("create")

    async def update(self, change: Change[TestProperties]) -> None:
        await self._act("update")

    async def delete(self) -> None:
        await self._act("delete")

    async def attribute(self, name: str) -> Any:
        await asyncio.sleep(self.props.attr_wait_secs)
        return self.props.value if name == "output" else None

    async def _act(self, action: str) -> None:
        props = self.props
        if key := _LISTINGS.get((props.client_name, props.entity_name)):
            await self.cloud.service(props.client_name).list(key, key=key)
        seconds = getattr(props.action_wait_secs, action, None)
        seconds = props.wait_secs if seconds is None else seconds
        # An endless delete would be a stack that is stuck for good.
        if seconds < 0 and action != "delete":
            await self.context.sleep(math.inf, "ever, as wait_secs asks")
        await pause(self.context, f"{action} {seconds}", seconds)
        if props.fail and action != "delete":
            raise ResourceError("Test resource failed, as its property fail asks.")
