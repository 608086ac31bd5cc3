"""The spellings of the commands that run until they are stopped."""

from __future__ import annotations

from typing import Annotated

from cyclopts import Parameter, validators

from hotplate.cli.options import File, not_empty


def _setting(help: str) -> Parameter:
    return Parameter(help=help, validator=not_empty)


_Host = Annotated[str | None, _setting("The address to listen on. By default 127.0.0.1.")]
_Auth = Annotated[str | None, _setting("token (the default), keystone or none.")]
_Cloud = Annotated[
    str | None, _setting("A cloud from clouds.yaml, or sandbox. For keystone, the service account.")
]
_Config = Annotated[
    File | None, _setting("A TOML file of settings. Flags and HOTPLATE_* variables win.")
]


def serve(
    *,
    host: _Host = None,
    port: Annotated[str | None, _setting("By default 8004. With 0, any that is free.")] = None,
    auth: _Auth = None,
    cloud: _Cloud = None,
    public_url: Annotated[
        str | None,
        _setting("The root URL in links, and for guests. By default the listening address."),
    ] = None,
    insecure: Annotated[bool, Parameter(help="Allow --auth none beyond loopback.")] = False,
    no_engine: Annotated[bool, Parameter(help="Leave running the stacks to workers.")] = False,
    config: _Config = None,
) -> int:
    """Serve Heat's API, and run the stacks."""
    from hotplate.cli import serving

    flags = {"host": host, "port": port, "auth": auth, "cloud": cloud, "public_url": public_url}
    return serving.serve({**flags, "insecure": insecure or None}, config, engine=not no_engine)


def worker(
    *,
    auth: _Auth = None,
    cloud: _Cloud = None,
    public_url: Annotated[str | None, _setting("The servers' root URL, for guests.")] = None,
    host: _Host = None,
    metrics_port: Annotated[
        int | None,
        Parameter(
            help="Serve /metrics and /healthcheck on this port. With 0, any that is free.",
            validator=validators.Number(gte=0, lte=65535),
        ),
    ] = None,
    config: _Config = None,
) -> int:
    """Run the stacks of the servers that share this store. Give it their settings."""
    from hotplate.cli import serving

    flags = {"host": host, "auth": auth, "cloud": cloud, "public_url": public_url}
    return serving.work(flags, config, metrics_port)
