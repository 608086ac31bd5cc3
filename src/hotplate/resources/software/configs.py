"""Configs that are data rather than text: OS::Heat::StructuredConfig and SoftwareComponent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.resources.heat.configs import UNGROUPED, Deployable, StoredConfig
from hotplate.sdk import Attribute, Invalid, Length, Properties, prop

COMPONENT = "component"


class StructuredConfigProperties(Deployable):
    config: dict[str, Any] | None = prop(
        "The data. A StructuredDeployment puts an input's value in place of {get_input: NAME}."
    )
    group: str = prop("Which tool on the server is to apply it.", default=UNGROUPED)


class StructuredConfig(StoredConfig[StructuredConfigProperties]):
    """A software config that is a map, for tools that take data rather than a script."""

    name = "OS::Heat::StructuredConfig"
    properties = StructuredConfigProperties
    attributes = {"config": Attribute("The data of the config.")}

    async def content(self) -> dict[str, Any]:
        return self.props.content()


class Step(Properties):
    actions: list[str] = prop(
        "The actions on which it runs.", Length(min=1), default=["CREATE", "UPDATE"]
    )
    config: str | None = prop("The script or other text.")
    tool: str = prop("Which tool on the server is to apply it.")


class ComponentProperties(Deployable):
    configs: list[Step] = prop("What to run for each action.", Length(min=1))

    def check(self) -> Iterator[Invalid]:
        seen: set[str] = set()
        for index, step in enumerate(self.configs):
            if seen.intersection(step.actions):
                yield Invalid(
                    "Defining more than one configuration for the same action in "
                    "SoftwareComponent is not allowed.",
                    ("configs", index),
                )
            seen.update(step.actions)


class SoftwareComponent(StoredConfig[ComponentProperties]):
    """One config for each action in the life of some software. Its deployment runs on those
    actions, whatever the deployment's own `actions` are.
    """

    name = "OS::Heat::SoftwareComponent"
    properties = ComponentProperties
    attributes = {"config": Attribute("Its configs, as a list.")}

    async def content(self) -> dict[str, Any]:
        content = self.props.content()
        steps = [{"config": None, **step} for step in content.pop("configs")]
        return content | {"group": COMPONENT, "config": {"configs": steps}}

    async def attribute(self, name: str) -> Any:
        value = await super().attribute(name)
        return value["configs"] if name == "config" else value
