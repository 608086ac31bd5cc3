"""An event loop that skips ahead whenever it would sleep."""

import asyncio
import selectors


class VirtualClock:
    def __init__(self):
        self.start = 1_800_000_000.0
        self.elapsed = 0.0

    def __call__(self):
        return self.start + self.elapsed

    def new_loop(self):
        clock = self

        class Selector(selectors.DefaultSelector):
            def select(self, timeout=None):
                assert timeout is not None, "deadlock: every task is waiting, and none for a time"
                clock.elapsed += timeout
                return super().select(0)

        class Loop(asyncio.SelectorEventLoop):
            def time(self):
                return clock.elapsed

        return Loop(Selector())
