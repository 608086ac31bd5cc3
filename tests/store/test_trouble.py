"""A full disk, and a store that is locked or damaged: a clear error, no loss, and a way on."""

import contextlib
import logging
import resource
import sqlite3
import sys
from unittest import mock

import pytest

from hotplate.store import tables
from tests.support.cfn import ask, fault_of, result_of
from tests.support.console import Console
from tests.support.groups import group
from tests.support.guests import condition, handle
from tests.support.heat_api import delete, got, hot, refusal
from tests.support.server import wait_until
from tests.support.shortcuts import SECRET_KEY
from tests.support.templates import net, probe, ref, stack, value

on_sqlite = pytest.mark.stores("sqlite")

UNUSABLE = (503, "StoreError", "The server cannot use its store. Its log says why.")
PAGE = 4096


@pytest.fixture(autouse=True)
def no_traceback_is_logged(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.exc_info] == []


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("hotplate.store.sqlite._BUSY_TIMEOUT_S", 0.1)
    # This gives up after the first try, which takes a second.
    monkeypatch.setattr("hotplate.store.postgres.connection._BUSY_TIMEOUT_S", -60)


@pytest.fixture
def home(shell):
    """It has the stack `kept`."""
    shell.env["HOTPLATE_SECRET_KEY"] = SECRET_KEY
    shell.run_here("up", "kept", "-t", shell.write("t.json", stack(a=value(1))), "--yes")
    return shell.folder / "home"


