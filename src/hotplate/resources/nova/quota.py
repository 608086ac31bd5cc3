"""A project's limits in Nova."""

from __future__ import annotations

from collections.abc import Iterator
from http import HTTPStatus

from hotplate.resources.common.quota import (
    QUOTAS,
    Limits,
    ProjectQuota,
    QuotaProperties,
    limit_prop,
)
from hotplate.sdk import CloudError, Invalid

_LAST_WITH_FILES = "2.56"
_NEUTRONS = ("fixed_ips", "floating_ips", "security_groups", "security_group_rules")


class NovaQuotaProperties(QuotaProperties):
    cores: int | None = limit_prop("The most virtual CPUs")
    instances: int | None = limit_prop("The most servers")
    ram: int | None = limit_prop("The most memory in MiB")
    key_pairs: int | None = limit_prop("The most key pairs of one user")
    metadata_items: int | None = limit_prop("The most metadata keys of one server")
    server_groups: int | None = limit_prop("The most server groups")
    server_group_members: int | None = limit_prop("The most servers in one group")
    injected_files: int | None = limit_prop("The most files in one server's personality")
    injected_file_content_bytes: int | None = limit_prop("The most bytes in such a file")
    injected_file_path_bytes: int | None = limit_prop("The most bytes in such a file's path")
    fixed_ips: int | None = limit_prop("Refused. The most addresses", hidden=True)
    floating_ips: int | None = limit_prop("Refused. The most floating IPs", hidden=True)
    security_groups: int | None = limit_prop("Refused. The most security groups", hidden=True)
    security_group_rules: int | None = limit_prop("Refused. The most rules", hidden=True)

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        for name in filter(self.given, _NEUTRONS):
            yield Invalid(f"Nova no longer enforces {name}. Use OS::Neutron::Quota.", (name,))


class Quota(ProjectQuota[NovaQuotaProperties]):
    """Sets some of a project's limits in Nova. Each goes back to what it was before."""

    name = "OS::Nova::Quota"
    service = "nova"
    properties = NovaQuotaProperties

    def may_reset(self) -> bool:
        """Nova also deletes the limits of the project's single users, which cannot be listed."""
        return self.context.manages(self.project)

    async def read(self, *path: str) -> Limits | None:
        version = await self._version()
        try:
            found = await self.cloud.nova.get(QUOTAS, self.project, *path, version=version)
        except CloudError as error:
            if error.status == HTTPStatus.BAD_REQUEST and "not a valid project" in error.message:
                return None
            raise
        return dict(found["quota_set"])

    async def write(self, limits: Limits, *, is_undoing: bool) -> None:
        # Nova refuses a limit below what is in use, which must not block a delete.
        body = {"quota_set": limits | ({"force": True} if is_undoing else {})}
        await self.cloud.nova.put(QUOTAS, self.project, body=body, version=await self._version())

    async def _version(self) -> str | None:
        return _LAST_WITH_FILES if await self.cloud.nova.supports(_LAST_WITH_FILES) else None
