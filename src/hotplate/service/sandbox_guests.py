"""Plays the guests of the sandbox's servers, so that templates which wait for them finish offline.

No script is run and no connection is made. A credential that a guest was given is handed to
`Guests` in this process, which knows only its own, and a TempURL to the sandbox, whatever host a
URL may name.
"""

from __future__ import annotations

import asyncio
import contextlib
import email
import json
import logging
import re
from collections.abc import Awaitable, Iterator, Mapping
from http import HTTPStatus
from typing import Any

from hotplate.engine.credentials import TOKEN_PREFIX
from hotplate.engine.run import Runtime
from hotplate.problems import BadInput
from hotplate.records import Status, Tenant
from hotplate.sandbox import Guest as Server
from hotplate.sandbox import Sandbox
from hotplate.service.guests import Guest, Guests, Unrecognised
from hotplate.store import queries, software
from hotplate.store.database import Transaction
from hotplate.store.errors import StoreError

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 0.25
_TOKEN = re.compile(rf"{TOKEN_PREFIX}\w+-\w+")
_WAIT_URL = re.compile(r"https?://[^\s/'\"]{1,300}[\w/.~%-]{0,300}?/v1/waitcondition/[\w%.~?&=+-]+")
_ACCOUNT = r"https?://[^\s/'\"]{1,300}(?:/\w+)?/object-store/v1/\w+"
_SIGNATURE = r"\?temp_url_sig=\w+&temp_url_expires=\d+"
_REPORT_URL = re.compile(rf"{_ACCOUNT}/hotplate-\w+/[\w.%-]+{_SIGNATURE}")  # No user's own object.
_POLLED_URL = re.compile(rf'"metadata_url": "({_ACCOUNT}/[\w./%~-]+{_SIGNATURE})"')
_LOGIN = re.compile(r"user_id\W{1,12}(\w+)\W{1,12}password\W{1,12}(\w+)")
_HEAT_HANDLE = "OS::Heat::WaitConditionHandle"
_BLANKS: dict[str, Any] = {"Number": 0, "Boolean": False, "Json": {}, "CommaDelimitedList": []}


