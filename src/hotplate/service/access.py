"""How one caller reaches clouds."""

from __future__ import annotations

from typing import Protocol

from hotplate.cloud.client import Cloud
from hotplate.problems import BadInput
from hotplate.records import Binding, Root


class Access(Protocol):
    @property
    def has_default(self) -> bool:
        """Whether there is a cloud to use when none is named."""

    async def chosen(self, name: str | None) -> tuple[Cloud, Binding]:
        """Log in for a stack that needs a cloud and has none yet, or raise `BadInput`."""

    async def of(self, root: Root, name: str | None) -> tuple[Cloud, Binding] | tuple[None, None]:
        """Log in to a stack's own cloud. Credentials for another place are `BadInput`."""

    async def delegate(self, root: Root | None) -> str | None:
        """Store credentials with which a server can act for the caller, and return their id.

        This is the last step before a request on a stack that has a cloud is committed. With None
        the stack keeps the ones that it has.
        """


def demand_same_place(root: Root, found: Binding, whose: str) -> None:
    """`whose` leads up to the place that was found: "the token is for"."""
    if root.binding and not root.binding.is_same_place(found):
        raise BadInput(
            f"Stack {root.name!r} lives in {root.binding}, but {whose} {found}. "
            "Nothing was changed."
        )
