"""The arguments and options that commands share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    File = str
else:
    File = str | Path  # It arrives as typed, and shells complete it as a path.


def not_empty(_: object, value: str | None) -> None:
    # An unset shell variable must not send a stack to the default cloud, or to this machine.
    if value == "":
        raise ValueError("It must not be empty.")


def names_a_stack(_: object, value: str | None) -> None:
    from hotplate.records import check_stack_name

    if value is not None:
        check_stack_name(value, or_id=True)


Name = Annotated[str, Parameter(help="The stack's name, or its id.", validator=names_a_stack)]
Template = Annotated[File, Parameter(name=["--template", "-t"], help="The template file.")]
Environments = Annotated[
    Sequence[File],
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
        validator=not_empty,
    ),
]
Yes = Annotated[bool, Parameter(name=["--yes", "-y"], help="Delete and replace without asking.")]
Timeout = Annotated[float, Parameter(help="Minutes until the operation fails.", show_default=True)]
Url = Annotated[
    str | None,
    Parameter(
        help="A server to ask instead of working here. By default HOTPLATE_URL.",
        validator=not_empty,
    ),
]
PublicUrl = Annotated[
    str | None,
    Parameter(
        help="The URL at which servers reach this command, which then listens for their signals.",
        validator=not_empty,
    ),
]
Listen = Annotated[
    str | None,
    Parameter(
        help="HOST:PORT to listen on, behind a proxy or NAT. By default --public-url's.",
        validator=not_empty,
    ),
]
Json = Annotated[bool, Parameter(help="Print one JSON document on stdout.")]
Detailed = Annotated[
    bool, Parameter(help="Exit with 0 for no changes, 2 for changes, and 1 for any error.")
]
Guarded = Annotated[
    str | None,
    Parameter(help="A resource's path. By default the whole stack.", validator=not_empty),
]
