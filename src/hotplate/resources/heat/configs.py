"""Software configs: OS::Heat::SoftwareConfig, CloudConfig and MultipartMime."""

from __future__ import annotations

import abc
import email
import hashlib
from collections.abc import Callable, Iterator, Mapping
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from typing import Any, TypeVar

import yaml

from hotplate.resources.common.config_text import config_text
from hotplate.resources.common.markers import marker_as_uuid
from hotplate.resources.heat.value_types import is_boolean, is_number, is_string
from hotplate.sdk import (
    Attribute,
    Invalid,
    Observation,
    OneOf,
    Properties,
    ResourceType,
    convert,
    prop,
)

P = TypeVar("P", bound=Properties)

UNGROUPED = "Heat::Ungrouped"
_BLANK: dict[str, Any] = {
    "group": UNGROUPED,
    "inputs": [],
    "outputs": [],
    "options": {},
    "config": None,
}
_IO_CHECKS: dict[str, Callable[[Any], bool]] = {
    "String": is_string,
    "Number": is_number,
    "CommaDelimitedList": lambda value: isinstance(value, str | list),
    "Json": lambda value: isinstance(value, str | list | dict),
    "Boolean": is_boolean,
}
_IO_TYPES = OneOf(list(_IO_CHECKS))
_EMPTY = {"String": "", "Number": 0, "CommaDelimitedList": [], "Json": {}, "Boolean": False}


class StoredConfig(ResourceType[P]):
    """A document that Hotplate keeps for the project. It is immutable: any change replaces it."""

    attributes = {"config": Attribute("The text of the config.", "string")}
    echoes_properties = True

    @abc.abstractmethod
    async def content(self) -> dict[str, Any]: ...

    async def create(self) -> str:
        names = {"id": self._own_id, "name": self.context.default_name}
        await self.context.configs.put(self._own_id, {**names, **_BLANK, **await self.content()})
        return self._own_id

    async def find(self) -> str | None:
        return self._own_id if await self.context.configs.get(self._own_id) else None

    async def observe(self) -> Observation:
        config = await self.context.configs.get(self.id)
        return Observation.ready(config) if config else Observation.gone()

    async def delete(self) -> None:
        await self.context.configs.delete(self.id)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat's configs stay in its own database. So one that is not here is made anew."""
        stored = await self.context.configs.get(self.id)
        if stored and (_BLANK | await self.content()).items() <= stored.items():
            return self.id
        return await self.find() or await self.create()

    @property
    def _own_id(self) -> str:
        return marker_as_uuid(self.context)


class Input(Properties):
    name: str = prop("The input's name.")
    description: str | None = prop("What it is for.")
    type: str = prop("Its type.", _IO_TYPES, default="String")
    default: Any = prop("Its value where a deployment gives none.")
    replace_on_change: bool = prop("A new value replaces the deployment.", default=False)

    @property
    def fallback(self) -> Any:
        if self.default is None:
            return _EMPTY[self.type]
        if self.type == "String" or self.default == "":
            return str(self.default)
        return typed_default(self.type, self.default)

    def check(self) -> Iterator[Invalid]:
        if self.default not in (None, "") and not _IO_CHECKS[self.type](self.default):
            yield Invalid(f"The default is not of the type {self.type}.", ("default",))


def typed_default(type_name: str, default: Any) -> Any:
    if type_name in ("Number", "Boolean"):
        return convert(type_name.lower(), default)
    if type_name == "CommaDelimitedList" and isinstance(default, str):
        return default.split(",")
    return default


class Output(Properties):
    name: str = prop("The output's name.")
    description: str | None = prop("What it holds.")
    type: str = prop("Its type.", _IO_TYPES, default="String")
    error_output: bool = prop("A value for it means that the deployment failed.", default=False)


class Deployable(Properties):
    inputs: list[Input] | None = prop("The values that it takes.")
    outputs: list[Output] | None = prop("The values that it gives back.")
    options: dict[str, Any] | None = prop("Settings for the tool that applies it.")

    def content(self) -> dict[str, Any]:
        """Guests' tools count on every input having a value of its type."""
        inputs = [
            {"description": "", **one.plain(), "default": one.fallback} for one in self.inputs or ()
        ]
        outputs = [{"description": "", **one.plain()} for one in self.outputs or ()]
        return self.plain() | {"inputs": inputs, "outputs": outputs}


class SoftwareConfigProperties(Deployable):
    config: str | None = prop("The script or other text.")
    group: str = prop("Which tool on the server is to apply it.", default=UNGROUPED)


class SoftwareConfig(StoredConfig[SoftwareConfigProperties]):
    """A script or other configuration. Its id can be a server's user_data, or a part of one."""

    name = "OS::Heat::SoftwareConfig"
    properties = SoftwareConfigProperties

    async def content(self) -> dict[str, Any]:
        return self.props.content()


class CloudConfigProperties(Properties):
    cloud_config: dict[str, Any] | None = prop("Settings for cloud-init, as a map.")


class CloudConfig(StoredConfig[CloudConfigProperties]):
    """A #cloud-config document for cloud-init, written as a map that functions can fill in."""

    name = "OS::Heat::CloudConfig"
    properties = CloudConfigProperties

    async def content(self) -> dict[str, Any]:
        return {"config": "#cloud-config\n" + yaml.safe_dump(self.props.cloud_config or {})}


class Part(Properties):
    config: str = prop("The part's text, or the id of a software config.")
    filename: str | None = prop("The name that cloud-init saves it under.")
    type: str = prop(
        "multipart takes the parts out of a config that is itself a MIME message.",
        OneOf(["text", "multipart"]),
        default="text",
    )
    subtype: str | None = prop("The MIME subtype. By default cloud-init goes by the first line.")


class MultipartMimeProperties(Properties):
    parts: list[Part] = prop("The parts, in order.", default=[])
    group: str = prop("Which tool on the server is to apply it.", default=UNGROUPED)


class MultipartMime(StoredConfig[MultipartMimeProperties]):
    """Several configs joined into the one MIME message that cloud-init takes as user data."""

    name = "OS::Heat::MultipartMime"
    properties = MultipartMimeProperties

    async def content(self) -> dict[str, Any]:
        parts: list[Message] = []
        for part in self.props.parts:
            stored = await self.context.configs.get(part.config)
            parts += _messages(part, config_text(stored) if stored else part.config)
        # The same parts must give the same text, or user data that quotes it would seem changed.
        boundary = hashlib.sha256("".join(map(str, parts)).encode()).hexdigest()[:40]
        message = MIMEMultipart(boundary=f"=={boundary}==", _subparts=parts)
        return {"group": self.props.group, "config": message.as_string()}


def _messages(part: Part, text: str) -> Iterator[Message]:
    if part.type == "multipart" and (whole := email.message_from_string(text)).is_multipart():
        yield from (inner for inner in whole.walk() if not inner.is_multipart())
        return
    message = MIMEText(text, " ".join((part.subtype or "plain").split()))
    if part.filename:
        filename = " ".join(part.filename.splitlines())
        message.add_header("Content-Disposition", "attachment", filename=filename)
    yield message
