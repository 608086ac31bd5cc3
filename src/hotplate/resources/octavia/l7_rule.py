"""The rules of L7 policies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.octavia import base
from hotplate.resources.octavia.base import Item
from hotplate.resources.octavia.turns import Fields, Place
from hotplate.sdk import Invalid, OneOf, Properties, prop


class RuleProperties(Properties):
    l7policy: str = prop("The policy that it is part of.", names="octavia.l7policy")
    type: str = prop(
        "The part of the request that it looks at.",
        OneOf(("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE")),
        update=True,
    )
    key: str | None = prop("The name of the header or cookie.", update=True)
    compare_type: str = prop(
        "How that is compared with the value.",
        OneOf(("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO")),
        update=True,
    )
    value: str = prop("The text or regular expression to compare with.", update=True)
    invert: bool = prop("Whether to match what fails the comparison.", default=False, update=True)
    admin_state_up: bool = base.admin_state_prop()

    def check(self) -> Iterator[Invalid]:
        if self.type in ("HEADER", "COOKIE") and not self.key:
            yield Invalid("The types HEADER and COOKIE need key.", ("type",))


class L7Rule(Item[RuleProperties]):
    """A test of an HTTP request. A policy acts on the requests that pass all its rules."""

    name = "OS::Octavia::L7Rule"
    kind = "octavia.l7rule"
    properties = RuleProperties
    collection, envelope, listed_as = "rules", "rule", "rules"
    marker_field = "tags"  # It has neither a name nor a description.
    not_fields = frozenset({"l7policy"})
    unset: ClassVar[Mapping[str, Any]] = {"tags": [], "key": None}

    def parent(self) -> Place:
        return Place("l7policy", self.props.l7policy)

    async def create(self) -> str:
        return await self.post(self.fields(self.props) | {"tags": [self.context.marker]})

    async def matching(self, fields: Mapping[str, Any]) -> list[Fields]:
        return await super().matching({"tags": [fields["tags"]]})
