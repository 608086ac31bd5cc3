"""Choosing a cloud, logging in, and making sure that it is the stack's own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping

from hotplate.cloud.client import Cloud
from hotplate.cloud.transport import Transport
from hotplate.engine.job import binding_of
from hotplate.engine.run import Runtime
from hotplate.problems import BadInput
from hotplate.records import Binding, Root
from hotplate.service.access import demand_same_place
from hotplate.service.home import Home

SANDBOX = "sandbox"
SANDBOX_ACCOUNTS = {SANDBOX: "demo", "sandbox-admin": "admin"}  # By the name of the cloud.

Connect = Callable[[str | None, str | None], Awaitable[Cloud]]
"""Logs in, given a cloud's name (None: the OS_* variables) and a region (None: its default)."""


def connector(runtime: Runtime, home: Home) -> Connect:
    async def connect(name: str | None, region: str | None) -> Cloud:
        # Each side is slow to import, and a command needs at most one.
        if name in SANDBOX_ACCOUNTS:
            from hotplate.service import sandbox

            transport = sandbox.in_home(runtime, home)
            return await sandbox.connect(runtime, transport, SANDBOX_ACCOUNTS[name])
        return await real_cloud(runtime, name, region)

    return connect


async def real_cloud(
    runtime: Runtime,
    name: str | None,
    region: str | None,
    wrap: Callable[[Transport], Transport] = lambda transport: transport,
) -> Cloud:
    from hotplate.cloud.http import HttpTransport
    from hotplate.cloud.keystone import KeystoneTokens

    tokens = KeystoneTokens(name, region)
    tls, token = tokens.tls(), await tokens.log_in()
    return runtime.client(wrap(HttpTransport(tls, tokens.call_timeout_s)), tokens, token)


class Clouds:
    def __init__(
        self, connect: Connect, environ: Mapping[str, str], notify: Callable[[str], None]
    ) -> None:
        self._connect, self._notify = connect, notify
        self._default = environ.get("OS_CLOUD") or None
        self.has_default = bool(self._default or environ.get("OS_AUTH_URL"))
        self._open: dict[tuple[str | None, str | None], Cloud] = {}

    async def chosen(self, name: str | None) -> tuple[Cloud, Binding]:
        """Log in to the named cloud, or to the environment's."""
        if name is None and not self.has_default:
            raise BadInput(
                "This template needs a cloud. Name one from clouds.yaml with --cloud, set OS_CLOUD "
                "or the OS_* variables, or try it out with --cloud sandbox."
            )
        name = name or self._default
        cloud = await self._log_in(name, None)
        return cloud, binding_of(cloud, name)

    async def of(self, root: Root, name: str | None) -> tuple[Cloud, Binding] | tuple[None, None]:
        """Log in to a stack's own cloud, if it has one, by the given name or the remembered one."""
        bound = root.binding
        if bound is None:
            return None, None
        if name is None and bound.cloud is None and not self.has_default:
            raise BadInput(
                f"Stack {root.name!r} lives in {bound}. Set the OS_* variables for it, "
                "or name it with --cloud."
            )
        if name is None and bound.cloud and self._default not in (None, bound.cloud):
            self._notify(f"Using cloud {bound.cloud!r}, where {root.name!r} lives, not OS_CLOUD.")
        region = None if name else bound.region or None
        name = name or bound.cloud or self._default
        cloud = await self._log_in(name, region)
        found = binding_of(cloud, name)
        demand_same_place(root, found, "these credentials are for")
        return cloud, found

    async def delegate(self, root: Root | None) -> None:
        """Whoever runs the stack has these same credentials, so none are stored."""

    async def close(self) -> None:
        for cloud in self._open.values():
            await cloud.close()

    async def _log_in(self, name: str | None, region: str | None) -> Cloud:
        if (name, region) not in self._open:
            self._open[name, region] = await self._connect(name, region)
        return self._open[name, region]
