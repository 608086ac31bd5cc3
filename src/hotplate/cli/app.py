"""The commands' spellings. The work is imported only when one runs, so that --help is quick."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from hotplate.cli.output import Output

if TYPE_CHECKING:
    from hotplate.cli.backend import Target

app = App(
    name="hotplate",
    help="Deploy Heat templates to OpenStack.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False, json_list=False),
)


def _not_empty(_: object, value: str | None) -> None:
    # An unset shell variable must not send a stack to the default cloud, or to this machine.
    if value == "":
        raise ValueError("It must not be empty.")


def _names_a_stack(_: object, value: str | None) -> None:
    from hotplate.records import check_stack_name

    if value is not None:
        check_stack_name(value, or_id=True)


Name = Annotated[str, Parameter(help="The stack's name, or its id.", validator=_names_a_stack)]
Template = Annotated[str, Parameter(name=["--template", "-t"], help="The template file.")]
Environments = Annotated[
    Sequence[str],
    Parameter(name=["--environment", "-e"], help="An environment file. Later ones win."),
]
Parameters = Annotated[
    Sequence[str], Parameter(name=["--parameter", "-p"], help="A parameter, as KEY=VALUE.")
]
CloudName = Annotated[
    str | None,
    Parameter(
        help="A cloud from clouds.yaml, or sandbox. By default the stack's own cloud, and for a "
        "new stack OS_CLOUD or the OS_* variables.",
        validator=_not_empty,
    ),
]
Yes = Annotated[bool, Parameter(name=["--yes", "-y"], help="Delete and replace without asking.")]
Timeout = Annotated[float, Parameter(help="Minutes until the operation fails.", show_default=True)]
Url = Annotated[
    str | None,
    Parameter(
        help="A server to ask instead of working here. By default HOTPLATE_URL.",
        validator=_not_empty,
    ),
]
PublicUrl = Annotated[
    str | None,
    Parameter(
        help="The URL at which servers reach this command, which then listens for their signals.",
        validator=_not_empty,
    ),
]
Listen = Annotated[
    str | None,
    Parameter(
        help="HOST:PORT to listen on, behind a proxy or NAT. By default --public-url's.",
        validator=_not_empty,
    ),
]
Json = Annotated[bool, Parameter(help="Print one JSON document on stdout.")]


@app.command
def validate(
    *,
    template: Template,
    environment: Environments = (),
    parameter: Parameters = (),
    url: Url = None,
    json: Json = False,
) -> int:
    """Check a template, with no cloud."""
    from hotplate.cli import templates

    sources = templates.read(template, environment, parameter)
    return templates.validate(Output(json), _target(url), sources)


@app.command
def up(
    name: Name,
    /,
    *,
    template: Template,
    environment: Environments = (),
    parameter: Parameters = (),
    cloud: CloudName = None,
    yes: Yes = False,
    timeout: Timeout = 60,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Create a stack, or update it to match a template."""
    from hotplate.cli import changing, templates

    sources = templates.read(template, environment, parameter)
    target = _target(url, cloud, public_url, listen)
    return changing.up(Output(json), target, name, sources, yes=yes, timeout_minutes=timeout)


@app.command
def down(
    name: Name,
    /,
    *,
    cloud: CloudName = None,
    yes: Yes = False,
    timeout: Timeout = 60,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Delete a stack and all that it made."""
    from hotplate.cli import changing

    target = _target(url, cloud, public_url, listen)
    return changing.down(Output(json), target, name, yes=yes, timeout_minutes=timeout)


@app.command
def resume(
    name: Annotated[
        str | None, Parameter(help="By default, every interrupted stack.", validator=_names_a_stack)
    ] = None,
    /,
    *,
    cloud: CloudName = None,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Carry on with an operation that was interrupted."""
    from hotplate.cli import changing

    return changing.resume(Output(json), _target(url, cloud, public_url, listen), name)


@app.command
def signal(
    name: Name,
    path: Annotated[str, Parameter(help="The resource's path in the stack.")],
    /,
    *,
    data: Annotated[
        str | None, Parameter(help='JSON, such as {"unset_hook": "pre-create"} to clear a hook.')
    ] = None,
    cloud: CloudName = None,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Send a signal to a resource."""
    from hotplate.cli import changing

    target = _target(url, cloud, public_url, listen)
    return changing.signal(Output(json), target, name, path, data)


@app.command(name="list")
def list_stacks(*, url: Url = None, json: Json = False) -> int:
    """List the stacks."""
    from hotplate.cli import reading

    return reading.list_stacks(Output(json), _target(url))


@app.command
def show(name: Name, /, *, url: Url = None, json: Json = False) -> int:
    """Show a stack's status, resources and outputs."""
    from hotplate.cli import reading

    return reading.show(Output(json), _target(url), name)


@app.command
def events(
    name: Name,
    /,
    *,
    follow: Annotated[
        bool, Parameter(name=["--follow", "-f"], help="Go on until the running operation ends.")
    ] = False,
    url: Url = None,
    json: Json = False,
) -> int:
    """Show what has happened to a stack."""
    from hotplate.cli import reading

    return reading.events(Output(json), _target(url), name, follow=follow)


@app.command
def types(
    type: Annotated[str | None, Parameter(help="Such as OS::Nova::Server.")] = None,
    /,
    *,
    url: Url = None,
    json: Json = False,
) -> int:
    """List the resource types, or describe one."""
    from hotplate.cli import templates

    return templates.describe_types(Output(json), _target(url), type)


def _setting(help: str) -> Parameter:
    return Parameter(help=help, validator=_not_empty)


@app.command
def serve(
    *,
    host: Annotated[str | None, _setting("The address to listen on. By default 127.0.0.1.")] = None,
    port: Annotated[str | None, _setting("By default 8004. With 0, any that is free.")] = None,
    auth: Annotated[str | None, _setting("token (the default), keystone or none.")] = None,
    cloud: Annotated[
        str | None,
        _setting("A cloud from clouds.yaml, or sandbox. For keystone, the service account."),
    ] = None,
    public_url: Annotated[
        str | None,
        _setting("The root URL in links, and for guests. By default the listening address."),
    ] = None,
    insecure: Annotated[bool, Parameter(help="Allow --auth none beyond loopback.")] = False,
    config: Annotated[
        str | None, _setting("A TOML file of settings. Flags and HOTPLATE_* variables win.")
    ] = None,
) -> int:
    """Serve Heat's API, and run the stacks."""
    from hotplate.cli import serving

    flags = {"host": host, "port": port, "auth": auth, "cloud": cloud, "public_url": public_url}
    return serving.serve({**flags, "insecure": insecure or None}, config)


def _target(
    url: str | None,
    cloud: str | None = None,
    public_url: str | None = None,
    listen: str | None = None,
) -> Target:
    from hotplate.cli.backend import Target
    from hotplate.cli.door import Door

    return Target.chosen(url, cloud, Door.chosen(public_url, listen))
