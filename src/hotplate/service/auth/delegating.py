"""Turning a request's token into something that its operation can run on later."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
from http import HTTPStatus

from hotplate.cloud import trusts
from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.engine.run import Runtime
from hotplate.service.auth.holds import Holds
from hotplate.service.auth.identities import Identity
from hotplate.service.auth.site import Site
from hotplate.store import delegations, subjects
from hotplate.store.delegations import Delegation

_log = logging.getLogger(__name__)

# By policy, or because the user has their roles only through federation.
_NO_TRUST_FOR_THIS_USER = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class Delegator:
    """One request's. What it returns is held until `request` is closed."""

    def __init__(
        self,
        runtime: Runtime,
        site: Site,
        holds: Holds,
        identity: Identity,
        request: contextlib.ExitStack,
    ) -> None:
        self._runtime, self._database = runtime, runtime.database
        self._site, self._holds, self._identity, self._request = site, holds, identity, request

    async def delegate(self, caller: Cloud, present_id: str | None) -> str:
        """Return a delegation with the caller's rights and no more: the present one, or a new."""
        if present_id and await self._is_callers_trust(present_id):
            return present_id
        identity = self._identity
        blank = Delegation(
            id=str(self._runtime.new_id()),
            project_id=caller.project_id,
            user_id=identity.user_id,
            user_name=identity.user_name,
            created_at=self._runtime.clock(),
        )
        self._request.enter_context(await self._holds.use(blank.id))
        if identity.is_delegated or not await self._make_trust(caller, blank):
            on_token = dataclasses.replace(blank, token=caller.token.value)
            await self._database.write(
                subjects.delegation(blank.id), lambda tx: delegations.add(tx, on_token)
            )
        return blank.id

    async def _is_callers_trust(self, delegation_id: str) -> bool:
        identity = self._identity
        if identity.access_rules is not None:
            return False  # A trust would escape them.
        self._request.enter_context(await self._holds.use(delegation_id))
        # One that nothing refers to may be half deleted.
        present = await self._database.read(
            lambda tx: delegations.get(tx, delegation_id, in_use=True)
        )
        if present is None or present.trust_id is None:
            return False
        if (present.user_id, present.role_ids) != (identity.user_id, identity.role_ids):
            return False
        try:
            await trusts.log_in(await self._site.own(), self._site.account, present.trust_id)
        except trusts.TrustRefused:
            return False
        return True

    async def _make_trust(self, caller: Cloud, blank: Delegation) -> bool:
        """Return False only if Keystone says that this caller can make none."""
        trustee, role_ids = await self._site.own(), self._identity.role_ids
        intent = dataclasses.replace(blank, trustee_id=trustee.user_id, role_ids=role_ids)
        subject = subjects.delegation(intent.id)
        await self._database.write(subject, lambda tx: delegations.add(tx, intent))
        try:
            trust_id = await trusts.create(caller, trustee.user_id, role_ids, intent.marker)
        except CloudError as error:
            if error.may_have_happened:
                raise  # The reaper will look for the marker.
            await self._database.write(subject, lambda tx: delegations.remove(tx, intent.id))
            if error.status not in _NO_TRUST_FOR_THIS_USER:
                self._holds.forget(intent.id)
                raise
            _log.warning(
                "User %s can make no trust, so their token is used: %s", blank.user_id, error
            )
            return False
        made = dataclasses.replace(intent, trust_id=trust_id)
        await self._database.write(subject, lambda tx: delegations.save(tx, made))
        return True
