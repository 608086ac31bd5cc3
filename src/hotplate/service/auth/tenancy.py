"""`--auth keystone`: each caller works in their token's project, with their own rights."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import AsyncIterator, Sequence

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.dispatch.locks import Locks
from hotplate.engine.job import binding_of
from hotplate.engine.run import Runtime
from hotplate.problems import Forbidden, HotplateError
from hotplate.records import Root, Tenant
from hotplate.service.auth import access_rules, ec2, passwords
from hotplate.service.auth.acting import OnToken, ours_to_mend, tokens_of
from hotplate.service.auth.caller_access import CallerAccess
from hotplate.service.auth.callers import Caller, Knock, Right, Unauthenticated, Unavailable
from hotplate.service.auth.delegating import Delegator
from hotplate.service.auth.holds import Holds
from hotplate.service.auth.identities import Identities, Identity
from hotplate.service.auth.reaper import Reaper
from hotplate.service.auth.site import Site
from hotplate.service.signatures import SignedRequest
from hotplate.store import delegations

_log = logging.getLogger(__name__)

_ROLES = {Right.READ: "reader", Right.WRITE: "member", Right.ADMINISTER: "admin"}
_LAPSED = "The request's token has just expired or been revoked."


class Tenancy:
    advice: Sequence[str] = ()

    def __init__(self, runtime: Runtime, site: Site, locks: Locks) -> None:
        self._runtime, self._site = runtime, site
        self._identities = Identities(site, runtime.clock)
        self._challenge = f'Keystone uri="{site.keystone_url}"'
        self._news = asyncio.Event()
        self._holds = Holds(locks, self._news.set)

    @contextlib.asynccontextmanager
    async def reaping(self) -> AsyncIterator[None]:
        reaper = Reaper(self._runtime, self._site, self._holds, self._news)
        task = asyncio.create_task(reaper.run())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    @contextlib.asynccontextmanager
    async def admit(self, knock: Knock) -> AsyncIterator[Caller]:
        if knock.signed:
            knock = dataclasses.replace(knock, token=await self._token_for(knock.signed))
        identity = await self._identify(knock)
        tenant = _authorize(identity, knock)
        tokens = OnToken(self._site, self._identities, knock.token or "", _LAPSED)
        with contextlib.ExitStack() as request:
            if knock.needs > Right.READ:
                request.callback(self._news.set)  # An abandon frees a trust without holding it.
            delegator = Delegator(self._runtime, self._site, self._holds, identity, request)
            access = CallerAccess(self._site, tokens, identity, delegator)
            yield Caller(tenant, access, identity.right)

    async def log_in(self, login: passwords.Login) -> str:
        """Return a user's token. Raises Unauthenticated or Unavailable."""
        return await passwords.token_for(self._site, login, self._challenge)

    async def cloud_for(self, root: Root) -> Cloud | None:
        delegation_id = root.delegation_id
        if delegation_id is None or not await self._is_in_our_cloud(root):
            return None
        with await self._holds.use(delegation_id) as hold:
            delegation = await self._runtime.database.read(
                lambda tx: delegations.get(tx, delegation_id)
            )
            if delegation is None:
                raise CloudError("a newer request has replaced the trust", transient=True)
            tokens = tokens_of(delegation, self._site, self._identities)
            token = await tokens.log_in()
            return self._site.client(tokens, token, on_close=hold.pop_all().close)

    async def _is_in_our_cloud(self, root: Root) -> bool:
        with ours_to_mend():
            ours = binding_of(await self._site.own(), None)
        bound = root.binding
        return bound is not None and bound.is_same_place(
            dataclasses.replace(ours, project_id=bound.project_id)
        )

    async def _token_for(self, signed: SignedRequest) -> str:
        try:
            token = await ec2.token_for(await self._site.own(), signed)
        except HotplateError as error:
            _log.error("Cannot check EC2 signatures: %s", error)
            raise Unavailable(
                "The server cannot check signatures with Keystone just now. Its log says why."
            ) from error
        if token is None:
            raise Unauthenticated("The signature is not valid, or is too old.", self._challenge)
        return token

    async def _identify(self, knock: Knock) -> Identity:
        try:
            # A token that has been revoked can read for a moment longer, but never change anything.
            identity = await self._identities.of(knock.token or "", afresh=knock.needs > Right.READ)
        except HotplateError as error:
            _log.error("Cannot validate tokens: %s", error)
            raise Unavailable(
                "The server cannot check tokens with Keystone just now. Its log says why."
            ) from error
        if identity is None:
            why = "is not valid, has expired or has been revoked" if knock.token else "is missing"
            raise Unauthenticated(
                f"The request requires authentication, and its X-Auth-Token {why}.",
                self._challenge,
            )
        return identity


def _authorize(identity: Identity, knock: Knock) -> Tenant:
    project_id, rules = identity.project_id, identity.access_rules
    if project_id is None:
        raise Forbidden("The token is not scoped to a project. Log in to the stack's project.")
    if knock.project_id not in (None, project_id):
        raise Forbidden(f"The token is for project {project_id}, but the URL names another.")
    if identity.right < knock.needs:
        raise Forbidden(
            f"You are not authorized to do this: it needs the role {_ROLES[knock.needs]!r}."
        )
    if rules is not None and not access_rules.allow(rules, knock.method, knock.path):
        raise Forbidden("No access rule of this application credential allows the request.")
    return Tenant(
        project_id=project_id,
        sees=frozenset([project_id]),
        user_id=identity.user_id,
        user_name=identity.user_name,
        is_admin=identity.right is Right.ADMINISTER,
    )
