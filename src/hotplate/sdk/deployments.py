"""The project's software deployments: what its servers' guests are asked to run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol


class Deployments(Protocol):
    """A deployment holds its latest run. Users can read and change it through the API."""

    async def get(self, deployment_id: str) -> Mapping[str, Any] | None:
        """Return its server_id, config_id, action, status, status_reason and output_values."""

    async def publish(
        self,
        deployment_id: str,
        server_id: str,
        action: str,
        config: Mapping[str, Any],
        input_values: Mapping[str, Any],
    ) -> None:
        """Start a run with a new config, in place of the last.

        The run fails by itself if an operation of the stack ends before `conclude` is called.
        """

    async def conclude(
        self, deployment_id: str, status: str, reason: str, outputs: Mapping[str, Any] | None
    ) -> None: ...

    async def delete(self, deployment_id: str) -> None:
        """Delete it with its config. It is no error if there is none."""

    async def discard(self, config_id: str) -> None:
        """Delete a config that was published, unless a deployment uses it."""

    async def configs_for(self, server_id: str) -> list[dict[str, Any]]:
        """Return what is deployed to a server, in the order and the form that its guest expects."""

    async def is_in_a_stack(self, server_id: str, types: Sequence[str]) -> bool:
        """Whether any stack of the project has made a server with this id, of one of the types."""

    async def server(
        self, server_id: str, types: Sequence[str]
    ) -> tuple[dict[str, Any], Mapping[str, Any]] | None:
        """Return such a server's memo and `metadata`, unless it is being made or deleted."""
