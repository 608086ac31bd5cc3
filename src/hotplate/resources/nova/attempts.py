"""A write whose effect bears no mark, and is known only by being new since the write was begun.

What tells it apart is kept in the memo only while the outcome is open. Any longer, and somebody
else's later work would be taken for ours.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from hotplate.sdk import CloudError, Context


class Attempt:
    """`landed` looks for the effect of `self.record`. Whoever books the effect calls `close`."""

    def __init__(self, context: Context, key: str, landed: Callable[[], Awaitable[bool]]) -> None:
        self._context, self._key, self._landed = context, key, landed

    @property
    def record(self) -> dict[str, Any] | None:
        return self._context.memo.get(self._key)

    async def make(
        self, what: str, record: dict[str, Any], send: Callable[[], Awaitable[object]]
    ) -> None:
        memo = self._context.memo
        # Numbered, so that it does not inherit the settle time of an earlier one.
        memo["attempts"] = memo.get("attempts", 0) + 1
        what = f"{what} (request {memo['attempts']})"
        memo[self._key] = record | {"what": what}
        await self._context.save()

        async def send_or_close() -> None:
            try:
                await send()
            except CloudError as error:
                if not error.may_have_happened:
                    await self.close()
                raise

        await self._context.once(what, done=self._landed, send=send_or_close)

    async def settle(self) -> None:
        """Give one that is still open its time to land. If it does not, close it."""
        if self.record:
            await self._context.once(self.record["what"], done=self._landed, send=self.close)

    async def close(self) -> None:
        self._context.memo.pop(self._key, None)
        await self._context.save()
