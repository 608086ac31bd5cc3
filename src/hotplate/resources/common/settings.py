"""Types that make no object, but change one that may be somebody else's, and change it back."""

from __future__ import annotations

import abc
import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any, ClassVar, TypeVar

from hotplate.sdk import (
    Change,
    Claim,
    CloudError,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
)

P = TypeVar("P", bound=Properties)


class Setting(ResourceType[P]):
    """Its create writes nothing. Each later write is repeatable, and first noted in the memo."""

    @abc.abstractmethod
    async def apply(self) -> None:
        """Make the cloud as the properties say, and undo what they no longer say."""

    async def create(self) -> str:
        return self.context.default_name

    async def find(self) -> str:
        return self.context.default_name

    async def observe(self) -> Observation:
        return Observation.ready()

    async def finish(self) -> None:
        await self.apply()

    async def update(self, change: Change[P]) -> None:
        await self.apply()

    async def observe_deletion(self) -> Observation:
        return Observation.ready()

    @classmethod
    def unsettled_by_deleting(cls, props: P) -> Iterable[str]:
        return [name for name, schema in props.schemas().items() if schema.update]


class Additions(Setting[P]):
    """Adds items to a set in the cloud. It only ever removes those that it has added."""

    listed_in: ClassVar[str]
    """The property that lists the items."""

    claim_kind: ClassVar[str]
    """Each item is a claim of this kind, so that it can pass to another resource."""

    @classmethod
    @abc.abstractmethod
    def items(cls, props: P) -> list[str]: ...

    @abc.abstractmethod
    async def held(self) -> Collection[str]:
        """Return at least those of its items that the cloud has."""

    @abc.abstractmethod
    async def add(self, item: str) -> None: ...

    @abc.abstractmethod
    async def remove(self, item: str) -> None:
        """It may be gone already."""

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        return [Claim(cls.claim_kind, item) for item in cls.items(props)]

    @classmethod
    def detaches(cls, props: P, claim: Claim) -> str | None:
        return cls.listed_in if claim.kind == cls.claim_kind else None

    @property
    def added(self) -> list[str]:
        return list(self.context.memo.get("added", ()))

    async def apply(self) -> None:
        wanted, held = self.items(self.props), await self.held()
        for item in dict.fromkeys(wanted):
            if item not in held:
                await self._add_as_ours(item)
        await self._take_back(item for item in self.added if item not in wanted)

    async def release(self, claim: Claim) -> None:
        await self._take_back(item for item in self.added if item == claim.key)

    async def delete(self) -> None:
        await self._take_back(self.added)

    async def _add_as_ours(self, item: str) -> None:
        self.context.memo["added"] = list(dict.fromkeys([*self.added, item]))
        await self.context.save()
        try:
            await self.add(item)
        except CloudError as error:
            # Taking it back would be refused as well, and keep the stack from being deleted.
            if not (error.transient or error.may_have_happened):
                await self._forget(item)
            raise

    async def _take_back(self, items: Iterable[str]) -> None:
        for item in items:
            await self.remove(item)
            await self._forget(item)

    async def _forget(self, item: str) -> None:
        self.context.memo["added"] = [other for other in self.added if other != item]
        await self.context.save()

    def export(self) -> dict[str, Any]:
        return {"added": json.dumps(self.added)}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat keeps no such list, and would remove them all."""
        items = self.items(self.props)
        added = exported(data, "added", list) if "added" in data else items
        self.context.memo["added"] = [item for item in items if item in added]
        return self.context.default_name


def exported(data: Mapping[str, Any], key: str, shape: type) -> Any:
    try:
        value = json.loads(data[key])
    except (ValueError, TypeError, RecursionError):
        value = None
    if not isinstance(value, shape):
        raise ResourceError(f"{key} in its resource_data is not as abandoning a stack gives it.")
    return value
