"""`hotplate db`: copying a store, purging it and changing its key."""

import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from subprocess import run
from types import SimpleNamespace

import pytest

from hotplate.engine.run import Limits
from hotplate.store import tables
from hotplate.store.errors import StoreError
from hotplate.store.postgres import copying
from tests.support.groups import group
from tests.support.guests import condition, handle
from tests.support.heat_api import delete, events, got, hot, outputs, refusal, update
from tests.support.postgres import programs
from tests.support.shortcuts import SECRET_KEY
from tests.support.templates import attr, files, nested, net, param, probe, stack, value

NEW_KEY = "another key that is long enough"
MONTH_S = 31 * 24 * 3600
FILES = files(kid=stack(parameters={"p": {"type": "string"}}, v=value(param("p"))))


@pytest.fixture
def shell(shell):
    shell.env["HOTPLATE_SECRET_KEY"] = SECRET_KEY
    return shell


def family(count):
    return stack(n=net(), g=group(count, nested("kid.yaml", p="m%index%")))


def row_counts(store, home):
    counted = {
        name: store.sql(home, f"SELECT count(*) FROM {name}") for name in tables.metadata.tables
    }
    return {name: count for name, [(count,)] in counted.items() if count}


def purge_in_a_month(shell, monkeypatch):
    later = time.time() + MONTH_S
    with monkeypatch.context() as patch:
        patch.setattr("hotplate.service.maintenance.time", SimpleNamespace(time=lambda: later))
        return shell.json_here("db", "purge")


@pytest.mark.stores("sqlite")
class TestCopy:
    @pytest.fixture
    def database(self, postgres):
        url = postgres.new_database(empty=True)
        yield {"HOTPLATE_DATABASE": url, "HOTPLATE_SECRET_KEY": NEW_KEY}
        postgres.drop(url)

    def test_all_reads_the_same_afterwards_and_what_was_under_way_goes_on(
        self, database, serve, shell
    ):
        api = serve()
        tree = api.create("tree", family(2), files=FILES, tags="red")
        got(api.http.post(f"{tree}/snapshots", json={}))
        api.wait(tree, "SNAPSHOT_COMPLETE")
        delete(api, api.create("gone", stack(a=probe())))
        got(api.http.post("/software_configs", json={"name": "c", "config": "true"}))
        template = stack({"data": attr("wait", "data")}, handle=handle(), wait=condition())
        waiting = api.create("waiting", template, until=None)
        api.wait(f"{waiting}/resources/wait", "CREATE_IN_PROGRESS")
        guest = got(api.http.get(f"{waiting}/resources/handle"))["resource"]["attributes"]
        urls = [tree, f"{tree}/snapshots", f"{tree}/template", f"{tree}/files", "/software_configs"]
        urls += [f"{tree}/{part}?nested_depth=5" for part in ("resources", "events")]
        urls += ["/stacks?show_deleted=true&show_nested=true", "/stacks?tags=red"]
        before = [got(api.http.get(url)) for url in urls]
        api.stop()

        shell.env["HOTPLATE_DATABASE"] = database["HOTPLATE_DATABASE"]
        assert shell.json_here("db", "copy") == {"stacks": 2}
        api.environ["HOTPLATE_DATABASE"] = database["HOTPLATE_DATABASE"]
        api.start()
        assert [got(api.http.get(url)) for url in urls] == before

        as_guest = {"X-Auth-Token": guest["token"]}
        got(api.root.post(guest["endpoint"], headers=as_guest, json={"data": "still valid"}))
        assert "still valid" in outputs(api.wait(waiting, "CREATE_COMPLETE"))["data"]
        last = events(api, tree)[-1]["id"]
        update(api, tree, family(3), files=FILES)
        assert (
            events(api, tree, f"sort_dir=asc&marker={last}")[0]["resource_status"]
            == "UPDATE_IN_PROGRESS"
        )
        delete(api, tree)

    def test_a_home_with_a_generated_key_is_copied_once_and_then_only_read(
        self, shell, database, postgres
    ):
        del shell.env["HOTPLATE_SECRET_KEY"]
        shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(1))), "--yes")
        local, shell.env = shell.env, shell.env | database
        shell.run_here("db", "copy")
        assert shell.json_here("show", "s")["stack_status"] == "CREATE_COMPLETE"
        assert "was copied to" in shell.json_here("db", "copy", code=None)["error"]

        shell.env = local
        assert shell.json_here("show", "s")["stack_status"] == "CREATE_COMPLETE"
        assert "only for reading" in shell.json_here("down", "s", "--yes", code=None)["error"]
        (shell.folder / "home" / "copied").unlink()
        shell.run_here("down", "s", "--yes")

    @pytest.mark.parametrize("has_committed", [False, True])
    def test_one_that_is_interrupted_at_its_commit_is_finished_by_the_next(
        self, shell, database, monkeypatch, has_committed
    ):
        def copy_and_fail(source, target, before_commit, copy=copying.copy):
            copy(source, target, before_commit) if has_committed else before_commit()
            raise StoreError("The connection was lost.")

        shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(1))), "--yes")
        local, remote = shell.env, shell.env | {"HOTPLATE_DATABASE": database["HOTPLATE_DATABASE"]}
        with monkeypatch.context() as patch:
            patch.setattr(copying, "copy", copy_and_fail)
            shell.env = remote
            shell.run_here("db", "copy", code=1)
        shell.env = local
        assert "was interrupted" in shell.json_here("down", "s", "--yes", code=None)["error"]
        shell.env = remote
        assert shell.json_here("db", "copy") == {"stacks": 1}
        shell.run_here("down", "s", "--yes")

    def test_the_generated_token_goes_along(self, database, serve, shell, tmp_path):
        old = serve(auth="token")
        old.stop()
        shell.env["HOTPLATE_DATABASE"] = database["HOTPLATE_DATABASE"]
        shell.run_here("db", "copy")
        new = serve(
            tmp_path / "new", auth="token", environ=database | {"HOTPLATE_SECRET_KEY": SECRET_KEY}
        )
        client = new.client("demo", old.home.token_file.read_text().strip())
        assert client.get("/stacks").status_code == 200

    def test_a_refused_copy_leaves_both_sides_at_work(self, shell, database):
        local, template = shell.env, shell.write("t.json", stack(a=value(1)))
        assert "Set HOTPLATE_DATABASE" in shell.json_here("db", "copy", code=2)["error"]
        shell.env = remote = local | {"HOTPLATE_DATABASE": database["HOTPLATE_DATABASE"]}
        assert "There is no store in" in shell.json_here("db", "copy", code=2)["error"]
        shell.run_here("up", "theirs", "-t", template, "--yes")

        shell.env = local
        server = shell.serve()
        shell.env = remote
        assert "Another process is using" in shell.json_here("db", "copy", code=None)["error"]
        server.terminate()
        shell.finish(server)
        assert "is not empty" in shell.json_here("db", "copy", code=None)["error"]

        assert [one["stack_name"] for one in shell.json_here("list")["stacks"]] == ["theirs"]
        shell.env = local
        shell.run_here("up", "ours", "-t", template, "--yes")


