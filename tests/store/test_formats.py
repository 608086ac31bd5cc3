"""What any release has stored is opened, resumed and deleted by this one. See `formats`."""

import asyncio
import contextlib
import sqlite3
import time
from urllib.parse import urlsplit

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hotplate.service.home import Home
from hotplate.service.stores import open_store
from hotplate.store import migrations, tables
from tests.store.formats import fixtures, scenario, shapes
from tests.support.heat_api import delete, got, outputs, patch, resources
from tests.support.server import wait_until
from tests.support.shortcuts import SECRET_KEY

NEEDS_A_MIGRATION = "The format has changed. Add a migration, and then run: make store-fixture"

each_format = pytest.mark.parametrize("name", fixtures.formats())


@each_format
def test_its_stacks_read_the_same_carry_on_and_leave_nothing_behind(name, shell, serve, store):
    known = fixtures.unpack(name, shell.folder / "home")
    shell.env["HOTPLATE_SECRET_KEY"] = known["secret_key"]
    if store.postgres:
        assert shell.json_here("db", "copy") == {"stacks": len(known["shown"])}
    assert fixtures.shown(shell) == known["shown"]
    paths = {stack: f"/stacks/{stack}/{one['id']}" for stack, one in known["shown"].items()}
    cloud = scenario.ProjectOnDisk(shell.folder, time.time())
    before = cloud.inventory()

    api = serve(environ={"HOTPLATE_SECRET_KEY": known["secret_key"]})
    api.wait(paths["adopted"], "ADOPT_COMPLETE")
    half_done = paths["half_done"]
    assert "sent before the kill" in outputs(api.wait(half_done, "CHECK_COMPLETE"))["heard"]
    scaled = f"{half_done}/resources?nested_depth=1&type=OS::Heat::Value&status=COMPLETE"
    wait_until(lambda: len(got(api.http.get(scaled))["resources"]) == 2)
    never_made = ("volumes", resources(api, half_done)["disk"]["physical_resource_id"])
    assert cloud.inventory() == before | {never_made}

    # Its own template changes nothing, and its guests are still known.
    finished, seen = paths["finished"], known["shown"]["finished"]
    assert outputs(patch(api, finished))["kid"] == scenario.PASSWORD
    assert physical_ids(fixtures.shown(shell)["finished"]) == physical_ids(seen)
    assert cloud.inventory() == before | {never_made}
    as_guest, url = {"X-Auth-Token": known["guest_token"]}, urlsplit(known["guest_url"])
    got(api.http.post(f"{finished}/resources/handle/signal", headers=as_guest, json={}))
    report = {"Status": "SUCCESS", "Reason": "", "UniqueId": "1", "Data": ""}
    assert api.root.put(f"{url.path}?{url.query}", json=report).status_code == 200

    got(api.root.post("/hotplate/v1/stacks/failed/rollback", json={"approved": "all"}), 202)
    api.wait(paths["failed"], "ROLLBACK_COMPLETE")
    assert api.get("neutron", "networks", query={"name": "before"})["networks"]

    shell.run_here("unprotect", "finished", "disk")
    for path in paths.values():
        delete(api, path)
    assert cloud.inventory() == set(map(tuple, known["empty_cloud"]))
    cloud.sandbox.close()


def physical_ids(stack):
    return {path: resource[2] for path, resource in stack["resources"].items()}


def differences(connection):
    def is_ours(name, kind, parents):
        return kind != "table" or not name.startswith("procrastinate_")

    context = MigrationContext.configure(connection, opts={"include_name": is_ours})
    return compare_metadata(context, tables.metadata)


def test_a_new_store_has_exactly_the_declared_tables(tmp_path, store):
    async def compare():
        async with open_store(home) as opened:
            return await opened.database.read(lambda tx: differences(tx.connection))

    home = Home(tmp_path, SECRET_KEY, store.environ(tmp_path).get("HOTPLATE_DATABASE"))
    assert asyncio.run(compare()) == [], NEEDS_A_MIGRATION


@each_format
def test_once_upgraded_it_has_exactly_the_declared_tables(name, tmp_path):
    home = Home(tmp_path / "home", fixtures.unpack(name, tmp_path / "home")["secret_key"])
    with home.opening(), contextlib.closing(home.connect()) as connection:
        assert connection.read(lambda tx: differences(tx.connection)) == [], NEEDS_A_MIGRATION

    # Alembic does not compare this, and drops it when it remakes a table unless told otherwise.
    with contextlib.closing(sqlite3.connect(home.store)) as file:
        counting = file.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
        assert {table for (table,) in counting} == {
            one.name for one in tables.metadata.sorted_tables if "number" in one.primary_key.c
        }
    assert fixtures.local_paths(home) == []


def test_every_migration_is_listed_and_has_its_fixture():
    scripts = sorted(migrations._SCRIPTS.glob("versions/*.py"))
    assert tuple(script.name.partition("_")[0] for script in scripts) == migrations.REVISIONS
    assert tuple(fixtures.formats()) == migrations.REVISIONS, "Run: make store-fixture"


def test_documents_are_written_in_the_shapes_of_the_newest_format(tmp_path):
    written = shapes.of(Home(tmp_path / "home", scenario.play(tmp_path)["secret_key"]))
    promised = set(
        (fixtures.FOLDER / fixtures.formats()[-1] / "shapes.txt").read_text().split("\n")[:-1]
    )

    added = {line for line in written - promised if not shapes.is_of_a_type(line)}
    assert (added, promised - written) == (set(), set()), NEEDS_A_MIGRATION
    for table in tables.metadata.sorted_tables:
        for column in (str(one) for one in table.columns if one.name.startswith("sealed")):
            is_filled = any(line.startswith((f"{column}.", f"{column}:")) for line in written)
            assert is_filled, f"The scenario must fill {column}."
