"""What is on the books: the records that the store keeps, the engine writes and users read."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Any

from hotplate.claims import Claim
from hotplate.values import Value


class Action(enum.StrEnum):
    INIT = "INIT"
    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    CHECK = "CHECK"


class Status(enum.StrEnum):
    IN_PROGRESS = "IN_PROGRESS"
    COMPLETE = "COMPLETE"
    FAILED = "FAILED"


class Phase(enum.StrEnum):
    """How far an instance's life has come. Its action and status say how the last step went."""

    CREATING = "creating"
    MADE = "made"
    DELETING = "deleting"
    ABANDONED = "abandoned"  # An attempt that never showed up, and still might.


def label(path: str, part: str) -> str:
    return f"{path}#{part}" if part else path


@dataclass(frozen=True, slots=True)
class Wait:
    what: str
    since: float
    seen: str = ""


@dataclass(slots=True, eq=False, kw_only=True)
class Instance:
    """One physical object, with all that is needed to observe or delete it."""

    id: str
    stack_id: str
    path: str
    part: str = ""  # A helper object's key within its resource.
    type: str
    written_type: str  # Before the resource registry was applied.
    created_at: float
    updated_at: float
    generation: int  # Of the operation that began it.

    phase: Phase = Phase.CREATING
    action: Action = Action.CREATE
    status: Status = Status.IN_PROGRESS
    reason: str = ""
    wait: Wait | None = None
    current: bool = False  # It is the one that its resource stands for.
    was_ready: bool = False
    snapshotted: bool = False  # For the deletion that is under way.
    gone: bool = False  # It was looked for, and had been deleted by somebody else.
    doubted: bool = False  # Deleting something else may have taken it along.

    physical_id: str | None = None
    default_name: str = ""
    sent_at: float | None = None  # When its create may have been sent. None: surely never.
    sending: bool = False  # The create was under way when this was last written.
    writes_sent_at: dict[str, float] = field(default_factory=dict)  # See `Context.once`.
    memo: dict[str, Any] = field(default_factory=dict)

    properties: dict[str, Any] = field(default_factory=dict)  # As last applied.
    attempted: list[dict[str, Any]] = field(default_factory=list)  # By unfinished updates.
    unsettled: set[str] = field(default_factory=set)  # Properties that may differ in the cloud.
    secret_properties: set[str] = field(default_factory=set)
    metadata: Value = field(default_factory=lambda: Value({}))
    deletion_policy: str = "Delete"
    external: bool = False

    claims: set[Claim] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)  # Ids of instances that must outlive it.

    # What its properties were resolved with, so that the same template resolves the same again.
    names: dict[str, str] = field(default_factory=dict)
    reads: dict[str, Value] = field(default_factory=dict)
    read_in: int = 0  # Generation.
    changed_in: int = 0  # Generation.

    @property
    def marker(self) -> str:
        return f"hotplate-{self.id}"

    @property
    def label(self) -> str:
        return label(self.path, self.part)

    @property
    def may_exist(self) -> bool:
        return self.physical_id is not None or self.sent_at is not None

    @property
    def is_at_stake(self) -> bool:
        """Whether deleting it would cost its user something, and so needs approval."""
        return self.was_ready and not self.gone and not self.is_retained

    @property
    def is_retained(self) -> bool:
        """An object that never became ready has no user and no data, whatever its policy."""
        return self.external or (self.deletion_policy == "Retain" and self.was_ready)


@dataclass(frozen=True, slots=True)
class Binding:
    """The cloud, region and project that a stack lives in."""

    cloud: str | None  # Its name in clouds.yaml. None: the OS_* variables.
    identity_urls: frozenset[str]
    region: str
    project_id: str
    project_name: str

    def is_same_place(self, other: Binding) -> bool:
        same_cloud = bool(self.identity_urls & other.identity_urls)
        return same_cloud and (self.region, self.project_id) == (other.region, other.project_id)

    def __str__(self) -> str:
        cloud = f"cloud {self.cloud!r}" if self.cloud else min(self.identity_urls)
        return f"project {self.project_name} ({self.project_id}) of {cloud}, region {self.region}"


@dataclass(frozen=True, slots=True)
class Listed:
    """A resource as a stack's desired revision has it, so that it shows before it starts."""

    type: str
    depends_on: list[str]


@dataclass(frozen=True, slots=True)
class Summary:
    """What a stack's desired revision says of it."""

    description: str = ""
    parameters: dict[str, Value] = field(default_factory=dict)
    immutable: list[str] = field(default_factory=list)
    resources: dict[str, Listed] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Output:
    value: Value
    description: str = ""
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Stack:
    """One stack of a tree. A root's path is empty, and its `root_id` is its own id."""

    id: str
    root_id: str
    parent_id: str | None
    path: str
    name: str
    action: Action
    status: Status
    reason: str
    created_at: float
    updated_at: float
    deleted_at: float | None
    summary: Summary
    outputs: dict[str, Output]


@dataclass(frozen=True, slots=True)
class Root:
    """What a whole tree shares. Requests raise its generation, and jobs its epoch."""

    id: str
    name: str
    generation: int
    epoch: int
    desired_revision_id: str | None
    good_revision_id: str | None
    binding: Binding | None


@dataclass(frozen=True, slots=True)
class Operation:
    root_id: str
    generation: int
    action: Action
    revision_id: str | None  # None for a delete, which aims at nothing.
    approved: frozenset[str] | None  # The instances that it may destroy, by id. None: any.
    timeout_s: float
    requested_at: float
    deadline: float | None
    status: Status
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    number: int = 0  # Given by the store, in order.
    time: float
    stack_id: str
    path: str  # Empty for the root stack itself.
    type: str = ""
    physical_id: str | None = None
    action: Action
    status: Status
    reason: str
