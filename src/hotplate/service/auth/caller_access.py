"""How one request reaches the cloud under `--auth keystone`: on its own token."""

from __future__ import annotations

import logging

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.engine.job import binding_of
from hotplate.records import Binding, Root
from hotplate.service.access import demand_same_place
from hotplate.service.auth.acting import OnToken
from hotplate.service.auth.callers import Unavailable
from hotplate.service.auth.delegating import Delegator
from hotplate.service.auth.identities import Identity
from hotplate.service.auth.site import Site

_log = logging.getLogger(__name__)


class CallerAccess:
    has_default = True

    def __init__(
        self, site: Site, tokens: OnToken, identity: Identity, delegator: Delegator
    ) -> None:
        self._site, self._tokens, self._identity = site, tokens, identity
        self._delegator = delegator
        self._cloud: Cloud | None = None
        self._delegated: dict[str | None, str] = {}  # By root: a request may have to start over.

    async def chosen(self, name: str | None) -> tuple[Cloud, Binding]:
        self._site.check_name(name)
        cloud = self._client()
        # Without a name, because the server's names the service account, not this project.
        return cloud, binding_of(cloud, None)

    async def of(self, root: Root, name: str | None) -> tuple[Cloud, Binding] | tuple[None, None]:
        if root.binding is None:
            return None, None
        cloud, found = await self.chosen(name)
        demand_same_place(root, found, "the token is for")
        return cloud, found

    async def delegate(self, root: Root | None) -> str:
        root_id, present_id = (root.id, root.delegation_id) if root else (None, None)
        if root_id not in self._delegated:
            try:
                self._delegated[root_id] = await self._delegator.delegate(
                    self._client(), present_id
                )
            except CloudError as error:
                _log.warning("Cannot make a trust: %s", error)
                message = f"Cannot make a trust for the operation. Nothing was changed. {error}"
                raise Unavailable(message) from error
        return self._delegated[root_id]

    def _client(self) -> Cloud:
        if self._cloud is None:
            self._cloud = self._site.client(self._tokens, self._tokens.token(self._identity))
        return self._cloud
