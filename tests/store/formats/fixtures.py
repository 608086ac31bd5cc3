"""Packing a home into a fixture's few files, and getting it out again."""

import contextlib
import json
import lzma
import re
import sqlite3
import sys
import tempfile
from pathlib import Path

from hotplate.service.home import Home
from tests.store.formats import shapes
from tests.support.command import Shell

FOLDER = Path(__file__).parent

_DATABASES = ("hotplate.db", "sandbox.db")
_OF_A_STACK = ("id", "stack_status", "stack_status_reason", "creation_time", "updated_time")
_OF_A_STACK += ("interrupted", "cloud", "project_id", "parameters", "outputs", "protected")
_OF_A_RESOURCE = ("resource_type", "resource_status", "physical_resource_id", "nested_stack_id")


def formats():
    return sorted(folder.name for folder in FOLDER.glob("[0-9]*"))


def pack(folder, known, target):
    """The folder has the home that `scenario.play` filled, and `known` is what that returned."""
    shell, home = Shell(folder), Home(folder / "home", known["secret_key"])
    shell.env["HOTPLATE_SECRET_KEY"] = home.secret_key
    contents = {"known.json": json.dumps(known | {"shown": shown(shell)}).encode()}
    for name in _DATABASES:
        with contextlib.closing(sqlite3.connect(home.path / name)) as database:
            database.execute("VACUUM")
        contents[name] = (home.path / name).read_bytes()
    assert not local_paths(home), local_paths(home)
    target.mkdir()
    for name, content in contents.items():
        (target / f"{name}.xz").write_bytes(lzma.compress(content))
    (target / "shapes.txt").write_text("".join(f"{line}\n" for line in sorted(shapes.of(home))))


def unpack(name, home):
    """Return what was known of the home when it was packed."""
    home.mkdir(mode=0o700)
    for file in _DATABASES:
        (home / file).write_bytes(lzma.decompress((FOLDER / name / f"{file}.xz").read_bytes()))
    return json.loads(lzma.decompress((FOLDER / name / "known.json.xz").read_bytes()))


def shown(shell):
    """What the commands say of each stack, less the wording that a later version may improve."""

    def of(name):
        stack, history = shell.json_here("show", name), shell.json_here("history", name)
        events = shell.json_here("events", name)["events"]
        return {key: stack[key] for key in _OF_A_STACK} | {
            "resources": {
                r["path"]: [r[key] for key in _OF_A_RESOURCE] for r in stack["resources"]
            },
            "history": [
                [one["revision"], one["time"], one["status"]] for one in history["entries"]
            ],
            "events": [[one["event_time"], one["path"], one["resource_status"]] for one in events],
        }

    return {one["stack_name"]: of(one["stack_name"]) for one in shell.json_here("list")["stacks"]}


def local_paths(home):
    """Return the paths of a developer's machine that are in a home, sealed or not."""
    here = [Path.cwd(), Path.home(), Path(sys.prefix), Path(tempfile.gettempdir()), FOLDER]
    roots = {"home", "Users", "tmp"} | {path.parts[1] for path in here if len(path.parts) > 1}
    roots -= {"usr", "var", "opt"}  # A server's user data has its own.
    texts = [json.dumps(document) for _, _, document in shapes.documents(home)]
    texts += [(home.path / name).read_bytes().decode(errors="replace") for name in _DATABASES]
    return re.findall(
        rf"(?<![\w.-])/(?:{'|'.join(map(re.escape, roots))})/[\w./-]*", " ".join(texts)
    )
