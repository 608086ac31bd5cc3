"""A plug-in that goes wrong where and how its properties say. The tests copy it into a folder."""

# ruff: noqa: ASYNC240 (a plug-in may block)

import asyncio
import contextlib
import sys
import threading
from pathlib import Path

from hotplate.sdk import Attribute, Observation, Properties, ResourceType, prop


class UnrulyProperties(Properties):
    file: str = prop("The file that it makes.")
    where: str = prop("The method that goes wrong.", default="")
    how: str = prop("What it does there.", default="")

    def check(self):
        misbehave(self, "check")
        return ()


def misbehave(props, method):
    if props.where == method and props.how == "raise":
        raise KeyError("oops")
    if props.where == method and props.how == "exit":
        sys.exit(3)
    if props.where == method and props.how == "block":
        threading.Event().wait()


class Unruly(ResourceType[UnrulyProperties]):
    """Makes a file."""

    name, properties, patience_s = "Test::Unruly", UnrulyProperties, 0.3
    attributes = {"kept": Attribute("What its memo holds.")}

    @classmethod
    def claims(cls, props):
        misbehave(props, "claims")
        return ()

    async def _step(self, method):
        misbehave(self.props, method)
        if self.props.where == method and self.props.how == "memo":
            self.context.memo["set"] = {1}
        while self.props.where == method and self.props.how == "hang":
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    async def create(self):
        Path(self.props.file).write_text(self.context.marker)
        await self._step("create")
        return 7 if self.props.how == "result" else self.props.file

    async def find(self):
        file = Path(self.props.file)
        return (
            self.props.file if file.exists() and file.read_text() == self.context.marker else None
        )

    async def observe(self):
        return Observation.ready() if Path(self.id).exists() else Observation.gone()

    async def finish(self):
        looks = []

        async def probe():
            await self._step("probe")
            looks.append(self.context.now())
            if self.props.how == "seen":
                return Observation.pending(KeyError("no text"))
            return Observation.ready() if len(looks) > 1 else Observation.pending("once more")

        async with self.context.exclusively("the same for all"):
            await self.context.until("a second look", probe)
        self.context.memo["looks"] = len(looks)
        self.context.note(KeyError() if self.props.how == "note" else "It has looked twice.")

    async def delete(self):
        await self._step("delete")
        Path(self.id).unlink(missing_ok=True)

    async def attribute(self, name):
        return self.context.memo["looks"]


class Patient(Unruly):
    name, patience_s = "Test::Patient", 3600


TYPES = [Unruly, Patient]
