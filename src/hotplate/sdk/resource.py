"""The base class of resource types."""

from __future__ import annotations

import abc
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from hotplate.claims import Claim
from hotplate.cloud.client import Cloud
from hotplate.problems import HotplateError
from hotplate.sdk.context import Context
from hotplate.sdk.findings import Drift, Holder
from hotplate.sdk.guests import Signal
from hotplate.sdk.observation import Observation, State
from hotplate.sdk.properties import Invalid, Properties

P = TypeVar("P", bound=Properties)


class ResourceError(HotplateError):
    """A final failure of one resource."""


class Gone(ResourceError):
    """The object that was to be read does not exist."""


@dataclass(frozen=True, slots=True)
class Attribute:
    description: str
    kind: str = "any"
    secret: bool = False
    hidden: bool = False  # Answered for old templates, but not documented.
    needs_path: bool = False  # It has no value of its own, so it is not among "all attributes".


@dataclass(frozen=True, slots=True)
class Link:
    """Joins a type that `needs` something to those that `offer` it. A key of None matches any."""

    kind: str
    key: str | None = None

    def matches(self, other: Link) -> bool:
        return self.kind == other.kind and (None in (self.key, other.key) or self.key == other.key)


@dataclass(frozen=True, slots=True)
class Change(Generic[P]):
    names: frozenset[str]
    """The top-level properties that may differ in the cloud from the wanted ones."""

    earlier: Sequence[P]
    """The last applied properties, then those of any updates that did not finish since."""

    def __contains__(self, name: str) -> bool:
        return name in self.names


@dataclass(frozen=True, slots=True)
class Lookup:
    """Stands, as a helper's top-level property, for an id that only the cloud can tell."""

    kind: str  # Such as "neutron.network_of_subnet".
    key: str


MakePart = Callable[[str, "type[ResourceType[Any]]", Mapping[str, Any]], Any]


