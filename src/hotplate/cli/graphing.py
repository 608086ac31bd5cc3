"""`hotplate graph`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from hotplate.backends.base import Backend, Target
from hotplate.cli import session
from hotplate.cli.graph_text import FORMATS
from hotplate.cli.output import OK, Output


def of_stack(output: Output, url: str | None, name: str, format: str) -> int:
    async def command(backend: Backend) -> int:
        graph = await backend.graph(name)
        output.result(graph, FORMATS[format](graph))
        return OK

    return session.run(Target.chosen(url).backend(output.say), command)


def of_template(
    output: Output,
    template: str,
    environments: Sequence[str],
    assignments: Sequence[str],
    format: str,
) -> int:
    # A server's client needs none of these.
    from hotplate.cli import templates
    from hotplate.engine.catalog import Catalog
    from hotplate.service.graphs import template_graph

    sources = templates.read(template, environments, assignments)
    graph = template_graph(sources, Catalog.installed(os.environ))
    output.result(graph, FORMATS[format](graph))
    return OK
