"""What the kit needs to know to try one type."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from hotplate.sdk import ResourceType
from hotplate.template import Sources

SUBJECT = "subject"


@dataclass(frozen=True)
class Case:
    type: type[ResourceType[Any]] | str
    """The class, or the name of a built-in type."""

    properties: Mapping[str, Any] = field(default_factory=dict)
    """As a template gives them. The resource is called "subject"."""

    _: KW_ONLY

    changed: Mapping[str, Any] = field(default_factory=dict)
    """Properties with other values, which an update must apply in place."""

    replacing: Mapping[str, Any] = field(default_factory=dict)
    """Properties with other values, which must lead to a new object."""

    beside: Mapping[str, Any] = field(default_factory=dict)
    """The other resources that it needs."""

    files: Mapping[str, str] = field(default_factory=dict)

    cloud: str = "sandbox"
    """Or "sandbox-admin", or a real cloud of clouds.yaml. Only a sandbox is searched for leaks."""

    shows_drift: bool = True
    """False if the service shows none of the `changed` properties."""

    virtual_time: bool = False
    """Skip all waiting on a sandbox. Only for types that use no socket or thread of their own."""

    @property
    def type_name(self) -> str:
        return self.type if isinstance(self.type, str) else self.type.name

    def sources(self, changes: Mapping[str, Any]) -> Sources:
        subject = {"type": self.type_name, "properties": {**self.properties, **changes}}
        resources = {**self.beside, SUBJECT: subject}
        template = json.dumps({"heat_template_version": "wallaby", "resources": resources})
        return Sources("case.yaml", {**self.files, "case.yaml": template})
