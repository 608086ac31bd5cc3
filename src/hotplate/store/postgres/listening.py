"""Hearing of the commits of other processes."""

from __future__ import annotations

import asyncio
import contextlib

import psycopg

from hotplate.store.news import News
from hotplate.store.postgres.address import Address

CHANNEL = "hotplate"

_RECONNECT_AFTER_S = 1


async def relay(address: Address, news: News) -> None:
    """Run until cancelled. An outage is for those who need the database to report."""
    while True:
        with contextlib.suppress(psycopg.Error):
            connecting = psycopg.AsyncConnection.connect(address.conninfo, autocommit=True)
            async with await connecting as connection:
                await connection.execute(f"LISTEN {CHANNEL}")
                news.tell_everyone()  # Of whatever was missed.
                async for notice in connection.notifies():
                    news.tell([notice.payload])
        await asyncio.sleep(_RECONNECT_AFTER_S)
