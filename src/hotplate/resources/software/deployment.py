"""OS::Heat::SoftwareDeployment and StructuredDeployment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.resources.common.markers import marker_as_uuid
from hotplate.resources.software import answers, derivation, farewell, polling
from hotplate.resources.software.answers import STATUS_CODE, STDERR, STDOUT
from hotplate.resources.software.derivation import Script
from hotplate.resources.software.properties import (
    DeploymentProperties,
    StructuredDeploymentProperties,
)
from hotplate.resources.software.runs import Runs
from hotplate.resources.software.target import Target
from hotplate.resources.swift import guest_container
from hotplate.sdk import (
    Attribute,
    Change,
    MakePart,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    Signal,
    is_known,
)

_LATER_ACTIONS = frozenset(["DELETE", "SUSPEND", "RESUME"])


class SoftwareDeployment(ResourceType[DeploymentProperties]):
    """Has a server's guest run a software config, and waits for its answer. Each of the config's
    outputs is an attribute too.
    """

    name = "OS::Heat::SoftwareDeployment"
    properties = DeploymentProperties
    attributes = {
        STDOUT: Attribute("What the latest run wrote to its standard output.", "string"),
        STDERR: Attribute("What it wrote to its standard error.", "string"),
        STATUS_CODE: Attribute("Its exit status.", "string"),
    }
    open_attributes = True
    takes_signals = True
    advice = (
        "Read os-collect-config's log on the guest, and check that the guest can reach Hotplate's "
        "public URL, or with TempURLs Swift."
    )
    checked_references = ("server",)

    @classmethod
    def check_reference(cls, resource: str, props: Properties) -> str | None:
        return polling.check_target(resource, props)

    @classmethod
    def expects_guests(cls, props: DeploymentProperties) -> bool:
        return props.is_answered and not props.is_answered_in_swift

    @classmethod
    def more_services(cls, props: DeploymentProperties) -> list[str]:
        return ["swift"] if props.is_answered_in_swift else []

    @classmethod
    def expand(cls, props: DeploymentProperties, part: MakePart) -> Mapping[str, Any]:
        if props.is_answered_in_swift:
            guest_container.ask_for(part)
        return {}

    @classmethod
    def read_signal(cls, props: DeploymentProperties, body: Any) -> Signal:
        return answers.checked(body)

    async def refuses_update(self, new: DeploymentProperties) -> str | None:
        old: Script | None = self.context.memo.get("script")
        # In a preview, values not known yet make it doubtful only if it has such inputs already.
        if old is None or not (is_known(new.plain()) or derivation.replacing_inputs(old)):
            return None
        script = derivation.script_of(await self._source(new), new)
        before, after = derivation.values_of(old), derivation.values_of(script)
        for name in derivation.replacing_inputs(script):
            if name in before and before[name] != after[name]:
                return f"its input {name} changed"
        return None

    async def create(self) -> str:
        """Nothing is written yet: `finish` starts the run, and can be repeated."""
        return self._own_id

    async def find(self) -> str:
        return self._own_id

    async def observe(self) -> Observation:
        """A run that failed is no fault of the deployment, which can simply run again."""
        if self._runs.last_action == "DELETE":
            return Observation.gone()
        return Observation.ready({"id": self.id, **(await self._record() or {})})

    async def finish(self) -> None:
        await self._apply("CREATE")

    async def update(self, change: Change[DeploymentProperties]) -> None:
        await self._apply("UPDATE")

    async def suspend(self) -> None:
        await self._act("SUSPEND")

    async def resume(self) -> None:
        await self._act("RESUME")

    def needs_for_deletion(self) -> list[str]:
        return [self.props.server] if "DELETE" in self.context.memo.get("actions", ()) else []

    async def delete(self) -> None:
        memo = self.context.memo
        if "DELETE" in memo.get("actions", ()):
            await farewell.run(self.context, self._runs, self._target, memo["script"])
        if self._runs.last_action == "DELETE":
            # The proof that it ran is about to go, and this step may be repeated.
            memo["actions"] = []
            await self.context.save()
        await self._runs.clear()

    async def observe_deletion(self) -> Observation:
        return Observation.ready()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Nothing runs. Heat's deployments stay in its own database, and their outputs too."""
        await self._remember()
        self.context.memo["was_adopted"] = True  # Its guest may still poll the earlier owner.
        record = await self._record()
        return self.id if record and record["server_id"] == self.props.server else self._own_id

    async def attribute(self, name: str) -> Any:
        if name == "show":
            return await super().attribute(name)
        outputs = (await self._record() or {}).get("output_values") or {}
        script = self.context.memo.get("script")
        known = [*self.attributes, *(one["name"] for one in script["outputs"])] if script else None
        if known and name not in known and name not in outputs:
            raise ResourceError(
                f"The deployment {self.context.name} has no attribute {name!r}. It has: "
                f"{', '.join(known)}."
            )
        return outputs.get(name)

    @property
    def _own_id(self) -> str:
        return marker_as_uuid(self.context)

    @property
    def _runs(self) -> Runs:
        return Runs(self.context, self.props, self.id)

    @property
    def _target(self) -> Target:
        return Target(self.context, self.props.server)

    async def _record(self) -> Mapping[str, Any] | None:
        return await self.context.deployments.get(self.id)

    async def _source(self, props: DeploymentProperties) -> Mapping[str, Any]:
        if not props.config:
            return {}
        if source := await self.context.configs.get(props.config):
            return source
        raise ResourceError(
            "Its config is not the id of one of the project's software configs. Give that with "
            "get_resource."
        )

    async def _remember(self) -> Script:
        """Note all that the later actions need. By then the config and the template may be gone."""
        context, props = self.context, self.props
        script = derivation.script_of(await self._source(props), props)
        actions = derivation.actions_of(script, props)
        # What cannot be derived must fail now, and not on DELETE.
        derivation.for_run(script, props, "CREATE", context.credential())
        has_later_runs = not _LATER_ACTIONS.isdisjoint(actions)
        if has_later_runs:
            await self._target.take_note()
        # Its text can be long, and the record is written at every step.
        kept = script if has_later_runs else {**script, "config": None}
        context.memo.update(script=kept, actions=actions)
        return script

    async def _apply(self, action: str) -> None:
        script = await self._remember()
        if action in self.context.memo["actions"]:
            await self._runs.run(action, script)

    async def _act(self, action: str) -> None:
        if action not in self.context.memo.get("actions", ()):
            return
        target = self._target
        if why := ("the server is gone" if await target.is_gone() else await target.obstacle()):
            self.context.note(f"Going on without its {action} deployment, because {why}.")
        else:
            await self._runs.run(action, self.context.memo["script"])


class StructuredDeployment(SoftwareDeployment):
    """A deployment of a StructuredConfig, in whose data it fills in the inputs' values."""

    name = "OS::Heat::StructuredDeployment"
    properties = StructuredDeploymentProperties
