"""`--auth token` and `--auth none`: whoever gets in works with the server's own credentials."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Sequence

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.engine.job import binding_of, can_run
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Binding, Root, Tenant
from hotplate.service.access import demand_same_place
from hotplate.service.auth.callers import Caller, Knock, Right, Unauthenticated
from hotplate.service.auth.shared_token import SharedToken
from hotplate.service.auth.site import Site

_CHALLENGE = 'Token realm="hotplate"'
_NO_CLOUD = "this server has none. Its operator can name one with `hotplate serve --cloud`."


class Team:
    def __init__(self, site: Site | None, token: SharedToken | None) -> None:
        """With no token, everybody gets in, as whatever project their URL names."""
        self._site, self._token = site, token
        self.access = _OwnAccess(site)
        self.advice: Sequence[str] = token.advice if token else ()

    @contextlib.asynccontextmanager
    async def admit(self, knock: Knock) -> AsyncIterator[Caller]:
        if knock.signed:
            raise Unauthenticated("This server takes no EC2 credentials.", _CHALLENGE)
        if self._token and not self._token.matches(knock.token or ""):
            why = "it is not this server's token" if knock.token else "it is missing"
            raise Unauthenticated(
                f"The request needs authentication in X-Auth-Token, and {why}.", _CHALLENGE
            )
        tenant = Tenant()
        if self._token is None and knock.project_id:
            tenant = Tenant(knock.project_id, frozenset([knock.project_id, ""]))
        yield Caller(tenant, self.access, Right.ADMINISTER)

    async def cloud_for(self, root: Root) -> Cloud | None:
        site, bound = self._site, root.binding
        if site is None or bound is None:
            return None
        try:
            cloud = await site.own()
        except HotplateError as error:
            will_pass = isinstance(error, CloudError) and error.transient
            if bound.cloud == site.name or (will_pass and site.keystone_url in bound.identity_urls):
                raise
            return None  # Our trouble must not fail what may be another cloud's stack.
        return cloud if can_run(root, cloud) else None


class _OwnAccess:
    def __init__(self, site: Site | None) -> None:
        self._site = site
        self.has_default = site is not None

    async def chosen(self, name: str | None) -> tuple[Cloud, Binding]:
        if self._site is None:
            raise BadInput(f"This template needs a cloud, and {_NO_CLOUD}")
        self._site.check_name(name)
        cloud = await self._site.own()
        return cloud, binding_of(cloud, self._site.name)

    async def of(self, root: Root, name: str | None) -> tuple[Cloud, Binding] | tuple[None, None]:
        if root.binding is None:
            return None, None
        if self._site is None:
            raise BadInput(f"Stack {root.name!r} lives in a cloud, and {_NO_CLOUD}")
        cloud, found = await self.chosen(name)
        demand_same_place(root, found, "this server works in")
        return cloud, found

    async def delegate(self, root: Root | None) -> str | None:
        return None
