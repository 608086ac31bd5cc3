"""The store by itself: its schema, its key, and group commit."""

import asyncio
import sqlite3
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select

from hotplate.problems import BadInput
from hotplate.service.home import Home
from hotplate.store import migrations, tables
from hotplate.store.database import ThreadExecutor
from hotplate.store.errors import StoreError

KEY = "a key that is long enough"


def with_store(home, use=None, executor=ThreadExecutor):
    async def main():
        database = home.open_store(executor())
        try:
            return use and await use(database)
        finally:
            await database.close()

    return asyncio.run(main())


def test_the_migrations_give_exactly_the_declared_tables(tmp_path):
    def differences(tx):
        return compare_metadata(MigrationContext.configure(tx.connection), tables.metadata)

    assert with_store(Home(tmp_path, KEY), lambda database: database.read(differences)) == []
    files = sorted(Path(migrations.__file__).parent.glob("versions/*.py"))
    assert tuple(file.name.partition("_")[0] for file in files) == migrations.REVISIONS


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    with_store(Home(tmp_path, KEY))
    connection = sqlite3.connect(tmp_path / "hotplate.db", isolation_level=None)
    connection.execute("UPDATE alembic_version SET version_num = '9999'")
    connection.close()
    with pytest.raises(BadInput, match="newer Hotplate"):
        with_store(Home(tmp_path, KEY))


def test_a_missing_key_is_not_replaced_by_a_new_one(tmp_path):
    with_store(Home(tmp_path, KEY))
    with pytest.raises(BadInput, match="HOTPLATE_SECRET_KEY is not set"):
        with_store(Home(tmp_path))
    assert not (tmp_path / "secret.key").exists()


def test_a_short_key_is_refused(tmp_path):
    with pytest.raises(BadInput, match="at least 16"):
        with_store(Home(tmp_path, "short"))


def test_a_damaged_file_gives_a_clear_error(tmp_path):
    (tmp_path / "hotplate.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="file is not a database"):
        with_store(Home(tmp_path, KEY))


def test_writes_at_once_share_a_commit_and_one_s_refusal_undoes_only_its_own(tmp_path):
    class Counting(ThreadExecutor):
        runs = 0

        async def run(self, work):
            Counting.runs += 1
            return await super().run(work)

    def add(number):
        def work(tx):
            tx.connection.execute(insert(tables.files).values(digest=str(number), sealed=b""))
            if number == 3:
                raise LookupError

        return work

    async def use(database):
        writes = [database.write("", add(number)) for number in range(6)]
        results = await asyncio.gather(*writes, return_exceptions=True)
        assert Counting.runs == 1
        assert [isinstance(result, LookupError) for result in results].index(True) == 3
        query = select(tables.files.c.digest)
        return await database.read(lambda tx: sorted(tx.connection.scalars(query)))

    assert with_store(Home(tmp_path, KEY), use, Counting) == ["0", "1", "2", "4", "5"]