@contextlib.contextmanager
def no_file_beyond(size):
    """The kernel refuses this process's writes past that offset, as it would on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with mock.patch.object(sys, "dont_write_bytecode", True):  # Python would keep half a file.
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def error_of(shell, *command, code=1):
    error = shell.json_here(*command, code=code)["error"]
    assert "bug" not in error
    return error


def names(shell):
    return [one["stack_name"] for one in shell.json_here("list")["stacks"]]


def has_logged(caplog, words):
    return any(r.levelno == logging.ERROR and words in r.getMessage() for r in caplog.records)


@on_sqlite
class TestFullDisk:
    def test_a_first_command_leaves_no_half_of_a_store(self, shell):
        for size in (0, 5 * PAGE):  # The key does not fit, and then the store does not.
            with no_file_beyond(size):
                assert str(shell.folder / "home") in error_of(shell, "list")
        assert names(shell) == []

    def test_a_full_sandbox_stops_the_job_and_fails_no_resource(self, serve, caplog):
        api = serve(environ={"HOTPLATE_SETTLE_SECONDS": "1"})
        for speed in range(
            100, 250
        ):  # Its log grows longer than the store's will, so it is full first.
            api.sandbox.configure(speed=speed)
        template = stack(wait=probe(wait_secs=0.3), n=net(name="ours", after=["wait"]))
        path = api.create("s", template, until=None)
        with no_file_beyond(api.home.path.joinpath("sandbox.db-wal").stat().st_size):
            wait_until(lambda: has_logged(caplog, "will resume: Cannot use the sandbox"), 20)
        api.wait(path, "CREATE_COMPLETE")

    def test_a_command_is_repeated_until_it_fits_and_makes_each_object_once(self, shell, serve):
        shell.env |= {"HOTPLATE_SECRET_KEY": SECRET_KEY, "HOTPLATE_SETTLE_SECONDS": "1"}
        template = shell.write("t.json", stack(g=group(3, net(name="ours"))))
        up = ("up", "s", "-t", template, "--cloud", "sandbox", "--yes")
        shell.run_here("plan", *up[1:-1])

        for pages in (1, 10, 30, 45):
            with no_file_beyond(pages * PAGE):
                error = error_of(shell, *up)
            assert "hotplate.db: disk I/O error. Its disk may be full" in error
        assert shell.json_here("show", "s")["interrupted"]

        assert shell.json_here(*up)["stack_status"].endswith("_COMPLETE")
        networks = serve().get("neutron", "networks", query={"name": "ours"})["networks"]
        assert len(networks) == 3

    def test_a_server_refuses_writes_answers_reads_and_carries_on(self, serve, caplog):
        api = serve()
        path = api.create("s", stack(a=probe(wait_secs=0.4), b=value(ref("a"))), until=None)
        body = {"stack_name": "late", "template": hot(stack(a=value(1)))}

        with no_file_beyond(api.home.path.joinpath("hotplate.db-wal").stat().st_size):
            assert refusal(api.http.post("/stacks", json=body)) == UNUSABLE
            assert fault_of(ask(api.root, "DeleteStack", StackName="s"))[0] == 503
            wait_until(lambda: has_logged(caplog, "will resume: Cannot use the store"))
            (listed,) = got(api.http.get("/stacks"))["stacks"]
            assert listed["stack_status"] == "CREATE_IN_PROGRESS"

        api.wait(path, "CREATE_COMPLETE")
        api.create("late", body["template"])


class TestLock:
    def test_a_command_reads_meanwhile_and_writes_afterwards(self, shell, store, home, impatient):
        with store.locked(home):
            assert names(shell) == ["kept"]
            assert "lock" in error_of(shell, "down", "kept", "--yes")
        shell.run_here("down", "kept", "--yes")

    @pytest.mark.stores("postgres")
    def test_a_read_gives_up_on_a_locked_table(self, shell, postgres, home, monkeypatch):
        monkeypatch.setattr("hotplate.store.postgres.connection._READ_TIMEOUT_S", 0.1)
        with postgres.connect(shell.env["HOTPLATE_DATABASE"]) as other, other.transaction():
            other.execute("LOCK TABLE stacks")
            assert "lock timeout" in error_of(shell, "list")
        assert names(shell) == ["kept"]

    def test_a_server_says_so_and_takes_the_signal_when_it_is_sent_again(
        self, serve, store, impatient
    ):
        api = serve()
        path = api.create("s", stack(handle=handle(), wait=condition()), until=None)
        api.wait(f"{path}/resources/wait", "CREATE_IN_PROGRESS")
        with store.locked(api.home.path):
            assert refusal(api.http.delete(path)) == UNUSABLE
            assert got(api.http.get(path))["stack"]["stack_status"] == "CREATE_IN_PROGRESS"
        got(api.http.post(f"{path}/resources/handle/signal", json={}))
        api.wait(path, "CREATE_COMPLETE")


def another_programs(_):
    with contextlib.closing(sqlite3.connect(":memory:")) as other:
        other.execute("CREATE TABLE recipes (name)")
        return other.serialize()


@on_sqlite
class TestDamagedFile:
    @pytest.mark.parametrize(
        ("damage", "words"),
        [
            (lambda whole: b"", "the file is empty"),
            (lambda whole: b"a shopping list\n" * 500, "file is not a database"),
            (another_programs, "it is not Hotplate's"),
            (lambda whole: whole[: len(whole) // 2], "malformed"),
            (lambda whole: whole[: 9 * PAGE].ljust(len(whole), b"\xa5"), "malformed"),
        ],
        ids=["empty", "text", "foreign", "truncated", "overwritten"],
    )
    def test_it_is_refused_and_left_as_it_is(self, shell, home, damage, words):
        file = home / "hotplate.db"
        whole = file.read_bytes()
        file.write_bytes(damage(whole))
        for command in (["list"], ["up", "kept", "-t", "t.json", "--yes"]):
            error = error_of(shell, *command)
            assert error.startswith(f"Cannot use the store {file}: ")
            assert words in error and error.endswith("Restore it from a backup.")
        assert file.read_bytes() == damage(whole)
        file.write_bytes(whole)
        assert names(shell) == ["kept"]

    def test_damage_that_sqlite_does_not_notice_is_not_called_a_bug(self, shell, store, home):
        stack_id, file = shell.json_here("show", "kept")["id"], home / "hotplate.db"
        index = "SELECT rootpage FROM sqlite_master WHERE name = 'sqlite_autoindex_stacks_1'"
        [(page,)], content = store.sql(home, index), bytearray(file.read_bytes())
        content[content.index(stack_id.encode(), (page - 1) * PAGE)] ^= 1
        file.write_bytes(content)
        assert "it fails its integrity check. Restore" in error_of(shell, "show", "kept")

    def test_the_log_of_a_missing_store_is_not_played_into_a_new_one(self, shell):
        shell.run_here("list")
        (shell.folder / "home" / "hotplate.db").replace(shell.folder / "home" / "hotplate.db-wal")
        assert "is missing, but hotplate.db-wal is still there" in error_of(shell, "list")

    def test_a_damaged_sandbox_is_named(self, shell, home):
        (home / "sandbox.db").write_text("a shopping list\n" * 500)
        template = shell.write("n.json", stack(n=net()))
        error = error_of(shell, "up", "s", "-t", template, "--cloud", "sandbox", "--yes")
        assert error == f"Cannot use the sandbox {home / 'sandbox.db'}: file is not a database."

    def test_a_lock_that_cannot_be_made_is_named(self, shell, home):
        (lock,) = set((home / "locks").iterdir()) - {home / "locks" / "open.lock"}
        lock.unlink()
        lock.mkdir()  # Root may write anywhere else.
        assert f"Cannot use the lock file {lock}" in error_of(shell, "down", "kept", "--yes")
        lock.rmdir()
        shell.run_here("resume", "kept")
        assert names(shell) == []

    def test_a_spoilt_key_file_is_named(self, shell):
        shell.run_here("list")
        key = shell.folder / "home" / "secret.key"
        right = key.read_bytes()
        for spoilt in (b"", b"\xff\xfe\0" * 20):
            key.write_bytes(spoilt)
            assert error_of(shell, "list", code=2).startswith(f"The key in {key} is not the one")
        key.write_bytes(right)
        assert names(shell) == []


def test_a_store_that_has_lost_its_key_row_gets_no_new_one(shell, store, home):
    store.sql(home, "DELETE FROM data_keys")
    assert "has lost the row with its key" in error_of(shell, "list")
    assert store.sql(home, "SELECT count(*) FROM data_keys") == [(0,)]


def spoil(store, home, stack_id, table, *columns):
    owner = "id" if table == "roots" else "root_id"
    cut = ", ".join(f"{column} = substr({column}, 2)" for column in columns)
    store.sql(home, f"UPDATE {table} SET {cut} WHERE {owner} = '{stack_id}'")


def test_a_stack_with_damaged_records_takes_no_other_down(serve, store):
    api = serve()
    bad, good = (api.create(name, stack(g=group(1, net()))) for name in ("bad", "good"))
    for name in ("roots", "stacks", "operations", "instances", "events"):
        columns = [c.name for c in tables.metadata.tables[name].c if c.name.startswith("sealed")]
        spoil(store, api.home.path, bad.rpartition("/")[2], name, *columns)

    lists = [got(api.http.get(url)) for url in ("/stacks", "/stacks/detail")]
    lists += [got(api.root.get("/hotplate/v1/stacks")), Console(api).get("stacks")]
    for listed in lists:
        reasons = {one["stack_name"]: one["stack_status_reason"] for one in listed["stacks"]}
        assert "is damaged" in reasons["bad"] and "damaged" not in reasons["good"]
    assert len(got(api.http.get("/stacks?show_nested=true"))["stacks"]) == 4
    assert len(result_of(ask(api.root, "ListStacks"))["StackSummaries"]) == 2
    assert len(result_of(ask(api.root, "DescribeStacks"))["Stacks"]) == 2

    assert refusal(api.http.get(bad)) == refusal(api.http.delete(bad)) == UNUSABLE
    delete(api, good)


@on_sqlite
def test_a_damaged_reason_or_event_stops_nothing(shell, store, home):
    stack_id = shell.json_here("show", "kept")["id"]
    for table in ("stacks", "operations"):
        spoil(store, home, stack_id, table, "sealed_reason")
    store.sql(home, "UPDATE events SET sealed = 'text'")

    assert "is damaged" in shell.json_here("show", "kept")["stack_status_reason"]
    assert "is damaged" in shell.run_here("events", "kept").stdout
    shell.run_here("down", "kept", "--yes")
