"""The spellings of the commands that show stacks as pictures."""

from __future__ import annotations

from typing import Annotated, Literal

from cyclopts import Parameter, validators

from hotplate.cli.options import (
    Environments,
    File,
    Json,
    Listen,
    Parameters,
    PublicUrl,
    Url,
    names_a_stack,
    not_empty,
)
from hotplate.cli.output import Output
from hotplate.problems import BadInput


def ui(
    *,
    port: Annotated[
        int,
        Parameter(
            help="A port on 127.0.0.1. By default any that is free.",
            validator=validators.Number(gte=0, lte=65535),
        ),
    ] = 0,
    cloud: Annotated[
        str | None,
        Parameter(
            help="The cloud for new stacks: one from clouds.yaml, or sandbox. By default OS_CLOUD.",
            validator=not_empty,
        ),
    ] = None,
    no_browser: Annotated[bool, Parameter(help="Only print the link.")] = False,
    public_url: PublicUrl = None,
    listen: Listen = None,
) -> int:
    """Open the web console on this machine's stacks."""
    from hotplate.backends.door import Door
    from hotplate.cli import console

    door = Door.chosen(public_url, listen)
    return console.serve(Output(False), port, cloud, door, opens_browser=not no_browser)


def graph(
    name: Annotated[
        str | None, Parameter(help="A stack's name, or its id.", validator=names_a_stack)
    ] = None,
    /,
    *,
    template: Annotated[
        File | None, Parameter(name=["--template", "-t"], help="A template, in place of a stack.")
    ] = None,
    environment: Environments = (),
    parameter: Parameters = (),
    format: Annotated[
        Literal["mermaid", "dot"] | None, Parameter(help="By default mermaid.")
    ] = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Write the dependency graph of a stack or a template, as Mermaid or DOT."""
    if (name is None) == (template is None):
        raise BadInput("Give either a stack's name, or a template with --template.")
    if name and (environment or parameter):
        raise BadInput("A stack has its own parameters, so -e and -p go only with --template.")
    if template is not None and url:
        raise BadInput("A template's graph is made here, so --url goes only with a stack's name.")
    if json and format:
        raise BadInput("Give either --json or --format.")
    from hotplate.cli import graphing

    output, chosen = Output(json), format or "mermaid"
    if name:
        return graphing.of_stack(output, url, name, chosen)
    return graphing.of_template(output, template or "", environment, parameter, chosen)
