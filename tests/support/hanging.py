"""A plug-in whose update never returns. As a program, this is a server that has it."""

import asyncio
import os
import uuid

from hotplate.api.serving import serving
from hotplate.sdk import LocalType, Properties, prop
from hotplate.service.settings import Settings


class HangingProperties(Properties):
    version: int = prop("A change to this hangs.", update=True)


class Hanging(LocalType[HangingProperties]):
    name = "OS::Test::Hanging"
    properties = HangingProperties

    async def create(self):
        return str(uuid.uuid4())

    async def update(self, change):
        await asyncio.Event().wait()


async def _serve(port):
    async with serving(Settings(port=port, auth="none", cloud="sandbox"), os.environ, [Hanging]):
        print("ready", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve(int(os.environ["PORT"])))
