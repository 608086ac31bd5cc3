"""A project's limits in Cinder."""

from __future__ import annotations

from hotplate.resources.common.quota import (
    QUOTAS,
    Limits,
    ProjectQuota,
    QuotaProperties,
    limit_prop,
)


class CinderQuotaProperties(QuotaProperties):
    volumes: int | None = limit_prop("The most volumes")
    snapshots: int | None = limit_prop("The most snapshots")
    gigabytes: int | None = limit_prop("The most GiB in volumes and snapshots")
    backups: int | None = limit_prop("The most backups")
    backup_gigabytes: int | None = limit_prop("The most GiB in backups")


class Quota(ProjectQuota[CinderQuotaProperties]):
    """Sets some of a project's limits in Cinder. Each goes back to what it was before."""

    name = "OS::Cinder::Quota"
    service = "cinder"
    properties = CinderQuotaProperties

    async def read(self, *path: str) -> Limits:
        return dict((await self.cloud.cinder.get(QUOTAS, self.project, *path))["quota_set"])

    async def write(self, limits: Limits, *, is_undoing: bool) -> None:
        await self.cloud.cinder.put(QUOTAS, self.project, body={"quota_set": limits})
