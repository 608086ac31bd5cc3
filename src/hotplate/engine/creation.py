"""Creating exactly once: intent, one write, and what to do when no answer comes."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from hotplate.engine.context import InstanceContext, resource_for
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.planning.decisions import Desired
from hotplate.records import Action, Instance, Phase, Status, default_name
from hotplate.sdk import CloudError, ResourceError, State
from hotplate.values import same


class _Unanswered(Exception):
    """A create that may or may not have taken effect."""


def new_instance(run: Run, desired: Desired) -> Instance:
    return enter(run, draft(run, desired))


def enter(run: Run, instance: Instance) -> Instance:
    """Put an instance on the books, in place of any that stand for nothing."""
    for earlier in run.books.at(instance.path, instance.part):
        if not earlier.may_exist:
            run.books.forget(earlier)
    instance.created_at = run.clock()  # Approvals count on the order of arrival.
    run.books.add(instance)
    return instance


def draft(run: Run, desired: Desired) -> Instance:
    instance_id, now = run.runtime.new_id().hex, run.clock()
    return Instance(
        id=instance_id,
        stack_id=desired.stack_id,
        path=desired.path,
        part=desired.part,
        type=desired.type.name,
        written_type=desired.written_type,
        source=desired.source,
        region=desired.region,
        is_nest=desired.is_nest,
        created_at=now,
        updated_at=now,
        generation=run.generation,
        default_name=default_name(run.root.name, desired.path, instance_id),
        properties=desired.properties,
        secret_properties=set(desired.secret_properties),
        metadata=desired.metadata,
        deletion_policy=desired.deletion_policy,
        external=desired.external_id is not None,
        is_successor=any(i.was_ready for i in run.books.at(desired.path, desired.part)),
        is_spare=run.is_spare(desired.path),
        delete_hooks=desired.delete_hooks,
        snapshot_id=desired.snapshot_id,
        names=desired.names,
        reads=desired.reads,
        read_in=run.generation,
        changed_in=run.generation,
    )


async def create(
    run: Run,
    desired: Desired,
    uses: set[str],
    cause: str,
    clear_way: Callable[[Run, Desired], Awaitable[bool]] | None = None,
) -> Instance:
    """Return a new instance that has a physical id, and has yet to become ready.

    After a refusal it tries again if `clear_way` has removed something.
    """
    books, unanswered = run.books, 0
    while True:
        instance = new_instance(run, desired)
        _depend(run, instance, desired, uses)
        books.mark(instance, Action.CREATE, Status.IN_PROGRESS, cause, desired)
        with books.failing(instance):
            try:
                await _attempt(run, instance)
            except _Unanswered as error:
                unanswered, last_error = unanswered + 1, error
                books.note(instance, f"No usable answer, so looking for the object. {error}")
                if not await locate(run, instance):
                    if unanswered >= run.limits.unanswered_creates:
                        break
                    cause = "trying again"
                    continue
            except (CloudError, ResourceError):
                # An earlier attempt that landed late may be what is in the way.
                if late := await _late_twin(run, instance):
                    books.forget(instance)
                    _depend(run, late, desired, uses)
                    return late
                if not (clear_way and await clear_way(run, desired)):
                    raise
                cause = "trying again"
                continue
        return instance
    with books.failing(new_instance(run, desired)):
        raise ResourceError(f"Gave up after {unanswered} tries. {last_error}")


async def refer(run: Run, desired: Desired, external_id: str) -> Instance:
    """Record an object that the stack uses but does not manage."""
    instance = new_instance(run, desired)
    run.books.set_physical_id(instance, external_id)
    run.books.mark(instance, Action.CHECK, Status.IN_PROGRESS)
    with run.books.failing(instance):
        found = await persist(run, instance, resource_for(run, instance).observe)
        if found.state is State.GONE:
            raise ResourceError(f"There is no {desired.type.name} with the id {external_id!r}.")
    return instance


async def locate(run: Run, instance: Instance, found_as: Phase = Phase.CREATING) -> bool:
    """Settle a create whose outcome is unknown: adopt what it made, or abandon the attempt."""
    if instance.physical_id is None and instance.sent_at is not None:
        await _look_for(run, instance, found_as)
    if instance.id in run.just_found:
        await run.books.commit()  # The next step takes off the marker by which it can be found.
        run.just_found.discard(instance.id)
    return instance.physical_id is not None


async def _look_for(run: Run, instance: Instance, found_as: Phase) -> None:
    assert instance.sent_at is not None
    if instance.sending:
        # Its process was stopped in mid-call, at a time that nobody noted.
        ended_at = min(run.clock(), instance.sent_at + run.limits.longest_call_s)
        instance.sent_at, instance.sending = ended_at, False
        run.books.save(instance)
    sent_at, resource = instance.sent_at, resource_for(run, instance)
    context = InstanceContext(run, instance)
    found = await persist(run, instance, lambda: context.settle("a create", sent_at, resource.find))
    if instance.physical_id is not None:
        return  # A handover was looking for it too.
    # Without a marker, two attempts can find the same object.
    if found and (resource.marked or not context.is_recorded(found)):
        if instance.phase is Phase.ABANDONED:  # It does hold them after all.
            run.books.set_claims(instance, set(resource.claims(resource.props)))
        instance.phase = found_as
        run.books.set_physical_id(instance, found)
        run.books.note(instance, "Found what an unanswered create had made.")
        run.just_found.add(instance.id)
    elif instance.phase is not Phase.ABANDONED:
        instance.phase = Phase.ABANDONED
        run.books.set_claims(instance, set())
        run.books.save(instance)
        run.books.note(instance, "An unanswered create made nothing so far. It stays on the books.")


def _depend(run: Run, instance: Instance, desired: Desired, uses: set[str]) -> None:
    instance.uses |= uses
    run.books.set_claims(instance, set(desired.claims(instance)))


async def _attempt(run: Run, instance: Instance) -> None:
    resource = resource_for(run, instance)

    async def prepare_and_send() -> str:
        await resource.prepare()
        if not resource.has_effect:
            return await resource.create()
        async with run.create_slots[resource.service]:
            await _store_intent(run, instance)
            try:
                return await resource.create()
            except (CloudError, ResourceError) as error:
                unanswered = isinstance(error, CloudError) and error.may_have_happened
                instance.sent_at, instance.sending = run.clock() if unanswered else None, False
                run.books.save(instance)
                if unanswered:
                    raise _Unanswered(str(error)) from error
                raise

    run.books.set_physical_id(instance, await persist(run, instance, prepare_and_send))
    if resource.has_effect:
        await run.books.commit_physical_id(instance)


async def _store_intent(run: Run, instance: Instance) -> None:
    instance.sent_at, instance.sending = run.clock(), True
    run.books.save(instance)
    try:
        await run.books.commit()
    except asyncio.CancelledError:
        instance.sent_at = None  # Nothing was sent, so nobody need wait for it to settle.
        run.books.save(instance)
        raise


async def _late_twin(run: Run, refused: Instance) -> Instance | None:
    for earlier in run.books.at(refused.path, refused.part):
        is_twin = earlier.type == refused.type and same(earlier.properties, refused.properties)
        if earlier.phase is Phase.ABANDONED and is_twin and await locate(run, earlier):
            return earlier
    return None
