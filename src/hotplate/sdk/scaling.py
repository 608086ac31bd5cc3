"""Groups that signals resize between a stack's updates, and the policies that take the signals."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from hotplate.sdk.nesting import Existing, NestType
from hotplate.sdk.resource import LocalType, P


@dataclass(frozen=True, slots=True, kw_only=True)
class Adjustment:
    group: str  # The id of a `ScalableType` in the same tree.
    resize: Callable[[int], int]  # From its present size to the wanted one.
    cooldown_s: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Bounds:
    least: int
    most: int
    cooldown_s: float = 0


class PolicyType(LocalType[P]):
    """Each signal to it is an operation that resizes a group. It has no inbox."""

    takes_signals: ClassVar[bool] = True

    @classmethod
    @abc.abstractmethod
    def adjustment(cls, props: P) -> Adjustment: ...

    @classmethod
    @abc.abstractmethod
    def trigger(cls, body: Any) -> str:
        """Return what a signal gives as its cause, for an event."""


class ScalableType(NestType[P]):
    """Its memo says which members it has, and `contents` follows that."""

    @classmethod
    @abc.abstractmethod
    def bounds(cls, props: P) -> Bounds: ...

    @classmethod
    @abc.abstractmethod
    def roster(cls, memo: Mapping[str, Any]) -> list[str]:
        """Return the names of the members that it is meant to have."""

    @abc.abstractmethod
    def resize(self, size: int, existing: Mapping[str, Existing]) -> None:
        """Change the roster. Members that were never ready are the first to go."""

    @classmethod
    def is_cooling(cls, memo: Mapping[str, Any], at: float) -> bool:
        return bool(at < memo.get("cool_until", 0))

    def start_cooldown(self, policy_s: float = 0) -> None:
        if (seconds := max(policy_s, self.bounds(self.props).cooldown_s)) > 0:
            self.context.memo["cool_until"] = self.context.now() + seconds
