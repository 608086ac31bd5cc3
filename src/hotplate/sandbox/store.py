"""JSON documents in SQLite, found through labels so that no look-up has to read them all."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Doc = dict[str, Any]
"""One object. It has an `id`; keys that start with an underscore are never shown to clients."""

Where = tuple[str, Sequence[str]]
"""An indexed field, and values of which it must have at least one."""

_FORMAT = 1
_BUSY_S = 60
_BATCH = 200
_MOST_LABELS = 20_000  # Below SQLite's limit on parameters.
_SCHEMA = (
    "CREATE TABLE objects (seq INTEGER PRIMARY KEY AUTOINCREMENT,"
    " kind TEXT NOT NULL, id TEXT NOT NULL, doc TEXT NOT NULL, UNIQUE (kind, id))",
    "CREATE INDEX objects_in_order ON objects (kind, seq)",
    "CREATE TABLE labels (label TEXT, seq INTEGER, PRIMARY KEY (label, seq)) WITHOUT ROWID",
    "CREATE INDEX labels_of_object ON labels (seq)",
    "CREATE TABLE timers (seq INTEGER PRIMARY KEY,"
    " due REAL NOT NULL, step TEXT NOT NULL, args TEXT NOT NULL)",
    "CREATE INDEX timers_in_order ON timers (due, seq)",
    f"PRAGMA user_version = {_FORMAT}",
)


@dataclass(frozen=True, slots=True)
class Table:
    kind: str
    indexed: tuple[str, ...] = ()
    """Fields to search by, most selective first. Lists count by item, and maps by `key=value`."""
    everywhere: bool = False
    """Whether all regions share it. Otherwise each has its own."""

    def label(self, field: str, value: str) -> str:
        return f"{self.kind}/{field}/{value}"

    def labels(self, doc: Doc) -> set[str]:
        found = {self.label("id", doc["id"])}
        for field in self.indexed:
            value = doc.get(field)
            if isinstance(value, dict):
                value = [f"{key}={item}" for key, item in value.items()]
            values = value if isinstance(value, list) else [value]
            found.update(self.label(field, item) for item in values if item is not None)
        return found


def public(doc: Doc) -> Doc:
    return {key: value for key, value in doc.items() if not key.startswith("_")}


class Store:
    def __init__(self, path: Path | None, unusable: Callable[[str], Exception]) -> None:
        self._region, self._path, self._unusable = "", path, unusable
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._clear_errors():
            self._db = sqlite3.connect(
                path or ":memory:", timeout=_BUSY_S, isolation_level=None, check_same_thread=False
            )
        try:
            with self._clear_errors():
                self._use_write_ahead_log()
            with self.transaction():
                self._lay_out()
        except BaseException:
            self._db.close()
            raise

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait its turn for this switch, so two first users can collide on it.
        give_up = time.monotonic() + _BUSY_S
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > give_up:
                    raise
        self._db.execute("PRAGMA synchronous = NORMAL")

    def _lay_out(self) -> None:
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found > _FORMAT:
            raise self._unusable(f"The sandbox {self._path} was written by a newer Hotplate.")
        if not found:
            for statement in _SCHEMA:
                self._db.execute(statement)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._clear_errors():
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._db.execute("COMMIT")
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise  # A fault of the statement, not of the file.
            raise self._unusable(f"Cannot use the sandbox {self._path}: {error}.") from error

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Within a transaction, undo the block's writes if it raises."""
        self._db.execute("SAVEPOINT part")
        try:
            yield
        except Exception:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK TO part")
                self._db.execute("RELEASE part")
            raise
        self._db.execute("RELEASE part")

    @contextmanager
    def within(self, region: str) -> Iterator[None]:
        """Work on the objects and timers of a region. The first region's name is empty here."""
        before, self._region = self._region, region
        try:
            yield
        finally:
            self._region = before

    def _local(self, table: Table) -> Table:
        if table.everywhere or not self._region:
            return table
        return replace(table, kind=f"{self._region}:{table.kind}")

    def get(self, table: Table, id_: str | None) -> Doc | None:
        query = "SELECT doc FROM objects WHERE kind = ? AND id = ?"
        row = self._db.execute(query, (self._local(table).kind, id_)).fetchone()
        return json.loads(row[0]) if row else None

    def require(self, table: Table, id_: str) -> Doc:
        """Return an object that is known to exist."""
        doc = self.get(table, id_)
        if doc is None:
            raise LookupError(f"the sandbox has lost {table.kind} {id_}")
        return doc

    def position(self, table: Table, id_: str) -> int | None:
        """Say where the object stands in the order of creation."""
        query = "SELECT seq FROM objects WHERE kind = ? AND id = ?"
        row = self._db.execute(query, (self._local(table).kind, id_)).fetchone()
        return int(row[0]) if row else None

    def put(self, table: Table, doc: Doc) -> Doc:
        local = self._local(table)
        seq, text, labels = self.position(table, doc["id"]), json.dumps(doc), local.labels(doc)
        old: set[str] = set()
        if seq is None:
            insert = "INSERT INTO objects (kind, id, doc) VALUES (?, ?, ?)"
            seq = self._db.execute(insert, (local.kind, doc["id"], text)).lastrowid
        else:
            self._db.execute("UPDATE objects SET doc = ? WHERE seq = ?", (text, seq))
            old = {x for (x,) in self._db.execute("SELECT label FROM labels WHERE seq = ?", (seq,))}
        remove = "DELETE FROM labels WHERE label = ? AND seq = ?"
        self._db.executemany(remove, [(label, seq) for label in old - labels])
        self._db.executemany("INSERT INTO labels VALUES (?, ?)", [(x, seq) for x in labels - old])
        return doc

    def delete(self, table: Table, id_: str) -> None:
        seq = self.position(table, id_)
        self._db.execute("DELETE FROM labels WHERE seq = ?", (seq,))
        self._db.execute("DELETE FROM objects WHERE seq = ?", (seq,))

    def has(self, table: Table, field: str, value: str) -> bool:
        query = "SELECT 1 FROM labels WHERE label = ? LIMIT 1"
        label = self._local(table).label(field, value)
        return self._db.execute(query, (label,)).fetchone() is not None

    def find(self, table: Table, field: str, *values: str) -> list[Doc]:
        return list(self.scan(table, (field, values)))

    def first(self, table: Table, field: str, value: str) -> Doc | None:
        return next(self.scan(table, (field, [value])), None)

    def scan(
        self,
        table: Table,
        where: Where | None = None,
        *,
        after: int | None = None,
        newest_first: bool = False,
    ) -> Iterator[Doc]:
        """Yield objects in the order of creation, reading only as many as are asked for."""
        table = self._local(table)
        beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
        source, keys = "objects WHERE kind = ?", [table.kind]
        if where:
            field, values = where
            if field != "id" and field not in table.indexed:
                raise LookupError(f"{table.kind} has no index on {field}")
            keys = [table.label(field, value) for value in values[:_MOST_LABELS]]
            source = f"labels WHERE label IN ({', '.join('?' * len(keys))})"
        query = (
            f"SELECT seq, doc FROM objects WHERE seq IN (SELECT DISTINCT seq FROM {source}"
            f" AND seq {beyond} ? ORDER BY seq {order} LIMIT {_BATCH}) ORDER BY seq {order}"
        )
        if after is None:
            after = 2**62 if newest_first else 0
        while True:
            rows = self._db.execute(query, (*keys, after)).fetchall()
            for _, text in rows:
                yield json.loads(text)
            if len(rows) < _BATCH:
                return
            after = rows[-1][0]

    def everything(self) -> Iterator[tuple[str, Doc]]:
        """Yield the objects of all regions, each after its kind."""
        for kind, text in self._db.execute("SELECT kind, doc FROM objects ORDER BY seq").fetchall():
            yield kind.rpartition(":")[2], json.loads(text)

    def add_timer(self, due: float, step: str, args: Sequence[Any]) -> None:
        insert = "INSERT INTO timers (due, step, args) VALUES (?, ?, ?)"
        self._db.execute(insert, (due, f"{self._region}:{step}", json.dumps(args)))

    def take_timer(self, now: float) -> tuple[float, str, str, list[Any]] | None:
        """Remove the earliest timer that is due, and return its time, region, step, args."""
        query = "SELECT seq, due, step, args FROM timers WHERE due <= ? ORDER BY due, seq LIMIT 1"
        row = self._db.execute(query, (now,)).fetchone()
        if row is None:
            return None
        self._db.execute("DELETE FROM timers WHERE seq = ?", (row[0],))
        region, _, step = row[2].rpartition(":")
        return row[1], region, step, json.loads(row[3])
