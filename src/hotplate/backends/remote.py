"""The backend that asks a server."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import Any, Literal
from urllib.parse import quote

from hotplate.backends.base import Ask, Notify
from hotplate.backends.connection import Connection
from hotplate.problems import Problem
from hotplate.records import check_stack_name
from hotplate.service.documents import (
    Accepted,
    Answer,
    Diagnosis,
    DriftReport,
    EventList,
    Graph,
    History,
    LeftoverList,
    MoveRequest,
    OperationDocument,
    PlanAnswer,
    Remarks,
    SavedPlan,
    SignalRequest,
    SourcesDocument,
    StackDocument,
    StackList,
    TypeList,
    Verdict,
    approval_ids,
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

    async def stack(
        self, name: str, *, or_deleted: bool = False, brief: bool = False
    ) -> StackDocument:
        query = "?or_deleted=true" if or_deleted else ""
        return await self._server.get(_path(name) + query, StackDocument)

    async def events(self, name: str, after: int = 0) -> EventList:
        return await self._server.get(f"{_path(name)}/events?after={after}", EventList)

    async def operation(self, name: str, number: int) -> OperationDocument:
        return await self._server.get(f"{_path(name)}/operations/{number}", OperationDocument)

    async def history(self, name: str) -> History:
        return await self._server.get(f"{_path(name)}/history", History)

    async def graph(self, name: str) -> Graph:
        return await self._server.get(f"{_path(name)}/graph", Graph)

    async def why(self, name: str) -> Diagnosis:
        return await self._server.get(f"{_path(name)}/why", Diagnosis)

    async def drift(self, name: str) -> DriftReport:
        return await self._server.get(f"{_path(name)}/drift", DriftReport)

    async def leftovers(self) -> LeftoverList:
        return await self._server.get("/leftovers", LeftoverList)

    async def plan(self, name: str, sources: Sources) -> SavedPlan:
        body = {"sources": _sources_document(sources)}
        answer = await self._server.post(f"{_path(name)}/plan", body, PlanAnswer)
        self._pass_on(answer)
        return answer["plan"]

    async def up(
        self, name: str, wanted: Sources | SavedPlan, ask: Ask, *, rollback: bool
    ) -> Accepted:
        body: dict[str, Any] = {"plan": wanted}
        if isinstance(wanted, Sources):
            body = {"sources": _sources_document(wanted)}
        return await self._request(f"{_path(name)}/up", {**body, "rollback": rollback}, ask)

    async def down(self, name: str, ask: Ask, *, force: bool) -> Accepted:
        return await self._request(f"{_path(name)}/down", {"force": force}, ask)

    async def rollback(self, name: str, revision: int | None, ask: Ask) -> Accepted:
        return await self._request(f"{_path(name)}/rollback", {"revision": revision}, ask)

    async def fix(self, name: str, ask: Ask) -> Accepted:
        return await self._request(f"{_path(name)}/fix", {}, ask)

    async def move(self, name: str, old_path: str, new_path: str) -> None:
        body = MoveRequest(old_path=old_path, new_path=new_path)
        await self._server.post(f"{_path(name)}/move", body, type(None))

    async def protect(self, name: str, path: str, *, on: bool) -> None:
        verb = "protect" if on else "unprotect"
        await self._server.post(f"{_path(name)}/{verb}", {"path": path}, type(None))

    async def resume(self, name: str) -> Accepted:
        answer = await self._server.post(f"{_path(name)}/resume", {}, Answer)
        assert answer["accepted"]
        return answer["accepted"]

    async def see_through(self, operation: OperationDocument) -> None:
        pause_s = _FIRST_PAUSE_S
        while is_in_progress(operation["status"]):
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, self.poll_s)
            operation = await self.operation(operation["stack_id"], operation["number"])

    async def signal(self, name: str, path: str, data: Any) -> None:
        body = SignalRequest(path=path, data=data)
        await self._server.post(f"{_path(name)}/signal", body, type(None))

    async def _request(self, path: str, body: Mapping[str, Any], ask: Ask) -> Accepted:
        """Send it again with what the user agrees to, until that is all that the plan has."""
        approved: list[str] | Literal["all"] = "all" if ask.consent.is_given else []
        while True:
            terms = {"approved": approved, "timeout_seconds": ask.timeout_s}
            answer = await self._server.post(path, {**body, **terms}, Answer)
            self._pass_on(answer)
            if plan := answer["plan"]:
                ask.consent.review(plan)
                approved = sorted(approval_ids(plan))
            if answer["accepted"]:
                return answer["accepted"]

    def _pass_on(self, remarks: Remarks) -> None:
        messages: list[Problem | str] = [*remarks["notes"], *map(problem_from, remarks["warnings"])]
        for message in messages:
            if message not in self._told:
                self._told.add(message)
                self._notify(message)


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
