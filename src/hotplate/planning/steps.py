"""What a plan says of one resource."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.planning.decisions import Decision, Desired, Verb, changed_properties
from hotplate.planning.order import retained_along
from hotplate.records import Instance, Phase
from hotplate.sdk import Properties
from hotplate.values import MASK, Value, is_known, same

NOT_WANTED = "it is no longer wanted"


@dataclass(frozen=True, slots=True)
class Difference:
    """Its values are fit to show: secrets are masked, and ids are the names that stood for them."""

    name: str
    old: Any
    new: Any
    known: bool = True
    replaces: bool = False


@dataclass(frozen=True, slots=True)
class Step:
    path: str  # A helper's has its key too.
    type: str
    verb: Verb
    cause: str = ""
    certain: bool = True
    instance: Instance | None = None  # The one that is there now.
    destroys: bool = False  # Something in use would be deleted or erased.
    needs_approval: bool = False
    properties: Sequence[Difference] = ()
    settings: Sequence[Difference] = ()  # What is only recorded, such as the deletion policy.
    warnings: Sequence[str] = ()

    @property
    def only_records(self) -> bool:
        return self.verb is Verb.UPDATE and bool(self.settings) and not self.properties

    @property
    def ends(self) -> Instance | None:
        """The instance that it replaces, deletes or erases, in use or not."""
        is_ending = self.verb in (Verb.REPLACE, Verb.DELETE) or self.destroys
        return self.instance if is_ending else None


def step_for(
    desired: Desired, decision: Decision, policy_before: str, found: Mapping[str, Any]
) -> Step | None:
    """Return None if all stays as it is. `found` has the cloud's values that have drifted."""
    instance, verb, cause = decision.instance, decision.verb, decision.cause
    settings = list(_settings(desired, instance, policy_before)) if instance else []
    certain = decision.certain
    if verb is Verb.KEEP and instance:
        if not instance.current or instance.phase is not Phase.MADE:
            cause = "an instance that is there already is taken into use"
        elif settings:
            certain = any(one.known for one in settings)
            named = ", ".join(one.name for one in settings if one.known or not certain)
            cause = f"its {named} {'changed' if certain else 'may change'}"
        else:
            return None
        verb = Verb.UPDATE
    return Step(
        desired.label,
        desired.written_type,
        verb,
        cause,
        certain,
        instance,
        destroys=decision.destroys is not None,
        needs_approval=decision.displaces is not None,
        properties=list(_properties(desired, decision, found)),
        settings=settings,
    )


def deletion_steps(
    instances: Sequence[Instance], cause: str = "", *, certain: bool = True
) -> list[Step]:
    staying = {one.id for one in retained_along(instances)}

    def step(one: Instance) -> Step:
        stays = one.is_retained or one.id in staying
        lost = one.is_at_stake and not stays
        left = "; ".join(filter(None, [cause, "it is left in the cloud" * stays]))
        return Step(one.label, one.written_type, Verb.DELETE, left, certain, one, lost, lost)

    return [step(one) for one in instances if one.may_exist and one.phase is not Phase.ABANDONED]


def drift_differences(
    shape: type[Properties], instance: Instance, found: Mapping[str, Any]
) -> Iterator[Difference]:
    applied = _with_names(shape, shape.restore(instance.properties).plain(), instance.names)
    for name, data in sorted(_with_names(shape, found, instance.names).items()):
        is_secret = name in instance.secret_properties
        yield Difference(name, *((MASK, MASK) if is_secret else (applied.get(name), data)))


def _properties(
    desired: Desired, decision: Decision, found: Mapping[str, Any]
) -> Iterator[Difference]:
    instance, shape = decision.instance, desired.type.properties
    if desired.external_id is not None:
        return
    new = _with_names(shape, desired.properties, desired.names)
    if instance is None or instance.type != desired.type.name or instance.external:
        defaults = shape.restore({}).plain()
        for name, data in new.items():
            if not same(data, defaults.get(name)):
                shown = MASK if name in desired.secret_properties else data
                yield Difference(name, None, shown, is_known(data))
        return
    applied = shape.restore(instance.properties).plain() | dict(found)
    old = _with_names(shape, applied, instance.names)
    for name in sorted(changed_properties(desired, instance)):
        pair = old.get(name), new.get(name)
        if same(*pair):  # The same name for another object.
            pair = applied.get(name), desired.properties.get(name)
        if name in desired.secret_properties or name in instance.secret_properties:
            pair = MASK if pair[0] is not None else None, MASK if pair[1] is not None else None
        replaces = decision.verb is Verb.REPLACE and name in decision.properties
        yield Difference(name, *pair, is_known(desired.properties.get(name)), replaces)


def _with_names(
    shape: type[Properties], plain: Mapping[str, Any], names: Mapping[str, Any]
) -> dict[str, Any]:
    by_id = {}
    for key, found in names.items():
        kind, _, name = key.partition(":")
        by_id[kind, found] = name
    return shape.map_names(plain, lambda kind, given, _: by_id.get((kind, given), given))


def _settings(desired: Desired, instance: Instance, policy_before: str) -> Iterator[Difference]:
    pairs = {
        "metadata": (instance.metadata, desired.metadata),
        "deletion_policy": (Value(policy_before), Value(desired.deletion_policy)),
        "hooks": (Value(instance.delete_hooks), Value(desired.delete_hooks)),
        "update_policy": (instance.update_policy, desired.update_policy),
    }
    for name, (old, new) in pairs.items():
        if not same(old.data, new.data):
            was, now = (MASK, MASK) if old.secret or new.secret else (old.data, new.data)
            yield Difference(name, was, now, is_known(new.data))
