"""The `hotplate` command."""

from hotplate.cli.entry import main

__all__ = ["main"]
