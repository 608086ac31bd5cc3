"""Secrets follow the value: all that Hotplate shows, logs and stores is searched for them."""

import base64
import contextlib
import json
import logging
import time
from pathlib import Path
from unittest import mock
from urllib.parse import quote_plus

import pytest

from hotplate.api import logs
from tests.canary.pages import AS_WRITTEN, REVEALING
from tests.canary.search import Search, canary
from tests.canary.story import TOKEN, Story, tap_the_cloud


@contextlib.contextmanager
def servers_log(capsys, search):
    """At the level that the manual calls safe."""
    root, own = logging.getLogger(), logging.getLogger("hotplate")
    with mock.patch.multiple(root, handlers=[], level=root.level):
        logs.configure("info")
        try:
            yield
        finally:
            own.setLevel(logging.NOTSET)
            logging.captureWarnings(False)
    log = capsys.readouterr().err
    assert "/stacks/web/" in log
    search.read("the server's log", log)


def stores_files(store, home, search):
    """Return a function that reads them. PostgreSQL is made to log each write, with its values."""
    began, folder, pattern = time.time(), home, "hotplate.db*"
    if store.postgres:
        name = store.environ(home)["HOTPLATE_DATABASE"].rpartition("/")[2]
        store.sql(home, f"ALTER DATABASE {name} SET log_statement = 'mod'")
        folder, pattern = Path(store.sql(home, "SHOW data_directory")[0][0]).parent, "*"

    def read():
        if store.postgres:
            store.sql(home, "CHECKPOINT")
        files = (one for one in folder.rglob(pattern) if one.is_file())
        stored = [one.read_bytes().rstrip(b"\0") for one in files if one.stat().st_mtime >= began]
        # Types are not encrypted, so they show in SQLite's WAL, or in a table, the WAL and the log.
        assert sum(b"OS::Neutron::Net" in one for one in stored) >= (3 if store.postgres else 1)
        search.read("the store's files", b"".join(stored))

    return read


@pytest.mark.stores("sqlite", "postgres")
def test_secrets_show_only_where_they_are_meant_to(serve, shell, store, monkeypatch, capsys):
    search = Search()
    reads_pages = not store.postgres  # They are the same on both stores.
    read_store = stores_files(store, shell.folder / "home", search)
    tap_the_cloud(search, monkeypatch)
    with servers_log(capsys, search):
        story = Story(serve(auth="keystone"), shell, search, monkeypatch)
        story.write("old", 730_194_628_551)
        story.create()
        story.write("new", 918_273_640_377)
        if reads_pages:
            story.plan_update()
            story.make_mistakes("mistakes.yaml")
            story.make_mistakes("unparsable.yaml")
            story.change("up", "web", "--plan=plan")
            story.drift()
        failure = story.change("up", "web", *story.options(), "-p", "breaks=true", code=1)
        assert "Nova: Bad ?q=****** with {" in failure and "'user_data': '******…" in failure
        if reads_pages:
            story.pages.read_all(story.id, deep=True)
            story.change("rollback", "web", "--to=1")
            story.change("down", "web")
            story.pages.read_all(story.id, deep=False)
        story.delegate_by_token()
        read_store()

    seen = search.sightings()
    revealed = {place: set(seen.pop(f"revealed by {place}", ())) for place in REVEALING}
    for place, kinds in AS_WRITTEN.items():
        written = {f"{age} {kind}" for age in ("old", "new") for kind in kinds}
        revealed[place] = {name for name in written if seen[place].pop(name, None)}
    leaks = [f"{place}: {name}: {text}" for place in seen for name, text in seen[place].items()]
    assert not leaks, "\n".join(leaks)

    if reads_pages:  # The search has been everywhere, and can see each canary.
        assert story.pages.answered == {*story.pages.routes, *story.pages.actions}
        assert [place for place, names in revealed.items() if not names] == []
        assert search.planted.difference(*revealed.values()) == {TOKEN}


@pytest.mark.parametrize(
    "encode",
    [
        json.dumps,
        quote_plus,
        lambda text: text.encode().hex(),
        *(lambda text, n=n: base64.b64encode(f"{'x' * n}{text}".encode()) for n in range(3)),
    ],
)
def test_the_search_sees_through_encodings(encode):
    search = Search()
    search.read("here", encode(search.plant("it", canary("it"))))
    assert list(search.sightings()["here"]) == ["it"]
