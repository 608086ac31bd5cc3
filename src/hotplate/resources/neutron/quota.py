"""A project's limits in Neutron."""

from __future__ import annotations

from collections.abc import Iterator
from http import HTTPStatus

from hotplate.resources.common.quota import Limits, ProjectQuota, QuotaProperties, limit_prop
from hotplate.sdk import CloudError, Invalid


class NeutronQuotaProperties(QuotaProperties):
    floatingip: int | None = limit_prop("The most floating IPs")
    network: int | None = limit_prop("The most networks")
    port: int | None = limit_prop("The most ports")
    rbac_policy: int | None = limit_prop("The most RBAC policies")
    router: int | None = limit_prop("The most routers")
    security_group: int | None = limit_prop("The most security groups")
    security_group_rule: int | None = limit_prop("The most security group rules")
    subnet: int | None = limit_prop("The most subnets")
    subnetpool: int | None = limit_prop("The most subnet pools")

    def check(self) -> Iterator[Invalid]:
        return iter(())  # Unlike the other quotas, it may set no limit.


class Quota(ProjectQuota[NeutronQuotaProperties]):
    """Sets some of a project's limits in Neutron. A limit that it no longer sets goes back to what
    it was before. For administrators.
    """

    name = "OS::Neutron::Quota"
    service = "neutron"
    extension = "quotas"
    properties = NeutronQuotaProperties
    advice = "Neutron may refuse a limit below what the project has already."
    collection, defaults_at = "quotas", "default"

    async def read(self, *path: str) -> Limits:
        return dict((await self.cloud.neutron.get(self.collection, self.project, *path))["quota"])

    async def write(self, limits: Limits, *, is_undoing: bool) -> None:
        neutron, path = self.cloud.neutron, (self.collection, self.project)
        try:
            await neutron.put(*path, body={"quota": limits})
        except CloudError as error:
            if not (is_undoing and error.status == HTTPStatus.BAD_REQUEST):
                raise
            # The project has outgrown them since. An older Neutron does not know `force`.
            await neutron.put(*path, body={"quota": limits | {"force": True}})
