"""Hotplate as its users run it: the real command, with durable commits and encryption."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.heat_api import HeatApi
from benchmarks.report import demand
from tests.support.shortcuts import SECRET_KEY

HOTPLATE = str(Path(sys.executable).with_name("hotplate"))


@dataclass(frozen=True)
class Server:
    api: HeatApi
    process: psutil.Process
    start_s: float

    @property
    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


class Home:
    def __init__(self, folder: Path, database_url: str | None) -> None:
        self.folder = folder
        self.env = {name: v for name, v in os.environ.items() if not name.startswith("HOTPLATE_")}
        self.env["HOTPLATE_HOME"] = str(folder / "home")
        if database_url:
            self.env |= {"HOTPLATE_DATABASE": database_url, "HOTPLATE_SECRET_KEY": SECRET_KEY}

    def run(self, *command: str) -> tuple[float, str]:
        """Return how long the whole process took, and what it printed."""
        started = time.perf_counter()
        ended = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True)
        seconds = time.perf_counter() - started
        demand(ended.returncode == 0, f"{command}: {ended.stderr[-2000:].decode()}")
        return seconds, ended.stdout.decode()

    @contextlib.contextmanager
    def serving(self, options: Sequence[str] = ()) -> Iterator[Server]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [HOTPLATE, "serve", "--auth", "none", "--port", str(port), *options]
        api, started = HeatApi(f"http://127.0.0.1:{port}/v1/demo"), time.perf_counter()
        with (self.folder / "server.log").open("a") as log:
            process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        try:
            while not _answers(api):
                demand(process.poll() is None, (self.folder / "server.log").read_text())
                time.sleep(0.02)
            yield Server(api, psutil.Process(process.pid), time.perf_counter() - started)
        finally:
            api.close()
            process.terminate()
            process.wait()


@contextlib.contextmanager
def new_home(postgres: Any) -> Iterator[Home]:
    """Its store exists, as it does for all but a user's first command."""
    url = postgres.new_database() if postgres else None
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), url)
        home.run(HOTPLATE, "list")
        yield home
    if url:
        postgres.drop(url)


def _answers(api: HeatApi) -> bool:
    try:
        return "stacks" in api.get("/stacks")
    except ConnectionError:
        return False
