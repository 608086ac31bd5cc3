"""The spellings of `hotplate db`, and what its commands print."""

from __future__ import annotations

import asyncio
import dataclasses
import os
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from hotplate.cli.options import Json
from hotplate.cli.output import OK, Output

if TYPE_CHECKING:
    from hotplate.service.home import Home

app = App(name="db", help="Look after the store: HOTPLATE_DATABASE, or else the home's own.")


@app.command
def upgrade(*, json: Json = False) -> int:
    """Bring the store to this version's format."""
    from hotplate.service import maintenance

    changed = maintenance.upgrade(_home())
    line = f"The store is {'now' if changed else 'already'} up to date."
    Output(json).result({"changed": changed}, [line])
    return OK


@app.command
def copy(*, json: Json = False) -> int:
    """Copy the home's SQLite store into the empty database that HOTPLATE_DATABASE names."""
    from hotplate.service import maintenance

    home = _home()
    stacks = maintenance.copy(home)
    line = f"Copied. Stacks: {stacks}. The store in {home.path} is now only for reading."
    Output(json).result({"stacks": stacks}, [line])
    return OK


@app.command
def purge(
    *,
    older_than: Annotated[int, Parameter(help="In days. By default 30.")] = 30,
    json: Json = False,
) -> int:
    """Remove old deleted stacks, old events, and the templates that nothing refers to."""
    from hotplate.service import maintenance

    counts = dataclasses.asdict(asyncio.run(maintenance.purge(_home(), older_than)))
    listed = ", ".join(f"{kind.replace('_', ' ')} {count}" for kind, count in counts.items())
    Output(json).result(counts, [f"Removed: {listed}."])
    return OK


@app.command
def rotate_key(*, json: Json = False) -> int:
    """Replace the store's secret key with HOTPLATE_NEW_SECRET_KEY."""
    from hotplate.service import maintenance

    home = _home()
    is_in_file = asyncio.run(
        maintenance.rotate_key(home, os.environ.get("HOTPLATE_NEW_SECRET_KEY"))
    )
    advice = (
        f"The new key is in {home.key_file}."
        if is_in_file
        else "Set HOTPLATE_SECRET_KEY to the new key everywhere: no process starts with the old."
    )
    Output(json).result(
        {"key_file": str(home.key_file) if is_in_file else None}, [f"Rotated. {advice}"]
    )
    return OK


def _home() -> Home:
    from hotplate.service.home import Home

    return Home.from_environment(os.environ)
