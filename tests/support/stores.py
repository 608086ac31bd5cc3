"""One store for each home that a test uses: its own SQLite file, or a PostgreSQL database."""

import contextlib
import sqlite3

from tests.support.shortcuts import SECRET_KEY


class Stores:
    def __init__(self, postgres):
        self.postgres, self._urls = postgres or None, {}

    def environ(self, home, *, empty=False):
        if not self.postgres:
            return {}
        if home not in self._urls:
            self._urls[home] = self.postgres.new_database(empty=empty)
        return {"HOTPLATE_DATABASE": self._urls[home], "HOTPLATE_SECRET_KEY": SECRET_KEY}

    def serving(self, home, *, environ=None, **options):
        from tests.support.server import Served

        environ = {**self.environ(home), **(environ or {})}
        return contextlib.closing(Served(home, environ=environ, **options))

    def sql(self, home, statement):
        """Run it behind Hotplate's back, and return the rows."""
        if self.postgres:
            return self.postgres.sql(statement, self._urls[home])
        with contextlib.closing(sqlite3.connect(home / "hotplate.db", isolation_level=None)) as db:
            return db.execute(statement).fetchall()

    def cut_connections(self, home):
        ours = "datname = current_database() AND pid <> pg_backend_pid()"
        self.sql(home, f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE {ours}")

    @contextlib.contextmanager
    def locked(self, home):
        """Meanwhile no stack can be written to."""
        if self.postgres:
            with self.postgres.connect(self._urls[home]) as other, other.transaction():
                other.execute("LOCK roots IN EXCLUSIVE MODE")
                yield
            return
        file = home / "hotplate.db"
        with contextlib.closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    def close(self):
        for url in self._urls.values():
            self.postgres.drop(url)
