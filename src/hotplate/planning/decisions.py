"""Keep, update, replace or create: one resource's wish against the instances that it has."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hotplate.lazy import lazy
from hotplate.records import Instance, Phase, label
from hotplate.sdk import Claim, Invalid, Link, NestType, ResourceType
from hotplate.sdk.properties import NotKnownYet, Path
from hotplate.values import MASK, Value, is_known, same

T = TypeVar("T")


class Verb(enum.StrEnum):
    KEEP = "keep"
    UPDATE = "update"
    REPLACE = "replace"
    CREATE = "create"
    DELETE = "delete"


_LEAST_FIRST = list(Verb)


@dataclass(frozen=True, kw_only=True)
class Desired:
    """A resource, or one of its helper objects, with values resolved and names looked up."""

    stack_id: str
    path: str
    part: str = ""
    type: type[ResourceType[Any]]
    written_type: str
    source: str = ""
    region: str | None = None
    properties: dict[str, Any]
    secret_properties: frozenset[str] = frozenset()
    secret_paths: frozenset[Path] = frozenset()  # These two only for a nested stack.
    update_policy: Value = field(default_factory=lambda: Value({}))
    metadata: Value = field(default_factory=lambda: Value({}))
    deletion_policy: str = "Delete"
    external_id: str | None = None
    delete_hooks: list[str] = field(default_factory=list)
    snapshot_id: str | None = None
    names: dict[str, str] = field(default_factory=dict)
    reads: dict[str, Value] = field(default_factory=dict)
    read_in: int = 0

    @property
    def label(self) -> str:
        return label(self.path, self.part)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @lazy
    def is_nest(self) -> bool:
        return issubclass(self.type, NestType)

    @lazy
    def props(self) -> Any:
        return self.type.properties.restore(self.properties)

    @property
    def masked_properties(self) -> dict[str, Any]:
        return {
            name: MASK if name in self.secret_properties else data
            for name, data in self.properties.items()
        }

    def claims(self, instance: Instance | None = None) -> list[Claim]:
        """Return what it claims; with the instance that it is to be applied to, all of that."""
        claims = self._declared(self.type.claims)
        if instance and (physical_id := instance.physical_id):
            claims += self._declared(lambda props: self.type.claims_within(props, physical_id))
        return claims

    def needs(self) -> list[Link]:
        return self._declared(self.type.needs)

    def _declared(self, declaration: Callable[[Any], Iterable[T]]) -> list[T]:
        """Return what the type declares, up to the first value that is not known yet."""
        found: list[T] = []
        if self.external_id is None:
            try:
                for item in declaration(self.props):
                    found.append(item)
            except NotKnownYet:
                pass
        return found


@dataclass(frozen=True, slots=True)
class Decision:
    verb: Verb
    instance: Instance | None = None  # The one that is kept, updated, replaced or deleted.
    cause: str = ""
    certain: bool = True  # False if it hangs on a value that is not known yet.
    erases: bool = False  # An update that destroys data.
    properties: frozenset[str] = frozenset()  # Those whose change is the cause.
    sure: frozenset[str] = frozenset()  # Those that will change, to values that are not known yet.

    @property
    def kept(self) -> Instance | None:
        return self.instance if self.verb in (Verb.KEEP, Verb.UPDATE) else None

    @property
    def destroys(self) -> Instance | None:
        """The instance in use that would be deleted or erased."""
        if self.instance is None:
            return None
        if self.verb is Verb.REPLACE:
            return self.instance if self.instance.is_at_stake else None
        return self.instance if self.erases and self.instance.was_ready else None

    @property
    def displaces(self) -> Instance | None:
        """What needs approval: also one that is retained, for its users move to its successor."""
        old = self.instance
        if old and self.verb is Verb.REPLACE and not (old.external or old.gone):
            return old if old.was_ready else None
        return self.destroys


def decide(
    desired: Desired,
    instances: Sequence[Instance],
    generation: int,
    unfit: Mapping[str, str],
    *,
    renews: bool = True,
) -> Decision:
    """Choose the least change. `unfit` says, by id, why an instance that was observed won't do.

    If it `renews`, what is marked unhealthy or replaced by every update won't do either.
    """
    existing = [i for i in reversed(instances) if i.may_exist and i.phase is not Phase.ABANDONED]
    if not existing:
        return Decision(Verb.CREATE)
    existing.sort(key=lambda instance: not instance.current)

    def option(instance: Instance) -> Decision:
        cause = unfit.get(instance.id) or _ruled_out(desired, instance, generation)
        cause = cause or (_due_for_renewal(desired, instance, generation) if renews else None)
        return Decision(Verb.REPLACE, instance, cause) if cause else _changing(desired, instance)

    options = list(map(option, existing))
    if existing[0].current and existing[0].was_ready and options[0].verb is not Verb.REPLACE:
        # One that was never in use has none of its contents, however well it matches.
        options = [one for one, its in zip(options, existing, strict=True) if its.was_ready]
    return min(options, key=lambda decision: _LEAST_FIRST.index(decision.verb))


def changed_properties(desired: Desired, instance: Instance) -> frozenset[str]:
    if same(instance.properties, desired.properties):
        return frozenset(instance.unsettled)
    # Restoring fills in the defaults of properties that the type gained since this was stored.
    old, new = desired.type.properties.restore(instance.properties).plain(), desired.properties
    differing = {name for name in old.keys() | new.keys() if not same(old.get(name), new.get(name))}
    return frozenset(differing | instance.unsettled)


def refusals(desired: Desired, decision: Decision) -> list[Invalid]:
    """Return the reasons why an update in place must not be made."""
    if decision.verb is not Verb.UPDATE or decision.instance is None:
        return []
    old = desired.type.properties.restore(decision.instance.properties)
    try:
        return list(desired.type.check_change(old, desired.props))
    except NotKnownYet:
        return []


def _changing(desired: Desired, instance: Instance) -> Decision:
    changed = frozenset() if instance.external else changed_properties(desired, instance)
    if not changed:
        return Decision(Verb.KEEP, instance)
    known = {name for name in changed if is_known(desired.properties.get(name))}
    old, new = desired.type.properties.restore(instance.properties), desired.props
    replacing, doubtful = set(), set()
    for name in changed:
        try:
            if not same(old.plain().get(name), desired.properties.get(name)) and (
                desired.type.replaced_by(name, old, new)
            ):
                replacing.add(name)
        except NotKnownYet:
            doubtful.add(name)
    if sure := replacing & known:
        return Decision(
            Verb.REPLACE, instance, f"{_listed(sure)} changed", properties=frozenset(sure)
        )
    if maybe := replacing | doubtful:
        return Decision(
            Verb.REPLACE,
            instance,
            f"{_listed(maybe)} may change",
            False,
            properties=frozenset(maybe),
        )
    cause = f"{_listed(known)} changed" if known else f"{_listed(changed)} may change"
    if erasing := {name for name in changed if desired.type.erased_by(name, new)}:
        cause += ", which erases its data" if erasing & known else ", and its data may be erased"
    return Decision(Verb.UPDATE, instance, cause, bool(known), bool(erasing), changed)


def _ruled_out(desired: Desired, instance: Instance, generation: int) -> str | None:
    if instance.stack_id != desired.stack_id:
        return "its nested stack is replaced"
    if instance.region != desired.region:
        return "its region changed"
    if instance.type != desired.type.name:
        return f"its type changed from {instance.type}"
    if desired.external_id != (instance.physical_id if instance.external else None):
        return "external_id changed"
    if instance.gone:
        return "it no longer exists"
    is_inherited = instance.generation != generation and not instance.external
    if (
        is_inherited
        and not instance.is_nest
        and instance.phase is Phase.CREATING
        and not desired.type.has_effect
    ):
        return "its creation did not finish"
    return None


def _due_for_renewal(desired: Desired, instance: Instance, generation: int) -> str | None:
    if instance.unhealthy:
        return "it was marked unhealthy"
    if instance.generation != generation and not instance.external:
        with contextlib.suppress(NotKnownYet):
            if desired.type.always_replaced(desired.props):
                return "it is replaced by every update"
    return None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
