"""Failures of the store. They end a job; they are never the failure of a resource."""

from __future__ import annotations

from hotplate.problems import HotplateError


class StoreError(HotplateError):
    """The store could not be read or written. What was committed before stands."""


class Damaged(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "The store is damaged: a record does not decrypt. Restore it from a backup."
        )


class Fenced(StoreError):
    def __init__(self) -> None:
        super().__init__("Another process has taken over this stack.")