class SandboxGuests:
    def __init__(self, runtime: Runtime, sandbox: Sandbox) -> None:
        self._database, self._sandbox = runtime.database, sandbox
        self._guests = Guests(runtime, wake=lambda root_id: None)  # Its job hears of a signal.
        self._answered: set[str] = set()  # Configs, of which each run has its own.

    async def play(self, every_s: float = _LOOK_EVERY_S) -> None:
        """Act whenever an operation is in progress, until cancelled."""
        while True:
            await asyncio.sleep(every_s)
            try:
                await self._act()
            except StoreError as error:
                _log.warning("The sandbox's guests cannot report just now: %s", error)
            except Exception:
                _log.exception("The sandbox's guests have stopped")  # It would only strike again.
                raise

    async def _act(self) -> None:
        awaited = await self._database.read(_awaited)
        if awaited is None:
            return
        for server in self._sandbox.starting_guests():
            await self._report(server, "boot", _text_of(server.user_data))
            self._sandbox.note_started(server)
        self._answered &= {deployment.config_id for deployment in awaited}
        for deployment in awaited:
            if deployment.config_id not in self._answered:
                await self._deploy(deployment)

    async def _deploy(self, deployment: software.Deployment) -> None:
        server = self._sandbox.guest(deployment.server_id)
        if server is None or not self._has_seen(server, deployment):
            return
        tenant = Tenant.of_project(deployment.project_id)
        config = await self._database.read(
            lambda tx: software.config(tx, tenant, deployment.config_id)
        )
        if config:
            given = [one for one in config.content["inputs"] if one["name"] != "deploy_signal_id"]
            text = json.dumps({**config.content, "inputs": given})
            await self._report(server, deployment.id, text)
            await self._answer(server, config.content)
        self._answered.add(deployment.config_id)

    def _has_seen(self, server: Server, deployment: software.Deployment) -> bool:
        """One that was booted to poll Swift knows only what is there, unless it was sent on."""
        found = _POLLED_URL.search(_text_of(server.user_data))
        if found is None:
            return True
        reply = self._sandbox.handle("GET", found[1], {}, None)
        return reply.status != HTTPStatus.OK or deployment.config_id.encode() in reply.body

    def _put(self, url: str, document: Mapping[str, Any]) -> None:
        self._sandbox.handle("PUT", url, {}, json.dumps(document).encode())

    async def _report(self, server: Server, source: str, text: str) -> None:
        """Report to a wait handle once for each time that the text mentions it."""
        for number, admission in enumerate(self._admissions(text), 1):
            with contextlib.suppress(Unrecognised, BadInput, ValueError):  # The last: no real URL.
                guest = await admission
                if guest.instance.type.endswith("WaitConditionHandle"):
                    sender = f"{server.server_id}/{source}/{number}"  # A repeat counts once.
                    await guest.signal(_report_for(guest.instance.type, sender, server.fails))
        for number, url in enumerate(_REPORT_URL.findall(text), 1):
            sender = f"{server.server_id}/{source}/swift-{number}"
            self._put(url, _report_for(_HEAT_HANDLE, sender, server.fails))

    def _admissions(self, text: str) -> Iterator[Awaitable[Guest]]:
        yield from map(self._guests.by_token, _TOKEN.findall(text))
        yield from (self._guests.by_signed_url("PUT", url) for url in _WAIT_URL.findall(text))
        yield from (self._guests.by_login(*login) for login in _LOGIN.findall(text))

    async def _answer(self, server: Server, config: Mapping[str, Any]) -> None:
        inputs = {one["name"]: one.get("value") for one in config["inputs"]}
        if inputs.get("deploy_signal_transport") == "TEMP_URL_SIGNAL":
            self._put(inputs["deploy_signal_id"], _answer_to(config, server.fails))
            return
        with contextlib.suppress(Unrecognised, BadInput):
            if inputs.get("deploy_signal_transport") == "CFN_SIGNAL":
                guest = await self._guests.by_signed_url("POST", inputs["deploy_signal_id"])
            elif inputs.get("deploy_signal_transport") == "HEAT_SIGNAL":
                guest = await self._guests.by_login(
                    inputs["deploy_user_id"], inputs["deploy_password"]
                )
            else:
                return
            await guest.signal(_answer_to(config, server.fails))


def _awaited(tx: Transaction) -> list[software.Deployment] | None:
    """Return the deployments that wait for an answer, or None if no operation is in progress."""
    roots = queries.unfinished(tx)
    found = [one for root_id in roots for one in software.awaited_by(tx, root_id)]
    return [one for one in found if one.state["status"] == Status.IN_PROGRESS] if roots else None


def _text_of(user_data: bytes) -> str:
    """Return it with its MIME parts decoded."""
    with contextlib.suppress(RecursionError):
        message = email.message_from_bytes(user_data)
        if message.is_multipart():
            parts = [part.get_payload(decode=True) for part in message.walk()]
            user_data = b"\n".join(part for part in parts if isinstance(part, bytes))
    return user_data.decode(errors="replace")


def _report_for(handle_type: str, sender: str, fails: bool) -> dict[str, str]:
    status = "FAILURE" if fails else "SUCCESS"
    reason = f"The sandbox's guest {'was told to fail' if fails else 'has started'}."
    if handle_type == _HEAT_HANDLE:
        return {"status": status, "reason": reason, "id": sender, "data": ""}
    return {"Status": status, "Reason": reason, "UniqueId": sender, "Data": ""}


def _answer_to(config: Mapping[str, Any], fails: bool) -> dict[str, Any]:
    outputs = {
        one["name"]: _BLANKS.get(one.get("type"), f"sandbox-{one['name']}")
        for one in config["outputs"]
        if not one.get("error_output")
    }
    return outputs | {
        "deploy_stdout": "",
        "deploy_stderr": "The sandbox's guest was told to fail." if fails else "",
        "deploy_status_code": int(fails),
    }
