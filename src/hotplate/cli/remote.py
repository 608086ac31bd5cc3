"""The backend that asks a server."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import Any, Literal
from urllib.parse import quote

from hotplate.cli.backend import Notify
from hotplate.cli.connection import Connection
from hotplate.problems import Problem
from hotplate.records import check_stack_name
from hotplate.service.documents import (
    Accepted,
    Answer,
    Consent,
    EventList,
    OperationDocument,
    SignalRequest,
    SourcesDocument,
    StackDocument,
    StackList,
    TypeList,
    Verdict,
    is_in_progress,
    problem_from,
)
from hotplate.template import Sources

_FIRST_PAUSE_S = 0.02


@contextlib.asynccontextmanager
async def open_remote(
    url: str, environ: Mapping[str, str], notify: Notify
) -> AsyncIterator[RemoteBackend]:
    async with contextlib.aclosing(Connection(url, environ, notify)) as connection:
        await connection.greet()
        yield RemoteBackend(connection, notify)


class RemoteBackend:
    poll_s = 0.5

    def __init__(self, connection: Connection, notify: Notify) -> None:
        self._server, self._notify = connection, notify
        self._told: set[Problem | str] = set()

    async def validate(self, sources: Sources) -> Verdict:
        return await self._server.post("/validate", _sources_document(sources), Verdict)

    async def types(self) -> TypeList:
        return await self._server.get("/types", TypeList)

    async def type_named(self, name: str) -> dict[str, Any]:
        segment = quote(name, safe="", errors="backslashreplace")
        return await self._server.get(f"/types/{segment}", dict[str, Any])

    async def stacks(self) -> StackList:
        return await self._server.get("/stacks", StackList)

    async def stack(self, name: str, *, or_deleted: bool = False) -> StackDocument:
        query = "?or_deleted=true" if or_deleted else ""
        return await self._server.get(_path(name) + query, StackDocument)

    async def events(self, name: str, after: int = 0) -> EventList:
        return await self._server.get(f"{_path(name)}/events?after={after}", EventList)

    async def operation(self, name: str, number: int) -> OperationDocument:
        return await self._server.get(f"{_path(name)}/operations/{number}", OperationDocument)

    async def up(self, name: str, sources: Sources, consent: Consent, timeout_s: float) -> Accepted:
        body = {"sources": _sources_document(sources), "timeout_seconds": timeout_s}
        return await self._request(f"{_path(name)}/up", body, consent)

    async def down(self, name: str, consent: Consent, timeout_s: float) -> Accepted:
        return await self._request(f"{_path(name)}/down", {"timeout_seconds": timeout_s}, consent)

    async def resume(self, name: str) -> Accepted:
        return await self._request(f"{_path(name)}/resume", {}, lambda losses: False)

    async def see_through(self, operation: OperationDocument) -> None:
        pause_s = _FIRST_PAUSE_S
        while is_in_progress(operation["status"]):
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, self.poll_s)
            operation = await self.operation(operation["stack_id"], operation["number"])

    async def signal(self, name: str, path: str, data: Any) -> None:
        body = SignalRequest(path=path, data=data)
        await self._server.post(f"{_path(name)}/signal", body, type(None))

    async def _request(self, path: str, body: Mapping[str, Any], consent: Consent) -> Accepted:
        """Send it again with the losses that the user agrees to, until those are all there are."""
        approved: list[str] | Literal["all"] = "all" if consent([]) else []
        while True:
            answer = await self._server.post(path, {**body, "approved": approved}, Answer)
            messages: list[Problem | str] = [
                *answer["notes"],
                *map(problem_from, answer["warnings"]),
            ]
            for message in messages:
                if message not in self._told:
                    self._told.add(message)
                    self._notify(message)
            if answer["accepted"]:
                return answer["accepted"]
            consent(answer["losses"])
            approved = [loss["id"] for loss in answer["losses"]]


def _path(name: str) -> str:
    check_stack_name(name, or_id=True)  # Which leaves nothing that needs quoting.
    return f"/stacks/{name}"


def _sources_document(sources: Sources) -> SourcesDocument:
    return {
        "template": sources.template,
        "files": dict(sources.files),
        "environments": list(sources.environments),
        "parameters": dict(sources.parameters),
        "unreadable": dict(sources.unreadable),
    }
