"""Internal. The records that the store keeps, the engine writes and users read."""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from hotplate.claims import Claim
from hotplate.problems import BadInput
from hotplate.values import Value


class Action(enum.StrEnum):
    INIT = "INIT"
    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    ROLLBACK = "ROLLBACK"
    RESTORE = "RESTORE"
    ADOPT = "ADOPT"
    CHECK = "CHECK"
    SUSPEND = "SUSPEND"
    RESUME = "RESUME"
    SNAPSHOT = "SNAPSHOT"
    DELETE_SNAPSHOT = "DELETE_SNAPSHOT"
    SCALE = "SCALE"
    SIGNAL = "SIGNAL"  # Only of events.

    @property
    def queues(self) -> bool:
        """Whether it acts on what is applied, and so waits for a running operation to end."""
        return self in ("CHECK", "SUSPEND", "RESUME", "SNAPSHOT") or self.is_unseen

    @property
    def is_unseen(self) -> bool:
        """Whether it is never a stack's status: only its snapshot or its group shows it."""
        return self in ("DELETE_SNAPSHOT", "SCALE")


class Status(enum.StrEnum):
    IN_PROGRESS = "IN_PROGRESS"
    COMPLETE = "COMPLETE"
    FAILED = "FAILED"


class _HasStatus(Protocol):
    @property
    def action(self) -> Action: ...

    @property
    def status(self) -> Status: ...


def status_of(item: _HasStatus) -> str:
    """As Heat spells it, such as CREATE_COMPLETE."""
    return f"{item.action}_{item.status}"


class Phase(enum.StrEnum):
    """How far an instance's life has come. Its action and status say how the last step went."""

    CREATING = "creating"
    MADE = "made"
    DELETING = "deleting"
    ABANDONED = "abandoned"  # An attempt that never showed up, and still might.


@dataclass(frozen=True, slots=True)
class Tenant:
    """Whose stacks a caller makes and sees. By default one team's, which sees every stack."""

    project_id: str = ""
    sees: frozenset[str] | None = None  # Project ids. None: all.
    user_id: str = ""  # Only where Keystone vouches for the caller.
    user_name: str = ""
    is_admin: bool = False  # Also reaches, by id, what other Keystone projects made.

    @classmethod
    def of_project(cls, project_id: str) -> Tenant:
        return cls(project_id, frozenset([project_id]))


def is_stack_name(text: str) -> bool:
    return bool(re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_.-]{0,254}", text))


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def check_stack_name(name: str, *, or_id: bool = False) -> None:
    if not (is_stack_name(name) or (or_id and is_uuid(name))):
        raise BadInput(
            f"{name!r} is not a valid stack name. Start with a letter, and use at most 255 "
            "letters, digits, underscores, dots and hyphens."
        )


def default_name(root_name: str, path: str, instance_id: str) -> str:
    """It is at most 63 characters long, so that it can be a host name."""
    stem = re.sub(r"[^\w.-]+", "-", f"{root_name}-{path}", flags=re.ASCII)
    return f"{stem[:50]}-{instance_id[:12]}"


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
    source: str = ""  # The file and line that define it.
    region: str | None = None  # None: the root's.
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
    is_spare: bool = False  # It only stands by during a rolling update, so nothing protects it.
    is_successor: bool = False  # It was made to replace one that had been in use.
    snapshotted: bool = False  # For the deletion that is under way.
    gone: bool = False  # It was looked for, and had been deleted by somebody else.
    doubted: bool = False  # Deleting something else may have taken it along.
    drifted: bool = False  # A check found it changed, so the next update compares it again.
    unhealthy: bool = False  # A user said so, and the next update replaces it.
    adopting: bool = False  # It is not the stack's to delete until the adoption has succeeded.
    snapshot_id: str | None = None  # The stack snapshot for which it is a resource's copy.
    acted_in: int = 0  # The generation whose action, such as a suspend, it last finished.

    physical_id: str | None = None
    default_name: str = ""
    sent_at: float | None = None  # When its create may have been sent. None: surely never.
    sending: bool = False  # The create was under way when this was last written.
    writes_sent_at: dict[str, float] = field(default_factory=dict)  # See `Context.once`.
    unanswered_at: float | None = None  # When the last of those that got no answer was sent.
    memo: dict[str, Any] = field(default_factory=dict)

    properties: dict[str, Any] = field(default_factory=dict)  # As last applied.
    attempted: list[dict[str, Any]] = field(default_factory=list)  # By unfinished updates.
    unsettled: set[str] = field(default_factory=set)  # Properties that may differ in the cloud.
    secret_properties: set[str] = field(default_factory=set)
    metadata: Value = field(default_factory=lambda: Value({}))
    deletion_policy: str = "Delete"
    external: bool = False
    delete_hooks: list[str] = field(default_factory=list)

    # Of one that stands for a nested stack, whose id is its physical id.
    is_nest: bool = False
    stands_in: bool = False  # It only holds what was moved in, until a template gives it a type.
    secret_paths: set[tuple[str | int, ...]] = field(default_factory=set)  # In the properties.
    update_policy: Value = field(default_factory=lambda: Value({}))
    reference: str | None = None  # What `get_resource` last gave, for any member of a group.

    # The id and name of its stack, and its own name, before it was first moved. Guests know those.
    moved_from: list[str] | None = None
    has_arrived: bool = False  # It was moved, and no operation has put it in place since.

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
    def name(self) -> str:
        """Its resource's name within its own stack."""
        return self.path.rpartition("/")[2]

    @property
    def may_exist(self) -> bool:
        return self.physical_id is not None or self.sent_at is not None

    @property
    def is_applied(self) -> bool:
        """Whether it was finished, and is what its resource or its helper stands for."""
        return self.current and self.phase is Phase.MADE

    @property
    def is_coming(self) -> bool:
        return (self.phase, self.status) == (Phase.CREATING, Status.IN_PROGRESS)

    @property
    def is_at_stake(self) -> bool:
        """Whether deleting it would cost its user something, and so needs approval."""
        return self.was_ready and not self.gone and not self.is_retained

    @property
    def is_retained(self) -> bool:
        """An object that never became ready has no user and no data, whatever its policy.

        A nested stack that did not may still hold objects that did.
        """
        by_policy = self.deletion_policy == "Retain" and (self.was_ready or self.is_nest)
        return self.external or self.adopting or by_policy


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
    resources: Mapping[str, Listed] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)  # Their descriptions.
    parameter_types: dict[str, str] = field(default_factory=dict)
    output_forms: dict[str, str] = field(default_factory=dict)  # See `OutputDefinition.form`.
    is_cfn: bool = False  # CloudFormation's dialect has other pseudo parameters.


