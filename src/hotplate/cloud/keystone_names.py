"""Finding Keystone's objects, whose names are unique only within a domain."""

from __future__ import annotations

import re
from http import HTTPStatus
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError

_QUALIFIED = re.compile(r"(?P<name>.+)\{(?P<domain>[^{}]+)\}", re.DOTALL)
_WITHIN_DOMAINS = ("users", "groups", "projects", "roles")


async def listing(plural: str, cloud: Cloud, name: str | None) -> list[Any]:
    """List what may go by an id, a name or `name{domain}`, each under the name as it was asked."""
    if name is None:
        return await cloud.keystone.list(plural, key=plural)
    if plural == "projects" and name == cloud.project_id:
        return [{"id": name}]
    if found := await _by_id(cloud, plural, name):
        return [found]
    if plural == "regions":
        return []  # They have only ids.
    query = {"name": name}
    if plural in _WITHIN_DOMAINS and (qualified := _QUALIFIED.fullmatch(name)):
        domains = await listing("domains", cloud, qualified["domain"])
        if not domains:
            return []
        query = {"name": qualified["name"], "domain_id": domains[0]["id"]}
    try:
        listed = await cloud.keystone.list(plural, key=plural, query=query)
    except CloudError as error:
        if error.status != HTTPStatus.FORBIDDEN or plural != "projects":
            raise
        listed = await cloud.keystone.list("auth", plural, key=plural)  # A member's own.
    return [one | {"name": name} for one in listed if _fits(one, query)]


def _fits(found: dict[str, Any], query: dict[str, str]) -> bool:
    """Keystone does not mind case."""
    return all(str(found.get(key)).lower() == value.lower() for key, value in query.items())


async def _by_id(cloud: Cloud, plural: str, text: str) -> Any:
    try:
        found = await cloud.keystone.get_or_none(plural, text)
    except CloudError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        return None
    return found and found[plural.removesuffix("s")] | {"name": text}
