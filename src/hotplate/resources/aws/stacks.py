"""Nested stacks whose template is given in a property."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.sdk import (
    Attribute,
    Child,
    Invalid,
    NestType,
    Properties,
    Range,
    ResourceError,
    Template,
    is_known,
    prop,
    select,
)

_PARAMETERS = "Values for the template's parameters."
_TIMEOUT = (
    "Minutes that an operation on it may take, within the time that its root has.",
    Range(0),
)
_OTHER_CLOUD = "For a stack in another cloud. It is refused."


class Place(Properties):
    region_name: str | None = prop("A region of this cloud. By default, the parent stack's.")
    credential_secret_id: str | None = prop(_OTHER_CLOUD)
    ca_cert: str | None = prop(_OTHER_CLOUD)
    insecure: bool = prop("For a stack in another cloud. True is refused.", default=False)

    def check(self) -> Iterator[Invalid]:
        for name, value in self.plain().items():
            if name != "region_name" and value and is_known(value):
                yield Invalid(
                    f"{name} is not supported: a nested stack can be in another region, but not "
                    "in another cloud.",
                    (name,),
                )


class HeatStackProperties(Properties):
    # Its text may hold the defaults of hidden parameters.
    template: str = prop("The template's text, usually from get_file.", update=True, secret=True)
    parameters: dict[str, Any] = prop(_PARAMETERS, default={}, update=True)
    timeout: int | None = prop(*_TIMEOUT, update=True)
    context: Place = prop(
        "Where it is. A move to another region replaces each resource in it.",
        default={},
        update=True,
    )


class HeatStack(NestType[HeatStackProperties]):
    """A nested stack from a template's text, in this region or in another."""

    name = "OS::Heat::Stack"
    properties = HeatStackProperties
    attributes = {
        "stack_name": Attribute("The nested stack's name.", "string"),
        "outputs": Attribute("The nested stack's outputs, by name.", "map"),
    }

    @classmethod
    def sample(cls, props: HeatStackProperties) -> Template:
        plain = props.plain()
        place = plain["context"]
        return Template(
            text=props.template,
            text_from=("template",),
            parameters=plain["parameters"],
            parameters_from=("parameters",),
            region=(place.get("region_name") or None) if isinstance(place, dict) else place,
            timeout_s=_seconds(plain.get("timeout")),
        )

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name == "stack_name":
            return select(child.name, path)
        if name == "outputs":
            return _outputs(child, path)
        if name == "show":
            return select({"id": self.id, "stack_name": child.name}, path)
        raise ResourceError(f"It has no attribute {name!r}.")


class CfnStackProperties(Properties):
    template_url: str = prop(
        "The template: one of the stack's files, or a URL that the server may fetch.",
        key="TemplateURL",
        update=True,
    )
    parameters: dict[str, Any] | None = prop(_PARAMETERS, key="Parameters", update=True)
    timeout: int | None = prop(*_TIMEOUT, key="TimeoutInMinutes", update=True)


class CfnStack(NestType[CfnStackProperties]):
    """A nested stack. A reference to it is its ARN, and an output is the attribute Outputs.NAME."""

    name = "AWS::CloudFormation::Stack"
    properties = CfnStackProperties
    more_attributes = "outputs"
    output_prefix = "Outputs."

    @classmethod
    def sample(cls, props: CfnStackProperties) -> Template:
        plain = props.plain()
        return Template(
            file=props.template_url,
            parameters=plain.get("Parameters", {}),
            parameters_from=("Parameters",),
            timeout_s=_seconds(plain.get("TimeoutInMinutes")),
        )

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name.startswith(self.output_prefix):
            return select(child.output(name.removeprefix(self.output_prefix)), path)
        if name == "show":
            return None
        raise ResourceError(f"It has no attribute {name!r}. An output is read as Outputs.NAME.")

    def reference(self, child: Child) -> Any:
        return child.arn


def _seconds(minutes: Any) -> float | None:
    """As in Heat, 0 sets no limit of its own."""
    return minutes * 60 if minutes and is_known(minutes) else None


def _outputs(child: Child, path: Sequence[Any]) -> Any:
    """Read no more than is asked for, so that one secret output does not taint the others."""
    if path and isinstance(path[0], str):
        return select(child.output(path[0]), path[1:]) if path[0] in child.outputs else None
    return select({name: child.output_or_null(name) for name in child.outputs}, path)
