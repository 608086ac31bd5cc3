"""The `hotplate` command."""

from hotplate.cli.app import main

__all__ = ["main"]
