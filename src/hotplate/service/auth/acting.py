"""Acting in the cloud as a user: through their trust, or on their own token while it lasts."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

from hotplate.cloud import trusts
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Token, TokenSource
from hotplate.problems import HotplateError
from hotplate.service.auth.identities import Identities, Identity
from hotplate.service.auth.site import Site
from hotplate.store.delegations import Delegation

_WAY_OUT = "Any member of the project can carry on by updating or deleting the stack"


def tokens_of(delegation: Delegation, site: Site, identities: Identities) -> TokenSource:
    if delegation.trust_id:
        return ThroughTrust(site, delegation.trust_id, delegation.user_name)
    lapsed = (
        f"The token of user {delegation.user_name!r} has expired or been revoked. The operation "
        "ran on that token because it could not make a trust: application credentials cannot. "
        f"{_WAY_OUT} with a new token. With a password login, operations outlive their token."
    )
    return OnToken(site, identities, delegation.token or "", lapsed)


class ThroughTrust:
    def __init__(self, site: Site, trust_id: str, trustor_name: str) -> None:
        self._site, self._trust_id, self._trustor_name = site, trust_id, trustor_name

    async def log_in(self) -> Token:
        try:
            with ours_to_mend():
                return await trusts.log_in(
                    await self._site.own(), self._site.account, self._trust_id
                )
        except trusts.TrustRefused as error:
            raise trusts.TrustRefused(
                f"The trust from user {self._trustor_name!r} no longer works, as when a user is "
                f"deleted, is disabled or loses a role ({error}). {_WAY_OUT}."
            ) from error


class OnToken:
    """A token cannot be renewed. All that can be done after a 401 is to find out why."""

    def __init__(self, site: Site, identities: Identities, value: str, lapsed: str) -> None:
        self._site, self._identities, self._value, self._lapsed = site, identities, value, lapsed

    def token(self, identity: Identity) -> Token:
        token = self._site.account.token_from(self._value, identity.description)
        return dataclasses.replace(token, expires_at=None)  # So that it is used to the end.

    async def log_in(self) -> Token:
        with ours_to_mend():
            identity = await self._identities.of(self._value, afresh=True)
        if identity is None:
            raise CloudError(self._lapsed)
        return self.token(identity)


@contextlib.contextmanager
def ours_to_mend() -> Iterator[None]:
    """Trouble with Keystone or the service account delays a user's operation, and never fails it.

    The error is also cleared of its status, which the call that needed the token would take for
    its own.
    """
    try:
        yield
    except trusts.TrustRefused:
        raise
    except HotplateError as error:
        raise CloudError(str(error), transient=True) from error
