"""The engine's side of `sdk.Context`."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from hotplate.clock import backoff
from hotplate.engine.books import signal_event
from hotplate.engine.credentials import RENEWALS_IN_MEMO, URL_IN_MEMO, credential_of, is_reachable
from hotplate.engine.failures import Stopped
from hotplate.engine.run import Run
from hotplate.problems import Busy
from hotplate.records import Instance, Phase
from hotplate.sdk import Claim, Cloud, CloudError, Observation, ResourceError, ResourceType, State
from hotplate.sdk.context import Configs
from hotplate.sdk.deployments import Deployments
from hotplate.sdk.guests import Credential, Received, Signal
from hotplate.store import signals
from hotplate.store.news import Listener
from hotplate.values import same

T = TypeVar("T")

_FIRST_POLL_S, _SLOWEST_POLL_S = 0.15, 2.0

# A wait for guests is woken by a signal to any inbox that its probe has read, a peer's too.
_for_signals: ContextVar[Listener | None] = ContextVar("for_signals", default=None)


def resource_for(
    run: Run, instance: Instance, properties: Mapping[str, Any] | None = None
) -> ResourceType[Any]:
    """Build an instance's type from its record alone, or with the properties that it is to get."""
    resource_type = run.catalog[instance.type]
    props = resource_type.properties.restore(
        instance.properties if properties is None else properties
    )
    return resource_type(InstanceContext(run, instance), props)


