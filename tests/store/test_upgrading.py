"""Upgrading a store that holds data, by a migration such as a later version will bring."""

import shutil

import pytest

from hotplate.store import migrations
from tests.support.guests import handle
from tests.support.heat_api import got
from tests.support.templates import stack

MIGRATION = """
import sqlalchemy as sa
from alembic import context, op

revision, down_revision = "9000", "{latest}"

def upgrade():
    with op.batch_alter_table("instances") as table:  # SQLite remakes the table for this.
        table.alter_column("type", nullable=True)
    sealer = context.config.attributes["sealer"]
    statement = sa.text("UPDATE stacks SET sealed_reason = :sealed")
    op.get_bind().execute(statement, dict(sealed=sealer.seal("Upgraded")))
    {more}
"""


@pytest.fixture
def api(serve, shell):
    api = serve()
    got(api.http.post(f"{api.create('s', stack(h=handle()))}/resources/h/signal", json={}))
    shell.env |= api.environ
    return api


@pytest.fixture
def release(tmp_path, monkeypatch):
    def with_a_migration(more=""):
        scripts = shutil.copytree(migrations._SCRIPTS, tmp_path / "migrations")
        script = MIGRATION.format(latest=migrations.REVISIONS[-1], more=more)
        (scripts / "versions" / "9000_later.py").write_text(script)
        monkeypatch.setattr(migrations, "_SCRIPTS", scripts)
        monkeypatch.setattr(migrations, "REVISIONS", (*migrations.REVISIONS, "9000"))

    return with_a_migration


def test_it_waits_for_older_processes_keeps_every_row_and_locks_them_out(
    api, shell, store, release, monkeypatch
):
    release()
    assert "Stop it first" in shell.json_here("db", "upgrade", code=2)["error"]
    api.stop()

    assert shell.json_here("db", "upgrade") == {"changed": True}
    assert shell.json_here("show", "s")["stack_status_reason"] == "Upgraded"
    assert store.sql(api.home.path, "SELECT count(*) FROM signals") == [(1,)]

    monkeypatch.undo()
    for command in (["list"], ["db", "upgrade"], ["down", "s", "--yes"]):
        error = shell.json_here(*command, code=2)["error"]
        assert "has format 9000, from a newer Hotplate. Upgrade Hotplate." in error


@pytest.mark.stores("sqlite")
def test_a_process_that_has_upgraded_the_file_shares_it(api, shell, release):
    api.stop()
    release()
    api.start()
    assert shell.json_here("show", "s")["stack_status_reason"] == "Upgraded"


@pytest.mark.stores("sqlite")
def test_a_migration_that_would_orphan_a_row_changes_nothing(api, shell, release, monkeypatch):
    api.stop()
    release("op.execute('DELETE FROM instances')")
    assert "a row of signals refers to one that is missing" in shell.run_here("list", code=1).stderr
    monkeypatch.undo()
    assert len(shell.json_here("show", "s")["resources"]) == 1
