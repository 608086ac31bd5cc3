"""The store by itself: its schema, its key, and group commit."""

import asyncio
import dataclasses

import pytest
from sqlalchemy import func, insert, select

from hotplate.problems import BadInput
from hotplate.service.home import Home
from hotplate.service.stores import open_store
from hotplate.store import tables
from hotplate.store.database import ThreadExecutor
from hotplate.store.errors import StoreError

KEY = "a key that is long enough"


@pytest.fixture
def home(tmp_path, store):
    """Its store is still to be set up."""
    return Home(tmp_path, KEY, store.environ(tmp_path, empty=True).get("HOTPLATE_DATABASE"))


def with_store(home, use=None):
    async def main():
        async with open_store(home) as opened:
            return use and await use(opened)

    return asyncio.run(main())


def add_file(tx, digest):
    tx.connection.execute(insert(tables.files).values(digest=digest, sealed=b""))


def digests(tx):
    return list(tx.connection.scalars(select(tables.files.c.digest).order_by("digest")))


def test_a_missing_key_is_not_replaced_by_a_new_one(home):
    with_store(home)
    with pytest.raises(BadInput, match=r"HOTPLATE_SECRET_KEY (is not set|too)"):
        with_store(dataclasses.replace(home, secret_key=None))
    assert not home.key_file.exists()


def test_a_wrong_key_is_refused_and_harms_nothing(home):
    sealed = with_store(home, lambda opened: opened.database.read(lambda tx: tx.sealer.seal("x")))
    with pytest.raises(BadInput, match="not the one that this store was made with"):
        with_store(dataclasses.replace(home, secret_key=KEY.upper()))
    assert with_store(home, lambda o: o.database.read(lambda tx: tx.sealer.open(sealed))) == "x"


def test_a_short_key_is_refused_before_anything_rests_on_it(home):
    with pytest.raises(BadInput, match="at least 16"):
        with_store(dataclasses.replace(home, secret_key="short"))
    assert with_store(home, lambda opened: opened.database.read(digests)) == []


def test_writes_at_once_share_a_commit_and_one_s_refusal_undoes_only_its_own(home):
    transactions = []

    def add(number):
        def work(tx):
            transactions.append(tx)
            add_file(tx, str(number))
            if number == 3:
                raise LookupError

        return work

    async def use(opened):
        writes = [opened.database.write("", add(number)) for number in range(6)]
        results = await asyncio.gather(*writes, return_exceptions=True)
        assert [isinstance(result, LookupError) for result in results].index(True) == 3
        return await opened.database.read(digests)

    assert with_store(home, use) == ["0", "1", "2", "4", "5"]
    assert len(set(map(id, transactions))) == 1


def test_writes_on_one_subject_take_turns_across_processes(home):
    def add_the_next(tx):
        count = tx.connection.scalar(select(func.count()).select_from(tables.files))
        add_file(tx, f"{count:02}")

    async def add_many(opened):
        for _ in range(30):
            await opened.database.write("one subject", add_the_next)

    async def use(first):
        async with open_store(home) as second:
            await asyncio.gather(add_many(first), add_many(second))
        return await first.database.read(digests)

    assert with_store(home, use) == [f"{number:02}" for number in range(60)]


def test_any_text_is_kept_and_sorts_by_code_point(home):
    texts = ["", "\0", "\0a", "\1", "\1\1", "\2", "B", "a", "a\0", "a\1", "a b", "é", "😀"]

    async def use(opened):
        await opened.database.write("", lambda tx: [add_file(tx, one) for one in texts[::-1]])
        return await opened.database.read(digests)

    assert with_store(home, use) == texts


def test_a_lock_is_shared_or_held_alone(home):
    async def eventually(locks, **mode):
        async with asyncio.timeout(20):
            while not (hold := await locks.try_lock("x", **mode)):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        return hold

    async def use(first):
        async with open_store(home) as second:
            with await first.locks.try_lock("x", shared=True):
                with await second.locks.try_lock("x", shared=True):
                    pass
                assert await first.locks.try_lock("x", shared=False) is None
                assert await second.locks.try_lock("x", shared=False) is None
            with await eventually(second.locks, shared=False):
                assert await first.locks.try_lock("x", shared=True) is None
                (await first.locks.try_lock("y", shared=False)).close()
        (await eventually(first.locks, shared=False)).close()

    with_store(home, use)


@pytest.mark.stores("sqlite")
def test_a_closed_store_refuses_to_be_read(home):
    async def read_late():
        database = home.open_store(ThreadExecutor(), readers=1)
        await database.close()
        await database.peek(digests)

    with pytest.raises(StoreError, match="has been closed"):
        asyncio.run(read_late())
