"""Deleting the trusts and tokens that no stack needs any more.

It works from the store alone, so it also clears up after failed requests and dead processes.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
from dataclasses import dataclass

from hotplate.cloud import trusts
from hotplate.cloud.errors import CloudError
from hotplate.engine.run import Runtime
from hotplate.problems import HotplateError
from hotplate.service.auth.acting import ThroughTrust
from hotplate.service.auth.holds import Holds
from hotplate.service.auth.site import Site
from hotplate.store import delegations, subjects
from hotplate.store.delegations import Delegation
from hotplate.store.errors import StoreError

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 30  # For what other processes leave.
_FIRST_DELAY_S = 1
_LONGEST_DELAY_S = 900
_LATEST_LANDING_S = 3600  # How long a trust whose POST got no answer is looked for.


@dataclass(frozen=True, slots=True)
class _Postponed:
    until: float
    delay_s: float


class Reaper:
    def __init__(self, runtime: Runtime, site: Site, holds: Holds, news: asyncio.Event) -> None:
        """`news` is set whenever a delegation may have gone out of use."""
        self._database, self._clock = runtime.database, runtime.clock
        self._site, self._holds, self._news = site, holds, news
        self._postponed: dict[str, _Postponed] = {}

    async def run(self) -> None:
        while True:
            self._news.clear()
            try:
                await self._sweep()
            except StoreError as error:
                _log.error("Cannot look for unused trusts just now: %s", error)
            except Exception:
                _log.exception("Cannot look for unused trusts. It will be tried again.")
            waits = [later.until - self._clock() for later in self._postponed.values()]
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(max(_FIRST_DELAY_S, min([_LOOK_EVERY_S, *waits]))):
                    await self._news.wait()

    async def _sweep(self) -> None:
        unused = await self._database.read(delegations.unused_ids)
        self._postponed = {id_: self._postponed[id_] for id_ in unused if id_ in self._postponed}
        for delegation_id in unused:
            earlier = self._postponed.get(delegation_id)
            if earlier and earlier.until > self._clock():
                continue
            async with self._holds.alone(delegation_id) as is_alone:
                if is_alone and not await self._reap(delegation_id):
                    delay_s = (
                        min(2 * earlier.delay_s, _LONGEST_DELAY_S) if earlier else _FIRST_DELAY_S
                    )
                    self._postponed[delegation_id] = _Postponed(self._clock() + delay_s, delay_s)

    async def _reap(self, delegation_id: str) -> bool:
        """Return False if it has to be tried again."""
        subject = subjects.delegation(delegation_id)
        try:
            unused = await self._database.write(
                subject, lambda tx: delegations.condemn(tx, delegation_id)
            )
            if unused is None:
                return True
            if unused.trustee_id and not await self._end_trust(unused):
                return False
            await self._database.write(subject, lambda tx: delegations.remove(tx, delegation_id))
        except HotplateError as error:
            _log.warning("Cannot delete the trust marked hotplate-%s yet: %s", delegation_id, error)
            return False
        self._holds.forget(delegation_id)
        return True

    async def _end_trust(self, unused: Delegation) -> bool:
        trustee = await self._site.own()
        if unused.trustee_id != trustee.user_id:
            raise HotplateError(f"its trustee is another service account, {unused.trustee_id}.")
        trust_id = unused.trust_id or await trusts.find(trustee, unused.marker)
        if trust_id is None:
            return self._clock() - unused.created_at > _LATEST_LANDING_S
        tokens = ThroughTrust(self._site, trust_id, unused.user_name)
        try:
            await trusts.delete(self._site.client(tokens, await tokens.log_in()), trust_id)
        except CloudError as error:
            if error.transient:
                raise
            # Its trustor is gone or disabled, say. Then only an administrator can delete it.
            if await trusts.exists(trustee, trust_id):
                await trusts.delete(trustee, trust_id)
        return True