def test_a_backup_taken_in_mid_operation_carries_on_when_it_is_restored(serve, store, tmp_path):
    hasty = {"HOTPLATE_TAKEOVER_SECONDS": "3"}
    api, restored, file = serve(environ=hasty), tmp_path / "restored", tmp_path / "backup"
    path = api.create("s", stack(handle=handle(), wait=condition()), until=None)
    api.wait(f"{path}/resources/wait", "CREATE_IN_PROGRESS")
    if store.postgres:
        source = api.environ["HOTPLATE_DATABASE"]
        target = store.environ(restored, empty=True)["HOTPLATE_DATABASE"]
        run([programs() / "pg_dump", "--format", "custom", "--file", file, source], check=True)
        run([programs() / "pg_restore", "--no-owner", "--dbname", target, file], check=True)
    else:
        restored.mkdir()
        with (
            closing(sqlite3.connect(api.home.store)) as source,
            closing(sqlite3.connect(restored / "hotplate.db")) as target,
        ):
            source.backup(target)
    api.stop()

    api = serve(restored, environ=hasty)
    got(api.http.post(f"{path}/resources/handle/signal", json={}))
    api.wait(path, "CREATE_COMPLETE")


class TestPurge:
    def test_nothing_is_left_of_a_stack_that_was_deleted_long_ago(
        self, serve, shell, store, monkeypatch
    ):
        api = serve()
        empty = row_counts(store, api.home.path)
        path = api.create("tree", family(2), files=FILES, tags="red")
        got(api.http.post(f"{path}/snapshots", json={}))
        api.wait(path, "SNAPSHOT_COMPLETE")
        update(api, path, family(1), files=FILES)
        delete(api, path)
        assert set(shell.json_here("db", "purge").values()) == {0}
        assert api.http.get(path).status_code == 200

        assert purge_in_a_month(shell, monkeypatch)["stacks"] == 1
        assert row_counts(store, api.home.path) == empty
        assert refusal(api.http.get(path))[0] == 404
        api.create("tree", family(2), files=FILES)

    def test_a_live_stack_loses_only_old_events_and_shed_members(self, serve, shell):
        api = serve()
        path = api.create("tree", family(3), files=FILES)
        update(api, path, family(1), files=FILES)
        update(api, path, {**family(1), "description": "the latest"}, files=FILES)
        urls = [path, f"{path}/resources?nested_depth=5", f"{path}/template", f"{path}/files"]
        before = [got(api.http.get(url)) for url in urls]
        history = shell.json_here("history", "tree")

        purged = shell.json_here("db", "purge", "--older-than", 0)
        assert (purged["stacks"], purged["nested_stacks"]) == (0, 2)
        assert [got(api.http.get(url)) for url in urls] == before
        assert shell.json_here("history", "tree") == history
        told = [one["resource_status"] for one in events(api, path)]
        assert told == ["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"]
        update(api, path, family(3), files=FILES)
        delete(api, path)

    def test_an_operation_in_progress_keeps_its_events_and_ends(self, serve, shell):
        api = serve()
        path = api.create("s", stack(handle=handle(), wait=condition()), until=None)
        api.wait(f"{path}/resources/wait", "CREATE_IN_PROGRESS")
        before = events(api, path)
        assert set(shell.json_here("db", "purge", "--older-than", 0).values()) == {0}
        assert events(api, path)[: len(before)] == before
        got(api.http.post(f"{path}/resources/handle/signal", json={}))
        api.wait(path, "CREATE_COMPLETE")

    def test_the_only_record_of_a_leftover_is_kept(self, serve, shell, monkeypatch):
        monkeypatch.setattr("hotplate.service.local.Limits", partial(Limits, conflict_s=0))
        api = serve()
        path = api.create("s", hot(stack(n=net())))
        network = got(api.http.get(f"{path}/resources/n"))["resource"]["physical_resource_id"]
        port = {"network_id": network, "device_owner": "compute:nova", "device_id": "other"}
        api.call("neutron", "POST", "ports", body={"port": port})
        shell.run_here("down", "s", "--yes", "--force")
        leftovers = shell.json_here("leftovers")
        assert network in str(leftovers)
        assert purge_in_a_month(shell, monkeypatch)["stacks"] == 0
        assert shell.json_here("leftovers") == leftovers

    def test_a_negative_age_is_refused(self, shell):
        refused = shell.json_here("db", "purge", "--older-than=-1", code=2)
        assert "must be 0 or more days" in refused["error"]


