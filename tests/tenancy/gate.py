"""A resource that holds an operation up for as long as a test wants."""

import threading

from hotplate.sdk import LocalType, Properties


class Gate:
    definition = {"type": "Test::Gate"}

    def __init__(self):
        self._reached, self._opened = threading.Event(), threading.Event()
        gate = self

        class GateType(LocalType[Properties]):
            """Is not complete until the test says so."""

            name = "Test::Gate"
            properties = Properties

            async def finish(self):
                gate._reached.set()
                while not gate._opened.is_set():
                    await self.context.sleep(0.02, "the test")

        self.type = GateType

    def await_arrival(self):
        assert self._reached.wait(60)

    def open(self):
        self._opened.set()

    def close(self):
        self._reached.clear()
        self._opened.clear()
