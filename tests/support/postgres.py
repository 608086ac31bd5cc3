"""A private PostgreSQL on loopback, from the programs that are installed. Nothing skips without."""

import contextlib
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from hotplate.store.postgres import schema
from hotplate.store.postgres.address import Address
from tests.support.shortcuts import SECRET_KEY

USER, PASSWORD = "hotplate", "the-database-password"

_SET_UP = "set_up"


def programs():
    """Debian keeps the server's programs off the path."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: p.parts[-3])
    found = shutil.which("initdb") or (debians and debians[-1])
    assert found, "The tests need PostgreSQL's server. On Debian: apt-get install postgresql"
    return Path(found).resolve().parent


class Postgres:
    """Hotplate's role only owns its databases, as an operator would have it."""

    def __init__(self, *, durable=False):
        self._durable, self._numbers, self._has_template = durable, itertools.count(1), False
        self._folder = Path(tempfile.mkdtemp(prefix="hotplate-postgres-"))
        self._as_user = {"cwd": self._folder}
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        # A locale in which "a" sorts before "B", as it does on most real servers.
        options = "-D data -U postgres -E UTF8 --locale=C --no-sync --auth-local=trust"
        options += " --auth-host=password --locale-provider=icu --icu-locale=en-US"
        command = [programs() / "initdb", *options.split()]
        made = subprocess.run(command, capture_output=True, text=True, **self._as_user)
        assert made.returncode == 0, made.stderr
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()
        self.sql(f"CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}'")

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"unix_socket_directories={self._folder}"]
        settings += [] if self._durable else ["fsync=off", "full_page_writes=off"]
        command = [programs() / "postgres", "-D", "data", "-p", str(self.port)]
        with (self._folder / "log").open("a") as log:
            self._server = subprocess.Popen(
                [*command, *(f"--{setting}" for setting in settings)], stderr=log, **self._as_user
            )
        deadline = time.monotonic() + 100
        while True:
            with contextlib.suppress(psycopg.OperationalError):
                return self.sql("SELECT 1")
            assert self._server.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def stop(self, *, crash=False):
        self._server.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._server.wait()

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self._folder)

    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def connect(self, url=""):
        """As the superuser, to the database of a URL."""
        place = {"host": self._folder, "port": self.port, "dbname": _name(url) or "postgres"}
        return psycopg.connect(user="postgres", autocommit=True, **place)

    def superusers_environ(self):
        return {"PGHOST": str(self._folder), "PGPORT": str(self.port), "PGUSER": "postgres"}

    def sql(self, statement, url=""):
        with self.connect(url) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, *, empty=False, options=""):
        """Return its URL. Unless empty, it is set up with the tests' secret key."""
        if not (empty or self._has_template):
            self.sql(f"CREATE DATABASE {_SET_UP} OWNER {USER}")
            schema.open_up(Address.of(self._url(_SET_UP)), SECRET_KEY)
            self._has_template = True
        name, template = f"store_{next(self._numbers)}", "template0" if empty else _SET_UP
        self.sql(f"CREATE DATABASE {name} OWNER {USER} TEMPLATE {template} {options}")
        return self._url(name)

    def drop(self, url):
        self.sql(f"DROP DATABASE {_name(url)} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"


def _name(url):
    return url.rpartition("/")[2]