class ResourceType(abc.ABC, Generic[P]):
    """One kind of object. It knows the cloud, and nothing of stores, stacks or templates.

    The engine makes an object of this class for each step. Any step but `create` may be cut short
    and run again from its start, in another process, so each looks before it writes. Transient
    errors, and for a short while conflicts (409), are retried in that way; let them propagate.

    The class's docstring is the type's description for users.
    """

    name: ClassVar[str]
    properties: ClassVar[type[Properties]]
    attributes: ClassVar[Mapping[str, Attribute]] = {}  # Every type also has "show".

    open_attributes: ClassVar[bool] = False
    """True if it has further attributes, whose names only `attribute` can check."""

    moving_attributes: ClassVar[Collection[str]] = ()
    """Those that other resources change, as a new subnet does its network's. So does "show"."""

    service: ClassVar[str | None] = None
    """The cloud service that it needs: "nova", "octavia" and so on, or a type in the catalog."""

    extension: ClassVar[str | None] = None
    """The alias of the Neutron extension that it needs."""

    support: ClassVar[Literal["SUPPORTED", "DEPRECATED", "UNSUPPORTED", "HIDDEN"]] = "SUPPORTED"
    """Heat's word for its standing. A hidden one serves old templates, and is not listed."""

    kind: ClassVar[str | None] = None
    """What `prop(names=…)` and claims call such objects."""

    has_effect: ClassVar[bool] = True
    """False if nothing exists outside the instance's record, which then needs no intent."""

    marked: ClassVar[bool] = True
    """False if `find` matches on something other than the marker."""

    borrows_id: ClassVar[bool] = False
    """True if its id is another object's, so that only its properties tell two of it apart."""

    echoes_properties: ClassVar[bool] = False
    """True if attributes are made from the properties, and so are secret when any of those is."""

    holds_data: ClassVar[bool] = False
    """True if one that was in use must never be replaced merely because it is in a failed state."""

    can_snapshot: ClassVar[bool] = False
    """True if it supports `deletion_policy: Snapshot`."""

    referenced_by: ClassVar[str | None] = None
    """An attribute that `get_resource` gives in place of the id."""

    takes_signals: ClassVar[bool] = False
    """True if it reads `Context.signals`. Signals to any other type are refused."""

    is_helper: ClassVar[bool] = False
    """True if only other types ask for it: it is not listed, and templates cannot name it."""

    patience_s: ClassVar[float] = 300
    """How long a plug-in's step may go without a call to its context or the cloud."""

    advice: ClassVar[str] = ""
    """What to try when one waits for long or has failed, for `hotplate why`."""

    def __init__(self, context: Context, props: P) -> None:
        self.context = context
        self.props = props
        """For an object that the stack only refers to (`external_id`), these are all unset."""
        self._body: Mapping[str, Any] | None = None

    @property
    def cloud(self) -> Cloud:
        return self.context.cloud

    @property
    def id(self) -> str:
        if self.context.physical_id is None:
            raise ResourceError("The object has not been created.")
        return self.context.physical_id

    # Declarations. These are pure, and may be asked while some properties are not known yet.

    @classmethod
    def replaced_by(cls, name: str, old: P, new: P) -> bool:
        """Whether the change to this top-level property needs a new object."""
        return not cls.properties.schemas()[name].update

    @classmethod
    def erased_by(cls, name: str, new: P) -> bool:
        """Whether changing this property in place destroys data, and so needs approval."""
        return False

    @classmethod
    def interrupted_by(cls, name: str, new: P) -> str | None:
        """Say what downtime a change to this property in place means: "it is restarted"."""
        return None

    @classmethod
    def lost_with(cls, props: P, spoken_for: Container[str]) -> str | None:
        """Name what cannot be made again once it is deleted, if anything: "its contents".

        The objects whose ids are `spoken_for` stay, or are warned of by themselves.
        """
        return None

    @classmethod
    def always_replaced(cls, props: P) -> bool:
        """Whether every operation replaces it, though nothing changed."""
        return False

    @classmethod
    def check_change(cls, old: P, new: P) -> Iterator[Invalid]:
        """Yield the reasons why an update in place must be refused."""
        return iter(())

    checked_references: ClassVar[Sequence[str]] = ()
    """The properties, each an id or a map of ids, about which `check_reference` is asked."""

    resource_lists: ClassVar[Sequence[str]] = ()
    """The properties that list resources of its stack by name. Each of those must exist."""

    @classmethod
    def check_reference(cls, resource: str, props: Properties) -> str | None:
        """Return why it cannot refer to this resource of its stack, which has these properties."""
        return None

    @classmethod
    def expand(cls, props: P, part: MakePart) -> Mapping[str, Any]:
        """Ask for helper objects, and return the top-level properties that their ids rewrite.

        `part(key, type, properties)` gives the helper's id, or a placeholder before it exists.
        A helper is an instance like any other: made first, updated or replaced by its own type,
        kept while its key is asked for (also by this object's replacement), and deleted after.
        """
        return {}

    @classmethod
    def expand_again(cls, props: P, part: MakePart, memo: Mapping[str, Any]) -> Mapping[str, Any]:
        """Like `expand`, for an object that may be kept, and so may keep what it has.

        `memo` is that object's, and must not be changed. In an adoption it is the user's data.
        """
        return cls.expand(props, part)

    @classmethod
    def more_services(cls, props: P) -> Iterable[str]:
        """The services that these properties call for, beside the type's own."""
        return ()

    @classmethod
    def needs(cls, props: P) -> Iterable[Link]:
        """What must be ready first, and deleted later, though templates do not say so."""
        return ()

    link_kinds: ClassVar[frozenset[str]] = frozenset()
    """The kinds of link that `offers` can return."""

    @classmethod
    def offers(cls, props: P) -> Iterable[Link]:
        return ()

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        return ()

    @classmethod
    def claims_within(cls, props: P, physical_id: str) -> Iterable[Claim]:
        """Further claims that are spelled with the object's own id, such as a group's rules."""
        return ()

    @classmethod
    def goes_on_holding(cls, props: P, claim: Claim) -> bool:
        """Whether an update to these properties leaves it a claim that they no longer ask for."""
        return False

    @classmethod
    def takes_along(cls, props: P) -> Iterable[str]:
        """The ids of other objects that the cloud deletes with this one."""
        return ()

    @classmethod
    def unsettled_by_deleting(cls, props: P) -> Iterable[str]:
        """The properties that `delete` may change first, to apply again if it is called off."""
        return ()

    @classmethod
    def detaches(cls, props: P, claim: Claim) -> str | None:
        """If `release` can give this up, return the property that an update must then apply again.

        It is asked about the type's own claims, and about any object that this one may use and
        that is about to be deleted. With None for an own claim, the object is deleted to free it.
        """
        return None

    # Creating: prepare, (the intent is stored), create or find, observe until ready, finish.

    async def prepare(self) -> None:
        """Read what `create` and `find` need into the memo. Nothing is written yet."""

    @abc.abstractmethod
    async def create(self) -> str:
        """Send one write that carries the marker, and return the id. Do nothing fallible after."""

    async def find(self) -> str | None:
        """Return the id of what this attempt made, if it has landed."""
        raise NotImplementedError(f"{self.name} has an effect, so it must implement find")

    @abc.abstractmethod
    async def observe(self) -> Observation:
        """Look once. Ready means that the object is usable, and nothing is under way."""

    async def finish(self) -> None:
        """Apply what `create` could not carry, and take the marker off."""

    # Changing.

    async def refuses_update(self, new: P) -> str | None:
        """Return why the new properties need a new object, where `replaced_by` cannot tell.

        It is asked in previews too, and so must write nothing.
        """
        return None

    async def update(self, change: Change[P]) -> None:
        """Write the changed properties. The engine observes until ready afterwards."""

    async def release(self, claim: Claim) -> None:
        """Give up a claim for which `detaches` returned a property, and wait until it is free."""
        raise NotImplementedError(f"{self.name} detaches, so it must implement release")

    # Deleting: snapshot if the policy says so, delete, observe_deletion until ready.

    async def check_deletion(self, successor: P | None) -> None:
        """Raise `ResourceError` if deleting it would lose something that the stack still wants.

        An update's preview asks this of every object that is sure to go, so it must write nothing.
        If the object must go first, to free a claim for another of its type, `successor` has that
        one's properties, of which some may not be known yet. Raise too if that cannot be made.
        """

    def needs_for_deletion(self) -> Iterable[str]:
        """The ids of objects that it uses and must go before, though the cloud would not mind."""
        return ()

    async def snapshot(self) -> None:
        """Save the object's data somewhere that outlives it, and wait until that is done."""
        raise NotImplementedError(f"{self.name} can snapshot, so it must implement snapshot")

    @abc.abstractmethod
    async def delete(self) -> None:
        """Start deleting. The object may be gone already, or in any state."""

    async def observe_deletion(self) -> Observation:
        """Look once. Ready means that it is gone, and holds nothing that the stack needs."""
        found = await self.observe()
        if found.state is State.GONE:
            return Observation.ready()
        return Observation.pending(found.seen or "it still exists")

    # The stack's actions, on an object that is in place. None may change its properties.

    async def suspend(self) -> None:
        """Make it stop running, and wait until it has."""

    async def resume(self) -> None:
        """Undo `suspend`, and wait. It may never have been suspended."""

    async def check(self) -> None:
        """Raise `ResourceError` if it is not healthy, although `observe` says ready."""

    async def copy(self) -> tuple[type[ResourceType[Any]], Mapping[str, Any]] | None:
        """Return the type and properties of the object that saves its data for a stack snapshot.

        The copy is an instance like any other, which lasts as long as the snapshot.
        """
        return None

    # Restoring, in four rounds. Every object that has a copy ends one before any begins the next.

    async def check_restore(self, copy_id: str) -> None:
        """Raise `ResourceError` if `restore` is sure to fail. Nothing is written."""

    async def before_restore(self) -> None:
        """Stop using the stack's data."""

    async def restore(self, copy_id: str) -> None:
        """Put a copy's data back, and wait. The copy may be of a predecessor of this object."""
        raise NotImplementedError(f"{self.name} makes copies, so it must implement restore")

    async def after_restore(self) -> None:
        """Go back to work."""

    # Moving between stacks and engines. Nothing is written to the cloud.

    def export(self) -> dict[str, Any]:
        """Return what `adopt` needs beyond the id and the properties: Heat's `resource_data`."""
        return {}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Fill the memo from a user's `resource_data`, and return the id in this type's form.

        `self.id` is the id as the user gave it. The engine observes the object afterwards.
        """
        return self.id

    @classmethod
    async def adopted_parts(
        cls, cloud: Cloud, props: P, physical_id: str, data: Mapping[str, Any]
    ) -> Mapping[str, str]:
        """Return the ids of its helpers by key, for an object that another engine made."""
        return {}

    # Guests. These are answered from the record alone, at any stage of its life, with no cloud.

    @classmethod
    def expects_guests(cls, props: P) -> bool:
        """Whether making or changing it is of no use unless a guest can reach Hotplate."""
        return False

    @classmethod
    def read_signal(cls, props: P, body: Any) -> Signal:
        """Check a signal before it is stored, and raise `ResourceError` to refuse it."""
        return Signal(body)

    def grants_metadata(self, resource: str) -> bool:
        """Whether its credential may read the metadata of this resource of its stack."""
        return resource == self.context.name

    async def metadata(self) -> Mapping[str, Any]:
        """Return what it adds to the template's `metadata`, each time that is read."""
        return {}

    # Looking closely. Nothing is written, to the cloud or to the memo.

    async def drift(self, body: Mapping[str, Any]) -> Iterable[Drift]:
        """Return the properties that the cloud no longer has as applied. `observe` gave the body.

        What the template left to the cloud, or other resources may set, is no drift. For a repair
        by "update" the engine calls `update`, with the found values among the earlier ones.
        """
        return ()

    async def holders(self, *, deleting: bool) -> Iterable[Holder]:
        """Return the objects that have what it needs, or that keep it from being deleted.

        It is asked about one that waits or has failed, and so may never have been created.
        """
        return ()

    # Reading.

    async def attribute(self, name: str) -> Any:
        body = await self.body()
        return dict(body) if name == "show" else body.get(name)

    async def body(self) -> Mapping[str, Any]:
        """Return the object as the service shows it, read once for all the attributes."""
        if self._body is None:
            found = await self.observe()
            if found.state is State.GONE:
                raise Gone(f"{self.id} no longer exists.")
            self._body = found.body
        return self._body


class LocalType(ResourceType[P]):
    """A type that exists only in its own record."""

    has_effect = False
    echoes_properties = True

    async def create(self) -> str:
        return self.context.default_name

    async def observe(self) -> Observation:
        return Observation.ready()

    async def delete(self) -> None:
        """There is nothing to delete."""

    async def observe_deletion(self) -> Observation:
        return Observation.ready()

    async def attribute(self, name: str) -> Any:
        return None
