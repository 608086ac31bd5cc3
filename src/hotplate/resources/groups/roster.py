"""Groups whose members have generated names. The memo says which they have, oldest first."""

from __future__ import annotations

import abc
import base64
import hashlib
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from hotplate.resources.groups import members
from hotplate.sdk import (
    Child,
    Existing,
    Invalid,
    NestType,
    Properties,
    ScalableType,
    Situation,
)

P = TypeVar("P", bound=Properties)

_SIZINGS_REMEMBERED = 20


class Sizing(NamedTuple):
    least: int
    most: int
    desired: int | None

    def check(self, names: tuple[str, str, str], room: int) -> Iterator[Invalid]:
        """`names` are those of the three properties."""
        least, most, desired = names
        yield from members.too_many(least, self.least, room)
        if self.least > self.most:
            yield Invalid(f"{least} must not be greater than {most}.", (least,))
        elif self.desired is not None:
            yield from members.too_many(desired, self.desired, room)
            if not self.least <= self.desired <= self.most:
                yield Invalid(f"{desired} must be between {least} and {most}.", (desired,))


class RosteredGroup(NestType[P]):
    @abc.abstractmethod
    def sizing(self) -> Sizing: ...

    @classmethod
    def roster(cls, memo: Mapping[str, Any]) -> list[str]:
        return list(memo.get("members", ()))

    def follow(self, situation: Situation) -> list[str]:
        """Bring the roster in line with moves and with the template, and return it."""
        memo = self.context.memo
        arrived = [name for name, one in situation.existing.items() if one.has_arrived]
        if joining := [name for name in arrived if name not in self.roster(memo)]:
            memo["members"] = [*self.roster(memo), *joining]
            size = min(len(memo["members"]), self.sizing().most)
            self._fit(size, situation.existing, oldest_go_first=True)
        self._follow_sizing(situation)
        return self.roster(memo)

    def spare_names(self) -> Iterator[str]:
        return (self._name(f"spare {number}") for number in itertools.count())

    def resource_named(self, child: Child, name: str) -> str:
        """The names cannot be known beforehand, so a number counts from the oldest."""
        return dict(zip(map(str, itertools.count()), child.resources, strict=False)).get(name, name)

    def export(self) -> dict[str, Any]:
        return {"oldest_first": self.roster(self.context.memo)}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """However it was scaled, it has the members that it comes with."""
        names = [str(name) for name in data.get("members", ())]
        if isinstance(order := data.get("oldest_first"), list):
            ages = {str(name): position for position, name in enumerate(order)}
            names.sort(key=lambda name: ages.get(name, len(ages)))
        self.context.memo.update(members=names, sizing=list(self.sizing()))
        return await self.create()

    def _follow_sizing(self, situation: Situation) -> None:
        """Only a change to the sizes in the template overrules what scaling has made of them."""
        wanted, memo = self.sizing(), self.context.memo
        sizing, last = list(wanted), memo.get("sizing")
        if sizing == last:
            return
        size = len(self.roster(memo))
        earlier: list[list[Any]] = memo.get("earlier_sizes", [])
        if last is not None:
            earlier = [[last, size], *(pair for pair in earlier if pair[0] != last)]
        if wanted.desired is not None and (last is None or last[2] != sizing[2]):
            size = wanted.desired
        if situation.is_rollback:
            size = next((had for under, had in earlier if under == sizing), size)
        memo.update(sizing=sizing, earlier_sizes=earlier[:_SIZINGS_REMEMBERED])
        size = min(max(size, wanted.least), wanted.most)
        if size != len(self.roster(memo)):
            memo["is_resized"] = True
        self._fit(size, situation.existing, oldest_go_first=not situation.is_rollback)

    def _fit(self, size: int, existing: Mapping[str, Existing], *, oldest_go_first: bool) -> None:
        memo = self.context.memo
        names = self.roster(memo)

        def worth(name: str) -> tuple[bool, bool, bool]:
            if (one := existing.get(name)) is None:
                return False, False, False
            return one.was_ready, one.is_protected or one.has_arrived, not one.is_failed

        leaving = sorted(names if oldest_go_first else reversed(names), key=worth)
        gone = set(leaving[: max(len(names) - size, 0)])
        # One that an unfinished shrink has left standing is better than a new one.
        listed = set(names)
        sound = (name for name, one in existing.items() if one.was_ready and not one.is_failed)
        standing = [name for name in sound if name not in listed]
        names = standing[: max(size - len(names), 0)] + [name for name in names if name not in gone]
        while len(names) < size:
            memo["made"] = memo.get("made", 0) + 1
            names.append(self._name(str(memo["made"])))
        memo["members"] = names

    def _name(self, key: str) -> str:
        """Not random, so that a preview names the members as the run will."""
        digest = hashlib.sha256(f"{self.context.marker} {key}".encode()).digest()
        return base64.b32encode(digest).decode()[:12].lower()


class ScalableGroup(RosteredGroup[P], ScalableType[P]):
    def resize(self, size: int, existing: Mapping[str, Existing]) -> None:
        self._fit(size, existing, oldest_go_first=True)

    async def finish(self) -> None:
        if self.context.memo.pop("is_resized", False):
            self.start_cooldown()
