"""An open store, and transactions on it. Everything here blocks."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import sqlalchemy

from hotplate.store.sealing import Sealer

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Transaction(abc.ABC):
    connection: sqlalchemy.Connection
    sealer: Sealer
    topics: set[str] = field(default_factory=set)

    def tell(self, topic: str) -> None:
        """Once this has committed, end the naps of those who follow a root's or instance's id."""
        self.topics.add(topic)

    @abc.abstractmethod
    def summon_job(self, root_id: str) -> None:
        """See to it that some process looks at the root after this has committed."""

    @abc.abstractmethod
    def lock(self, subject: str, *, shared: bool = False) -> None:
        """Keep other writes off a second subject too. `store.subjects` has the order."""

    @abc.abstractmethod
    def insert_if_new(self, table: sqlalchemy.Table, row: Mapping[str, Any]) -> bool: ...


@dataclass(frozen=True, slots=True)
class Committed:
    results: list[Any]
    topics: set[str]


class Connection(Protocol):
    sealer: Sealer
    is_concurrent: bool  # Whether writes on different subjects can be under way at once.

    def read(self, work: Callable[[Transaction], T]) -> T:
        """Run the work on one consistent snapshot."""

    def commit(self, batch: Sequence[Callable[[Transaction], Any]], subject: str) -> Committed:
        """Run the works in one durable transaction, while no other write is on their subject.

        One that raises is undone alone, and its exception is its result.
        """

    def close(self) -> None: ...
