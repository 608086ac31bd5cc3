"""Bringing a chosen instance to what is desired: finishing its create, updating it, or neither."""

from __future__ import annotations

from hotplate.engine.context import InstanceContext, resource_for
from hotplate.engine.failures import STILL_UNHEALTHY
from hotplate.engine.redaction import secret_values
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.planning.decisions import Desired, changed_properties
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import Change
from hotplate.values import same


async def apply(run: Run, instance: Instance, desired: Desired, uses: set[str], cause: str) -> None:
    async with run.locks[instance.id]:
        # A handover may have unsettled a property since the decision was taken.
        changed = frozenset() if instance.external else changed_properties(desired, instance)
        unfinished = instance.phase is Phase.CREATING and not instance.external
        if changed or unfinished:
            with run.books.failing(instance):
                inherited_at = instance.unanswered_at if instance.changed_in < run.generation else 0
                await _record_intent(run, instance, desired, uses, changed, cause)
                if inherited_at:  # It was for other properties, so the type will not look for it.
                    left_s = inherited_at + run.limits.settle_s - run.clock()
                    await InstanceContext(run, instance).sleep(left_s, "an unanswered write")
                if unfinished:
                    await _finish(run, instance, desired)
                if changed:
                    await _update(run, instance, desired, changed)
        record_result(run, instance, desired, uses)


async def _record_intent(
    run: Run,
    instance: Instance,
    desired: Desired,
    uses: set[str],
    changed: frozenset[str],
    cause: str,
) -> None:
    books = run.books
    action = Action.CREATE if instance.phase is Phase.CREATING else Action.UPDATE
    if (instance.action, instance.status) != (action, Status.IN_PROGRESS):
        books.mark(instance, action, Status.IN_PROGRESS, cause, desired)
    # Until the step is done, the cloud may hold the old values, the new ones or a mix.
    instance.uses |= uses
    instance.changed_in = run.generation
    if instance.phase is Phase.DELETING:
        instance.phase = Phase.MADE
    if changed:
        instance.unsettled |= changed
        instance.secret_properties |= desired.secret_properties
        if not any(same(attempt, desired.properties) for attempt in instance.attempted):
            instance.attempted.append(desired.properties)
        books.set_claims(instance, instance.claims | set(desired.claims(instance)))
        books.redact.learn(secret_values(desired))
    books.save(instance)
    if changed and desired.type.has_effect:
        await books.commit()


async def _finish(run: Run, instance: Instance, desired: Desired) -> None:
    # With the new properties: the old ones may be the very reason why it did not finish.
    resource = resource_for(run, instance, desired.properties)

    async def step() -> None:
        await resource.context.until("it to be ready", resource.observe)
        await resource.finish()

    await persist(run, instance, step, through_conflicts=True)


async def _update(run: Run, instance: Instance, desired: Desired, changed: frozenset[str]) -> None:
    earlier = [instance.properties]
    earlier += [attempt for attempt in instance.attempted if not same(attempt, desired.properties)]
    change = Change(changed, [desired.type.properties.restore(plain) for plain in earlier])

    async def step() -> None:
        resource = resource_for(run, instance, desired.properties)
        await resource.update(change)
        await InstanceContext(run, instance).until("the update to finish", resource.observe)

    await persist(run, instance, step, through_conflicts=True)


def record_result(run: Run, instance: Instance, desired: Desired, uses: set[str]) -> None:
    books = run.books
    result = {
        "phase": Phase.MADE,
        "current": True,
        "was_ready": True,
        "doubted": False,
        "drifted": False,
        "has_arrived": False,
        "is_spare": run.is_spare(instance.path),
        "snapshotted": False,
        "written_type": desired.written_type,
        "source": desired.source,
        "properties": desired.properties,
        "attempted": [],
        "unsettled": set(),
        "writes_sent_at": {},
        "unanswered_at": None,
        "secret_properties": set(desired.secret_properties),
        "metadata": desired.metadata,
        "deletion_policy": desired.deletion_policy,
        "delete_hooks": desired.delete_hooks,
        "uses": uses,
        "names": desired.names,
        "reads": desired.reads,
        "read_in": desired.read_in,
    }
    claims = set(desired.claims(instance))
    claims |= {
        c for c in instance.claims - claims if desired.type.goes_on_holding(desired.props, c)
    }
    # A resource that is as it should be costs no write.
    if claims != instance.claims or any(getattr(instance, k) != v for k, v in result.items()):
        books.save(instance)
    books.set_claims(instance, claims)
    for name, value in result.items():
        setattr(instance, name, value)
    for other in books.at(instance.path, instance.part):
        if other.current and other is not instance:
            other.current = False
            other.delete_hooks = []  # They are for the resource's going, not its replacement.
            books.save(other)
    if instance.unhealthy:  # A rollback has kept it.
        if (instance.action, instance.status) != (Action.CHECK, Status.FAILED):
            books.mark(instance, Action.CHECK, Status.FAILED, STILL_UNHEALTHY)
    elif instance.status is not Status.COMPLETE:
        # An unfinished delete or suspend has not been completed, but overruled.
        is_done = instance.action in (Action.CREATE, Action.ADOPT, Action.CHECK)
        books.mark(instance, instance.action if is_done else Action.UPDATE, Status.COMPLETE)
