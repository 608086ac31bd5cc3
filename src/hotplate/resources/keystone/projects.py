"""Projects and domains."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import Any, ClassVar

from hotplate.resources.keystone import base, lockout
from hotplate.resources.keystone.base import Fields, KeystoneObject
from hotplate.sdk import Attribute, Holder, Properties, prop


class ProjectProperties(Properties):
    name: str | None = base.name_prop()
    description: str = prop("A description.", default="", update=True)
    domain: str = base.domain_prop()
    parent: str | None = prop("The project that it is part of.", names="keystone.project")
    enabled: bool = prop("Whether anybody can log in to it.", default=True, update=True)
    tags: list[Any] = prop("All its tags.", default=[], update=True)


class Project(KeystoneObject[ProjectProperties]):
    """A project. Deleting it does not delete its servers, volumes or networks."""

    name = "OS::Keystone::Project"
    kind = "keystone.project"
    properties = ProjectProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "domain_id": Attribute("The id of the domain.", "string"),
        "enabled": Attribute("Whether anybody can log in to it.", "boolean"),
        "is_domain": Attribute("Whether it acts as a domain.", "boolean"),
        "name": Attribute("The name.", "string"),
        "parent_id": Attribute("The id of its parent, or else of its domain.", "string"),
    }
    collection = listed_as = "projects"
    envelope = "project"
    renamed: ClassVar[Mapping[str, str]] = {"domain": "domain_id", "parent": "parent_id"}

    @classmethod
    def lost_with(cls, props: ProjectProperties, spoken_for: Container[str]) -> str | None:
        return "its members' access to all that is in it"

    def fields(self, props: ProjectProperties) -> Fields:
        return super().fields(props) | {"tags": sorted(set(map(str, props.tags)))}

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key == "tags":
            return set(map(str, written)) == set(shown)
        return super().shows(key, written, shown)

    async def keep_access(self) -> None:
        if self.id == self.cloud.project_id:
            raise lockout.refusal("this project")

    async def contents(self) -> list[Holder]:
        return await self.within("projects", "parent_id")


class DomainProperties(Properties):
    name: str | None = base.name_prop()
    description: str | None = prop("A description.", update=True)
    enabled: bool = prop("Whether its users and projects can be used.", default=True, update=True)


class Domain(KeystoneObject[DomainProperties]):
    """A space for the names of users, groups and projects. It is deleted only when it is empty."""

    name = "OS::Keystone::Domain"
    kind = "keystone.domain"
    properties = DomainProperties
    collection = listed_as = "domains"
    envelope = "domain"

    @classmethod
    def unsettled_by_deleting(cls, props: DomainProperties) -> Iterable[str]:
        return ["enabled"]

    async def keep_access(self) -> None:
        for kind, own in (("user", self.cloud.user_id), ("project", self.cloud.project_id)):
            if (await self.api.get(f"{kind}s", own))[kind]["domain_id"] == self.id:
                raise lockout.refusal("this domain")

    async def contents(self) -> list[Holder]:
        kinds = ("projects", "users", "groups", "roles")
        return [one for plural in kinds for one in await self.within(plural, "domain_id")]

    async def remove(self) -> None:
        await self.put({"enabled": False})  # Keystone deletes no other.
        await super().remove()
