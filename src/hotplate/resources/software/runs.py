"""Having a guest run a deployment's config for one action, and waiting for its answer.

A guest runs each config that it has not seen before. So a run is published once, under an id that
is stored first, and a step that is run again finds it. Each run has its own credential, or
object in Swift, so a late answer to one cannot finish the next.
"""

from __future__ import annotations

import hashlib
import json
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from hotplate.resources.software import answers, derivation
from hotplate.resources.software.answers import COMPLETE, FAILED, Outcome
from hotplate.resources.software.derivation import Script
from hotplate.resources.software.feed import Feed
from hotplate.resources.software.properties import DeploymentProperties
from hotplate.resources.swift import guest_container
from hotplate.resources.swift.storage import Storage
from hotplate.sdk import Context, Observation, Received, ResourceError

GiveUp = Callable[[], Awaitable[bool]]

_APPLYING = ("CREATE", "UPDATE")
_MEND_FEED_EVERY_S = 30


class Runs:
    def __init__(self, context: Context, props: DeploymentProperties, deployment_id: str) -> None:
        self._context, self._props, self._id = context, props, deployment_id
        self._memo, self._deployments = context.memo, context.deployments

    @property
    def last_action(self) -> str | None:
        """The action of the latest run that the guest may have seen."""
        action: str | None = self._memo.get("run", {}).get("action")
        return action

    @property
    def was_never_answered(self) -> bool:
        """Whether there is reason to doubt that the guest can hear, and none to trust it."""
        memo = self._memo
        return bool((self.last_action or memo.get("was_adopted")) and not memo.get("was_answered"))

    async def obstacle(self) -> str | None:
        """Return why no answer could arrive, if none could."""
        if self._context.is_reachable or not self._props.is_answered:
            return None
        if not self._props.is_answered_in_swift:
            return "Hotplate has no --public-url at which the guest could answer"
        if await self._feed() is None:
            return "Hotplate has no --public-url, and the server does not have POLL_TEMP_URL"
        return None

    async def failed_earlier(self, action: str) -> bool:
        """Whether another operation ran this action, and it failed or ran out of time."""
        run, status = self._memo.get("run", {}), await self._status()
        is_earlier = run.get("operation") != self._context.operation
        return self.last_action == action and is_earlier and status == FAILED

    async def run(
        self, action: str, script: Script, *, warning: str = "", give_up: GiveUp | None = None
    ) -> None:
        """Return once the guest has succeeded, or `give_up` says so. A failure raises."""
        if not await self._is_published(action, script):
            if obstacle := await self.obstacle():
                raise ResourceError(f"Its {action} deployment cannot run: {obstacle}.")
            await self._publish(action, script)
        if feed := await self._feed():
            await feed.refresh()
        if not self._props.is_answered:
            await self._conclude(Outcome(COMPLETE, "Not waiting for outputs signal", None))
            return

        mended_at = self._context.now()

        async def probe() -> Observation:
            nonlocal mended_at
            if outcome := await self._outcome(script):
                return Observation.ready({"outcome": outcome})
            if give_up and await give_up():
                return Observation.ready()
            if feed and self._context.now() - mended_at >= _MEND_FEED_EVERY_S:
                mended_at = self._context.now()
                await feed.refresh()  # An older write may have landed on top of it.
            return Observation.pending(f"no answer. {warning}" if warning else "no answer")

        what = f"the guest of server {self._props.server} to run its {action} deployment"
        if outcome := (await self._context.until_guests(what, probe)).body.get("outcome"):
            self._memo["was_answered"] = self._memo["run"]["was_answered"] = True
            await self._conclude(outcome)
            if outcome.status != COMPLETE:
                raise ResourceError(outcome.complaint())

    async def clear(self) -> None:
        await self._discard_stray_config()
        await self._deployments.delete(self._id)
        if self.last_action and (feed := await self._feed()):
            try:
                await feed.refresh()
            except ResourceError as error:  # The guest has run it, or never will.
                self._context.note(f"It stays in the object that its server polls. {error}")

    async def _feed(self) -> Feed | None:
        return await Feed.of(self._context, self._props.server)

    def _letterbox(self) -> Storage | None:
        """Return where the latest run's answer arrives, as an object named after its config."""
        container = self._memo["run"].get("container")
        return Storage(self._context.cloud, container) if container else None

    async def _status(self) -> str | None:
        """Return the latest run's status, or None if the deployment does not have that run."""
        run, record = self._memo.get("run"), await self._deployments.get(self._id)
        is_there = run and record and run["config_id"] == record["config_id"]
        return str(record["status"]) if record and is_there else None

    async def _discard_stray_config(self) -> None:
        """One is left when a user deletes the deployment through the API, or gives it another."""
        if self.last_action and await self._status() is None:
            await self._deployments.discard(self._memo["run"]["config_id"])

    async def _is_published(self, action: str, script: Script) -> bool:
        """Whether the latest run does what is wanted, so that no other is due."""
        run, status = self._memo.get("run", {}), await self._status()
        if status is None or run["digest"] != _digest(script):
            return False
        if status == COMPLETE and action in _APPLYING:
            return True
        if run["action"] != action:
            return False
        if run["operation"] == self._context.operation:
            return True
        if status == COMPLETE:
            return action == "DELETE"  # A stack can be suspended again and again.
        if status == FAILED:
            late = None if run.get("was_answered") else await self._outcome(script)
            return late is not None and late.status == COMPLETE
        # Its operation was overtaken, and the guest may be in the middle of it.
        run["operation"] = self._context.operation
        await self._context.save()
        return True

    async def _publish(self, action: str, script: Script) -> None:
        context, props = self._context, self._props
        config_id = str(uuid.UUID(int=context.random.getrandbits(128), version=4))
        await self._discard_stray_config()
        letterbox = guest_container.of(context) if props.is_answered_in_swift else None
        temp_url = await letterbox.temp_url("PUT", config_id) if letterbox else ""
        context.renew_credential()
        config = derivation.for_run(script, props, action, context.credential(), temp_url)
        self._memo["run"] = {
            "action": action,
            "operation": context.operation,
            "digest": _digest(script),
            "config_id": config_id,
            "container": letterbox.name if letterbox else None,
        }
        await context.save()
        await context.discard_signals()
        await self._deployments.publish(
            self._id, props.server, action, {**config, "id": config_id}, props.input_values or {}
        )

    async def _outcome(self, script: Script) -> Outcome | None:
        record = await self._deployments.get(self._id)
        if record is None:
            raise ResourceError(f"Somebody deleted the software deployment {self._id}.")
        if record["status"] != COMPLETE and (received := await self._received()):
            return answers.judge(received[0].body, script["outputs"])
        if record["status"] in (COMPLETE, FAILED):  # By an earlier try, or through the API.
            return Outcome(record["status"], record["status_reason"] or "", record["output_values"])
        return None

    async def _received(self) -> Sequence[Received]:
        context, run = self._context, self._memo["run"]
        received, letterbox = await context.signals(), self._letterbox()
        found = await letterbox.read(run["config_id"]) if letterbox and not received else None
        if found is None or found.stamp == run.get("ignored"):
            return received
        try:
            answer = answers.checked(found.document())
        except ResourceError as error:
            run["ignored"] = found.stamp
            context.note(f"An answer in Swift is ignored. {error}")
            return received
        await context.receive(answer)
        return await context.signals()

    async def _conclude(self, outcome: Outcome) -> None:
        await self._deployments.conclude(self._id, outcome.status, outcome.reason, outcome.outputs)
        await self._context.discard_signals()
        if letterbox := self._letterbox():
            await letterbox.delete(self._memo["run"]["config_id"])


def _digest(script: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(script, sort_keys=True).encode()).hexdigest()