class TestRotation:
    def test_running_servers_go_on_and_only_the_new_key_starts_another(self, serve, shell):
        api = serve()
        api.create("before", stack(a=value(1)))
        shell.env["HOTPLATE_NEW_SECRET_KEY"] = NEW_KEY
        assert shell.json_here("db", "rotate-key") == {"key_file": None}
        api.create("after", stack(a=value(1)))

        assert "or last rotated to" in shell.run("serve", "--port", 0, code=2).stderr
        shell.env["HOTPLATE_SECRET_KEY"] = NEW_KEY
        for name in ("before", "after"):
            assert shell.json_here("show", name)["stack_status"] == "CREATE_COMPLETE"

    @pytest.mark.stores("sqlite")
    def test_a_generated_key_is_replaced_in_its_file(self, shell):
        del shell.env["HOTPLATE_SECRET_KEY"]
        shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(1))), "--yes")
        shell.env["HOTPLATE_NEW_SECRET_KEY"] = NEW_KEY
        file = shell.folder / "home" / "secret.key"
        assert shell.json_here("db", "rotate-key") == {"key_file": str(file)}
        assert (file.read_text().strip(), file.stat().st_mode & 0o777) == (NEW_KEY, 0o600)
        assert shell.json_here("show", "s")["stack_status"] == "CREATE_COMPLETE"

    @pytest.mark.stores("sqlite")
    @pytest.mark.parametrize("unwritable", ["secret.next", "secret.key"])
    def test_the_store_opens_whichever_file_could_not_be_written(
        self, shell, monkeypatch, unwritable
    ):
        def replace(path, target, replace=Path.replace):
            if target.name == unwritable:
                raise OSError("No space left on device")
            return replace(path, target)

        del shell.env["HOTPLATE_SECRET_KEY"]
        shell.run_here("up", "s", "-t", shell.write("t.json", stack(a=value(1))), "--yes")
        shell.env["HOTPLATE_NEW_SECRET_KEY"] = NEW_KEY
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace)
            assert "No space left" in shell.json_here("db", "rotate-key", code=2)["error"]
        assert shell.json_here("show", "s")["stack_status"] == "CREATE_COMPLETE"

    def test_a_bad_new_key_changes_nothing(self, shell):
        shell.run_here("list")
        for key, cause in [("", "Set HOTPLATE_NEW"), ("short", "16"), (f"{NEW_KEY} ", "no space")]:
            shell.env["HOTPLATE_NEW_SECRET_KEY"] = key
            assert cause in shell.json_here("db", "rotate-key", code=2)["error"]
        shell.run_here("list")
