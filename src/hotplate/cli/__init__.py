"""Internal. The `hotplate` command."""

from hotplate.cli.entry import main, run

__all__ = ["main", "run"]
