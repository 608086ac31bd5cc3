"""Types that stand for a nested stack. They say what is in it, and the engine does the rest."""

from __future__ import annotations

import abc
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol

from hotplate.sdk.properties import Path, Properties
from hotplate.sdk.resource import LocalType, P


@dataclass(frozen=True, slots=True, kw_only=True)
class Template:
    """A nested stack that is made from a template: one of the stack's files, or a text."""

    file: str | None = None  # As the parent's template names it.
    text: str | None = None
    text_from: Path = ()
    """The type's own property that holds the text, which tells its file and if it is secret."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    parameters_from: Path = ()
    """The map within the type's own properties that tells which are secret, and their lines."""
    region: str | None = None  # None: the parent's.
    timeout_s: float | None = None  # It can only be shorter than the operation's.


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    """One resource of a nested stack that has no template. Its values are data, never functions."""

    name: str
    type: str
    properties: Mapping[str, Any] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    after: Sequence[str] = ()  # Like `depends_on`.
    origin: Path = ()
    """Where the type's own properties define it, and under "metadata" there, its metadata."""
    properties_from: Path = ()
    """The map within the type's own properties that tells which are secret, and their lines."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Members:
    members: Sequence[Member]
    batches: Sequence[Sequence[str]] = ()
    """Members that take turns, after all the others. What a batch replaces goes before the next."""
    pause_s: float = 0  # After a batch in which something changed, unless it is the last.
    spares: Sequence[Member] = ()
    """Made before a batch first changes a member in use, and deleted when the operation ends."""
    copies: int = 1
    """In a sample, how many members each stands for. Limits are checked before they are made."""


@dataclass(frozen=True, slots=True)
class Existing:
    """A member that the nested stack has made, or has tried to."""

    physical_id: str | None
    reference: str | None  # What `get_resource` gave when it was last put in place.
    was_ready: bool
    is_failed: bool  # Or marked unhealthy.
    has_arrived: bool = False  # It was just moved here, and so is meant to be a member.
    is_protected: bool = False  # It, or something in it, by a path of its own.


@dataclass(frozen=True, slots=True, kw_only=True)
class Situation:
    existing: Mapping[str, Existing]  # By name, oldest first.
    update_policy: Any  # Of the type's `update_policies`, or None.
    is_rollback: bool


class Child(Protocol):
    """A nested stack's values. Any may be unknown: pass those on, or test them with `is_known`.

    What is made of a secret one is secret. A name that does not exist raises `ResourceError`.
    """

    @property
    def arn(self) -> Any: ...

    @property
    def name(self) -> Any: ...

    @property
    def resources(self) -> Sequence[str]:
        """For `Members`, in their order, without the spares."""

    @property
    def outputs(self) -> Sequence[str]: ...

    def reference(self, resource: str) -> Any: ...

    def attribute(self, resource: str, name: str, path: Sequence[Any] = ()) -> Any: ...

    def output(self, name: str) -> Any: ...

    def output_or_null(self, name: str) -> Any:
        """Give None for an output whose expression fails."""


class NestType(LocalType[P]):
    """Its id is its nested stack's. A change to its properties takes effect through `contents`.

    It is asked while some properties are not known yet. Reading one ends the question, but
    `props.plain()` has placeholders in their stead, which can be passed on to the nested stack.
    """

    update_policies: ClassVar[type[Properties] | None] = None

    more_attributes: ClassVar[Literal["outputs", "members"] | None] = None
    """Whose names are its attributes too. The engine answers `resource.NAME[.ATTRIBUTE]`."""

    output_prefix: ClassVar[str] = ""
    """What stands before an output's name in the attribute that gives it."""

    @classmethod
    @abc.abstractmethod
    def sample(cls, props: P) -> Template | Members:
        """Return enough of its contents to validate them, such as one member of many."""

    def contents(self, situation: Situation) -> Template | Members:
        """Return what the nested stack is to hold, and note in the memo what outlasts revisions.

        It is asked again on resuming, in previews and by readers, and must give the same each time.
        """
        return self.sample(self.props)

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        """Return the part of an attribute that the path leads to. `select` follows a path."""
        return None

    def resource_named(self, child: Child, name: str) -> str:
        """Return the resource that the attribute `resource.NAME` means."""
        return name

    def reference(self, child: Child) -> Any:
        return self.id

    async def create(self) -> str:
        return str(uuid.UUID(self.context.marker.removeprefix("hotplate-")))

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """The data also has "members", its resources' names. A preview calls this too."""
        return await self.create()
