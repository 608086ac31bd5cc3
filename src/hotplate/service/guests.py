"""Guests: software on servers, which calls back with a credential that Hotplate gave it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from hotplate.engine.context import resource_for
from hotplate.engine.credentials import TOKEN_PREFIX, credential_of
from hotplate.engine.run import Run, Runtime
from hotplate.problems import Forbidden, HotplateError, NotFound
from hotplate.records import Action, Instance, Root, Status
from hotplate.sdk import Credential, RelayType
from hotplate.sdk.relays import TARGET_PARAMETER
from hotplate.service import relays
from hotplate.service.metadata import Connect, Wanted, metadata_of, no_cloud
from hotplate.service.signals import admit, deliver
from hotplate.service.signatures import SignedRequest, is_same_secret
from hotplate.service.views import ResourceView, read_view
from hotplate.store import queries, signals
from hotplate.store.database import Transaction


class Unrecognised(HotplateError):
    """Says the same whatever was wrong, so that it tells a stranger nothing."""

    def __init__(self) -> None:
        super().__init__("The credential is not valid, or its resource has been deleted.")


@dataclass(frozen=True, slots=True)
class Guests:
    runtime: Runtime
    wake: Callable[[str], None]  # Is told the root of each signal.
    connect: Connect = no_cloud

    async def by_token(self, token: str) -> Guest:
        key = token.removeprefix(TOKEN_PREFIX).partition("-")[0]
        return await self._admit(key, lambda due: is_same_secret(token, due.token))

    async def by_login(self, key: str, secret: str) -> Guest:
        return await self._admit(key, lambda due: is_same_secret(secret, due.secret))

    async def by_signature(self, request: SignedRequest) -> Guest:
        guest = await self._admit(request.key or "", request.is_signed_with)
        return dataclasses.replace(guest, target=request.parameters.get(TARGET_PARAMETER))

    async def by_signed_url(self, method: str, url: str) -> Guest:
        """For a guest in this process. Nothing is sent anywhere."""
        parts = urlsplit(url)
        path = "".join(unquote(parts.path).partition("/v1/")[1:])
        query, headers = dict(parse_qsl(parts.query)), {"host": parts.netloc}
        return await self.by_signature(SignedRequest(method, path, query, headers))

    async def _admit(self, key: str, is_proven: Callable[[Credential], bool]) -> Guest:
        guest = await self.runtime.database.read(lambda tx: _holder(tx, self, key))
        if not is_proven(guest.credential):
            raise Unrecognised
        return guest


@dataclass(frozen=True, slots=True)
class Guest:
    """The proven holder of one instance's credential."""

    guests: Guests
    root: Root
    instance: Instance
    credential: Credential
    target: str | None = None  # Where its signed URL asks for signals to be passed on to.

    def demand_stack(self, stack_id: str) -> None:
        if stack_id != self.credential.stack_id:
            raise Forbidden("This credential is for another stack.")

    def demand_own(self, stack_id: str, resource: str) -> None:
        self.demand_stack(stack_id)
        if resource != self.credential.resource:
            raise Forbidden(f"This credential cannot signal {resource!r}.")

    async def signal(self, body: Any) -> None:
        """Signal its own instance or its target, durably."""
        runtime, root_id, target = self.guests.runtime, self.root.id, self.target
        admit(runtime, root_id, self.instance.path, body)
        if target is not None:
            if not issubclass(runtime.catalog[self.instance.type], RelayType):
                raise Forbidden("This credential cannot signal other resources.")
            place = await runtime.database.read(lambda tx: relays.place_of(tx, self.root, target))
            root_id = place.root.id

        def request(tx: Transaction) -> None:
            now = _holder(tx, self.guests, self.credential.key)
            if now.credential.secret != self.credential.secret:
                raise Unrecognised  # It was renewed while the body was on its way.
            addressee = now.instance if target is None else relays.addressee(tx, place, target)
            deliver(tx, runtime, root_id, addressee, body)

        await runtime.database.write(root_id, request)
        self.guests.wake(root_id)

    async def metadata(self, resource: str) -> dict[str, Any]:
        """Return that of a resource of its own stack, with secrets as they are."""
        return await self._metadata(await self._granted(resource))

    async def describe(self, resource: str) -> tuple[ResourceView, dict[str, Any]]:
        """Return the resource as users see it, and its metadata."""
        path = await self._granted(resource)
        view = await self.guests.runtime.database.read(lambda tx: read_view(tx, self.root.id, path))
        if not view.resources:
            raise NotFound("resource", resource)
        (shown,) = view.resources
        updated_at = shown.updated_at or view.stack.updated_at
        return dataclasses.replace(shown, updated_at=updated_at), await self._metadata(path)

    async def _metadata(self, path: str) -> dict[str, Any]:
        guests, holder = self.guests, self.instance
        wanted = Wanted(path, holder.stack_id, holder.id if path == holder.path else None)
        return await metadata_of(guests.runtime, self.root, wanted, guests.connect, masked=False)

    async def _granted(self, resource: str) -> str:
        """Return the path of a resource of its stack, if it is granted."""
        runtime, root, holder = self.guests.runtime, self.root, self.instance
        is_own = resource == self.credential.resource
        instances = [holder]
        if not is_own:  # A grant may hang on other resources, as a key's does on its policies.
            instances = await runtime.database.read(lambda tx: queries.instances(tx, root.id))
        run = Run.reading(runtime, None, root, instances)
        name = holder.name if is_own else resource  # They differ once it has been moved.
        if "/" in name or not resource_for(run, holder).grants_metadata(name):
            raise Forbidden(f"This credential cannot read the metadata of {resource!r}.")
        return holder.path.removesuffix(holder.name) + name


def _holder(tx: Transaction, guests: Guests, key: str) -> Guest:
    found = signals.addressee(tx, key) if key.isascii() and key.isalnum() else None
    if found is None:
        raise Unrecognised
    root, instance = queries.root(tx, found[0]), found[1]
    # Its row outlasts it at a post-delete hook.
    is_deleted = (instance.action, instance.status) == (Action.DELETE, Status.COMPLETE)
    if is_deleted or root.is_deleted or instance.type not in guests.runtime.catalog:
        raise Unrecognised
    name = signals.stack_name(tx, instance.stack_id)
    return Guest(guests, root, instance, credential_of(guests.runtime, root, instance, name))
