"""Reaching a PostgreSQL database, setting it up and upgrading it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from procrastinate.schema import SchemaManager

from hotplate.service.home import Home
from hotplate.service.stores import open_store
from hotplate.store.errors import StoreError
from hotplate.store.postgres import schema
from tests.support.postgres import PASSWORD
from tests.support.shortcuts import SECRET_KEY
from tests.support.templates import stack, value

pytestmark = pytest.mark.stores("postgres")


def refusal(shell, *command, code=2):
    said = shell.run_here(*command or ["list"], code=code).stderr
    assert PASSWORD not in said
    return " ".join(said.split())


def test_processes_that_start_together_agree_on_one_schema_and_one_key(tmp_path, store):
    home = Home.from_environment(store.environ(tmp_path, empty=True))

    async def start():
        async with open_store(home) as opened:
            return opened.database.sealer.mark

    with ThreadPoolExecutor(6) as threads:
        marks = set(threads.map(lambda _: asyncio.run(start()), range(6)))
    assert [(mark,) for mark in marks] == store.sql(tmp_path, "SELECT mark FROM data_keys")


@pytest.mark.parametrize(
    ("change", "code", "cause"),
    [
        (lambda url: url.replace("postgresql", "mysql"), 2, "must be a URL such as postgresql://"),
        (lambda url: url.replace(PASSWORD, f"a@{PASSWORD}"), 2, "write @ as %40"),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}%zz"), 2, "% as %25"),
        (lambda url: url.replace(PASSWORD, f"a@127.0.0.1:{PASSWORD}"), 2, "write @ as %40"),
        (lambda url: f"postgresql://127.0.0.1:{PASSWORD}/db", 2, "not a URL"),
        (lambda url: f"{url}?nonsense=1", 2, "not a URL that PostgreSQL's client can read"),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}2"), 1, "password authentication failed"),
        (lambda url: f"{url}_other", 1, '_other" does not exist'),
    ],
)
def test_a_bad_url_is_explained_without_its_password(shell, change, code, cause):
    shell.env["HOTPLATE_DATABASE"] = change(shell.env["HOTPLATE_DATABASE"])
    assert cause in refusal(shell, code=code)


def test_a_database_in_another_encoding_is_refused(shell, postgres):
    options = "ENCODING LATIN1 LOCALE_PROVIDER libc LOCALE 'C'"
    shell.env["HOTPLATE_DATABASE"] = postgres.new_database(empty=True, options=options)
    assert "must be in UTF8. It is in LATIN1." in refusal(shell)


def test_another_program_s_database_is_left_alone(shell, postgres):
    url = shell.env["HOTPLATE_DATABASE"] = postgres.new_database(empty=True)
    postgres.sql("CREATE TABLE alembic_version (version_num text)", url)
    assert "another program's tables" in refusal(shell)
    assert "another program's tables" in refusal(shell, "db", "upgrade")
    listed = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert postgres.sql(listed, url) == [("alembic_version",)]


@pytest.mark.stores("sqlite", "postgres")
def test_upgrade_sets_up_what_is_empty_and_then_has_nothing_to_do(tmp_path, store, shell):
    shell.env |= store.environ(tmp_path / "other", empty=True)
    assert shell.json_here("db", "upgrade") == {"changed": True}
    assert shell.json_here("db", "upgrade") == {"changed": False}


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "from a newer Hotplate"),
        ("INSERT INTO procrastinate_applied_migrations VALUES ('99')", "newer Procrastinate"),
    ],
)
def test_a_newer_schema_is_neither_served_nor_upgraded(shell, store, statement, cause):
    store.sql(shell.folder / "home", statement)
    assert cause in refusal(shell)
    assert cause in refusal(shell, "db", "upgrade")
    assert cause in shell.run("serve", "--port", 0, code=2).stderr


def test_an_older_queue_is_upgraded_only_when_asked_and_nothing_runs(
    tmp_path, store, shell, serve, monkeypatch
):
    """The database is made as the release of Procrastinate before its last migration would."""
    files = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    shell.env |= store.environ(tmp_path / "old", empty=True)
    with psycopg.connect(shell.env["HOTPLATE_DATABASE"], autocommit=True) as connection:
        for file in files[:-1]:
            connection.execute(file.read_bytes())
    with monkeypatch.context() as older:
        older.setattr(schema, "_queue_migrations", lambda: {one.stem: one for one in files[:-1]})
        older.setattr(SchemaManager, "get_schema", lambda: "SELECT")
        shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(1))), "--yes")
        running = serve(tmp_path / "old")
    assert "older format. Back it up, stop Hotplate, and run: hotplate db upgrade" in refusal(shell)
    assert "Hotplate is running on the database" in refusal(shell, "db", "upgrade", code=None)

    running.stop()
    assert shell.json_here("db", "upgrade") == {"changed": True}
    shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(2))), "--yes")
    assert shell.json_here("show", "s")["stack_status"] == "UPDATE_COMPLETE"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "from a newer Hotplate"),
        ("UPDATE data_keys SET mark = 'restored from elsewhere'", "now holds another store"),
    ],
)
def test_a_process_that_was_cut_off_checks_again_before_it_goes_on(
    tmp_path, store, statement, cause
):
    home = Home(tmp_path, SECRET_KEY, store.environ(tmp_path)["HOTPLATE_DATABASE"])

    async def main():
        async with open_store(home) as opened:
            store.cut_connections(tmp_path)
            await opened.database.read(lambda tx: None)
            store.sql(tmp_path, statement)
            store.cut_connections(tmp_path)
            with pytest.raises(StoreError, match=cause):
                await opened.database.read(lambda tx: None)

    asyncio.run(main())