@dataclass(frozen=True, slots=True)
class Output:
    value: Value
    description: str = ""
    error: str | None = None
    headline: str | None = None  # The error in Heat's words, where its clients know those.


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
    updated_at: float  # When its status last changed.
    changed_at: float | None  # When the latest operation after its create began.
    deleted_at: float | None
    summary: Summary
    outputs: dict[str, Output]  # A nested stack's are not stored.
    revision_id: str | None = None  # Of a nested stack: the last that an operation brought to it.


@dataclass(frozen=True, slots=True)
class Options:
    """What a stack remembers of the request that last created or updated it."""

    timeout_mins: int | None = None
    rollback: bool = False
    tags: tuple[str, ...] = ()

    @property
    def timeout_s(self) -> float:
        return 60.0 * (self.timeout_mins or 60)


@dataclass(frozen=True, slots=True)
class Root:
    """What a whole tree shares. Requests raise its generation, and jobs its epoch."""

    id: str
    name: str
    generation: int
    epoch: int
    revision_id: str  # The last that an operation aimed at.
    good_revision_id: str | None
    binding: Binding | None
    project_id: str  # Of its `Tenant`, which need not be the cloud's.
    user_id: str  # Its creator's.
    user_name: str
    delegation_id: str | None  # The stored credentials with which a server runs it.
    options: Options
    converged: bool  # What is applied is the good revision: no change is unfinished, or failed.
    suspended: bool
    is_deleted: bool
    protected: frozenset[str]  # Paths, each with all that is in it. The empty one is the stack's.


@dataclass(frozen=True, slots=True)
class Approval:
    """The most that an operation may replace, delete or erase, apart from what it makes itself."""

    ids: frozenset[str]  # Of instances.
    made_after: float  # An operation that this one overtakes may still make more.

    def covers(self, instance: Instance) -> bool:
        return instance.created_at > self.made_after or instance.id in self.ids

    def joined(self, other: Approval) -> Approval:
        return Approval(self.ids | other.ids, min(self.made_after, other.made_after))


@dataclass(frozen=True, slots=True)
class Operation:
    root_id: str
    generation: int
    action: Action
    revision_id: str | None  # None if it aims at nothing, or only acts on what is applied.
    snapshot_id: str | None
    approved: Approval | None  # None: it may destroy whatever it must.
    timeout_s: float
    requested_at: float
    deadline: float | None
    status: Status
    reason: str
    undoable: bool  # There is a state to which it could be rolled back.
    rollback: bool  # That is done if it fails.
    cancelled: bool
    observes: bool  # It first compares every object with its record, and repairs what differs.
    undoes_moves_from: int | None  # A generation. It is None once they have been undone.
    forced: bool  # A delete that ends the stack even if some objects refuse to go.

    @property
    def is_automatic_rollback(self) -> bool:
        """One that a user asks for has a plan."""
        return self.action is Action.ROLLBACK and self.approved is None


@dataclass(frozen=True, slots=True)
class Move:
    old_path: str
    new_path: str
    generation: int  # Of the last operation before it.
    time: float


@dataclass(frozen=True, slots=True)
class Pause:
    """A hook at which the running operation waits until a user clears it."""

    path: str
    hook: str
    since: float


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    root_id: str
    name: str | None
    action: Action  # CREATE or DELETE.
    status: Status
    reason: str
    created_at: float
    revision_id: str
    resources: dict[str, dict[str, Any]]  # By path: type, physical_id, action, status, copy_id.


@dataclass(slots=True, kw_only=True)  # Not frozen, because listings make thousands.
class Event:
    number: int = 0  # Given by the store, in order.
    root_id: str = ""  # Filled in by the store.
    time: float
    stack_id: str
    path: str  # Empty for the stack itself, be it a root or nested.
    part: str = ""
    type: str = ""
    instance_id: str | None = None
    physical_id: str | None = None
    action: Action
    status: Status
    reason: str
    # Masked, and written only as they are about to be applied. See `queries.event_properties`.
    properties: dict[str, Any] | None = None

    @property
    def label(self) -> str:
        return label(self.path, self.part)

    @property
    def id(self) -> str:
        """A UUID, as Heat's clients expect, from which the number can be read back."""
        return f"{self.root_id[:24]}{self.number:012x}"

    @staticmethod
    def number_of(event_id: str, root_id: str) -> int | None:
        ours = event_id[:24] == root_id[:24] and re.fullmatch(r"[0-9a-f]{12}", event_id[24:])
        return int(event_id[24:], 16) if ours else None