class InstanceContext:
    def __init__(self, run: Run, instance: Instance) -> None:
        self._run, self._instance, self._books = run, instance, run.books

    @property
    def cloud(self) -> Cloud:
        cloud = self._run.cloud_in(self._instance.region)
        if cloud is None:
            raise ResourceError("This stack has no cloud. Name one with --cloud.")
        return cloud

    @property
    def configs(self) -> Configs:
        return self._run.configs

    @property
    def deployments(self) -> Deployments:
        return self._run.deployments

    @property
    def random(self) -> random.Random:
        return self._run.runtime.rng

    @property
    def physical_id(self) -> str | None:
        return self._instance.physical_id

    @property
    def marker(self) -> str:
        return self._instance.marker

    @property
    def operation(self) -> int:
        return self._run.generation

    @property
    def stack_id(self) -> str:
        return self._instance.stack_id

    @property
    def name(self) -> str:
        return self._instance.name

    @property
    def metadata(self) -> Mapping[str, Any]:
        written: Mapping[str, Any] = self._instance.metadata.data
        return written

    @property
    def default_name(self) -> str:
        return self._instance.default_name

    @property
    def memo(self) -> dict[str, Any]:
        return self._instance.memo

    def now(self) -> float:
        return self._run.clock()

    async def save(self) -> None:
        self._books.save(self._instance)
        await self._books.commit()

    def note(self, text: str) -> None:
        self._books.note(self._instance, text)

    async def until(
        self,
        what: str,
        probe: Callable[[], Awaitable[Observation]],
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> Observation:
        delays = backoff(self.random, _FIRST_POLL_S, _SLOWEST_POLL_S)
        while (found := await probe()).state is State.PENDING:
            self._books.set_wait(self._instance, what, found.seen)
            await sleep(next(delays))
        self._books.set_wait(self._instance, None)
        if found.state is not State.READY:
            raise ResourceError(f"While waiting for {what}: {found.seen}")
        return found

    async def until_guests(
        self, what: str, probe: Callable[[], Awaitable[Observation]]
    ) -> Observation:
        async def unless_in_vain() -> Observation:
            found = await probe()
            is_going = self._instance.phase is Phase.DELETING
            if found.state is State.PENDING and self._run.starts_nothing() and not is_going:
                raise Stopped
            return found

        with self._run.runtime.database.news.listener() as listener:
            token = _for_signals.set(listener)
            try:
                return await self.until(what, unless_in_vain, listener.nap)
            finally:
                _for_signals.reset(token)

    async def sleep(self, seconds: float, what: str) -> None:
        if seconds > 0:
            self._books.set_wait(self._instance, what)
            await asyncio.sleep(seconds)
            self._books.set_wait(self._instance, None)

    async def settle(self, what: str, sent_at: float, look: Callable[[], Awaitable[T]]) -> T:
        """Look for an unanswered write's effect until it shows, or is too late to be expected."""
        result: T

        async def probe() -> Observation:
            nonlocal result
            # The time is read first: the look that gives up must begin after the settle time.
            settled = self.now() >= sent_at + self._run.limits.settle_s
            result = await look()
            return (
                Observation.ready() if result or settled else Observation.pending("not there yet")
            )

        await self.until(f"{what}, which was sent but not answered", probe)
        return result

    async def once(
        self,
        what: str,
        *,
        done: Callable[[], Awaitable[bool]],
        send: Callable[[], Awaitable[object]],
    ) -> None:
        intents = self._instance.writes_sent_at
        if await (self.settle(what, intents[what], done) if what in intents else done()):
            return
        instance, earlier = self._instance, self._instance.unanswered_at
        intents[what] = instance.unanswered_at = self.now()
        await self.save()
        try:
            await send()
            instance.unanswered_at = earlier
        except (CloudError, asyncio.CancelledError) as error:
            if not isinstance(error, CloudError) or error.may_have_happened:
                intents[what] = instance.unanswered_at = self.now()
            else:
                del intents[what]
                instance.unanswered_at = earlier
            raise
        finally:
            self._books.save(instance)

    async def look_up(self, kind: str, name: str) -> str:
        return await self._run.names_in(self._instance.region).look_up(kind, name)

    @property
    def is_reachable(self) -> bool:
        return is_reachable(self._run.runtime, self._run.cloud)

    def credential(self) -> Credential:
        run, instance = self._run, self._instance
        stack = self._books.stacks.get(instance.stack_id) or run.root
        credential = credential_of(run.runtime, run.root, instance, stack.name)
        if URL_IN_MEMO not in self.memo and (run.runtime.public_url or self._expects_guests()):
            # It goes into user data, where another URL would replace the server.
            self.memo[URL_IN_MEMO] = credential.url
        return credential

    def _expects_guests(self) -> bool:
        resource_type = self._run.catalog[self._instance.type]
        props = resource_type.properties.restore(self._instance.properties)
        return resource_type.expects_guests(props)

    def renew_credential(self) -> None:
        self.memo[RENEWALS_IN_MEMO] = self.memo.get(RENEWALS_IN_MEMO, 0) + 1

    async def signals(self, after: int = 0) -> Sequence[Received]:
        if listener := _for_signals.get():
            listener.follow(self._instance.id)
        return await self._run.runtime.database.read(
            lambda tx: signals.of_instance(tx, self._instance.id, after)
        )

    async def receive(self, signal: Signal) -> None:
        instance, now = self._instance, self.now()
        try:
            await self._books.commit_with(lambda tx: signals.add(tx, instance, signal.body, now))
        except Busy as error:
            raise ResourceError(str(error)) from None
        if signal.note is not None:
            self._books.emit(signal_event(instance, now, signal.note, self._books.redact))

    async def discard_signals(self, numbers: Collection[int] | None = None) -> None:
        await self._books.commit_with(lambda tx: signals.discard(tx, self._instance.id, numbers))

    def peer(self, reference: str) -> ResourceType[Any] | None:
        sibling = self._instance.path.removesuffix(self.name) + reference
        named = [one for one in self._books.at(sibling) if one.stack_id == self._instance.stack_id]
        found = [*self._books.standing_for(reference), *named]
        # One that has been replaced still serves those that were made with it, until they go.
        usable = [one for one in found if one.was_ready and not one.snapshot_id]
        best = max(usable, key=lambda one: one.current, default=None)
        return resource_for(self._run, best) if best else None

    def exclusively(self, key: str) -> asyncio.Lock:
        return self._run.locks[f"asked for: {key}"]

    def helpers(self) -> dict[str, str]:
        beside = self._books.under(self._instance.path)
        return {
            one.part: one.physical_id
            for one in beside
            if one.part and one.current and one.physical_id and not one.snapshot_id
        }

    def manages(self, physical_id: str) -> bool:
        progress = self._run.progress

        def is_let_go(other: Instance) -> bool:
            is_decided = progress.in_place and not progress.undecided
            return bool(other.is_retained and is_decided and other.id not in progress.in_place)

        return any(not (one.external or is_let_go(one)) for one in self._objects(physical_id))

    def is_recorded(self, physical_id: str) -> bool:
        own = self._instance
        twins = [other for other in self._others(physical_id) if other.type == own.type]
        if self._run.catalog[own.type].borrows_id:
            return any(same(twin.properties, own.properties) for twin in twins)
        return bool(twins)

    def holders_of(self, claim: Claim) -> list[str]:
        holders = (
            holder for holder, _ in self._books.holding(claim) if holder is not self._instance
        )
        return [holder.physical_id for holder in holders if holder.physical_id]

    def objects_of_type(self, name: str) -> list[str]:
        return [one.physical_id for one in self._books.of_type(name) if one.physical_id]

    def stack_needs(self, physical_id: str) -> bool:
        owned = any(not other.is_retained for other in self._objects(physical_id))
        return owned or self._is_claimed(physical_id)

    def stack_keeps(self, physical_id: str) -> bool:
        progress = self._run.progress
        # Until all is resolved, anything that this instance's template named may be wanted still.
        held = any(claim.key == physical_id for claim in self._instance.claims)
        if self._is_claimed(physical_id) or (held and progress.undecided):
            return True
        if held and self._run.is_rollback and not self._objects(physical_id):
            return True  # It was there before the change that is being undone.
        return any(
            other.id in progress.in_place
            or other.path in progress.undecided
            # Contents cannot be made again, should the operation fail and be undone.
            or (progress.undecided and self._run.catalog[other.type].can_snapshot)
            or other.is_retained
            or (other.is_at_stake and self._run.objection_to_losing(other, "") is not None)
            or other.deletion_policy == "Snapshot"  # It must last until its own turn comes.
            or "pre-delete" in other.delete_hooks
            for other in self._objects(physical_id)
        )

    def _is_claimed(self, physical_id: str) -> bool:
        return physical_id in self._run.progress.claims

    def _objects(self, physical_id: str) -> list[Instance]:
        """An attachment borrows its volume's id; only a type with a kind owns one."""
        return [other for other in self._others(physical_id) if self._run.catalog[other.type].kind]

    def _others(self, physical_id: str) -> list[Instance]:
        own, found = self._instance, self._books.standing_for(physical_id)
        return [one for one in found if one is not own and one.region == own.region]
