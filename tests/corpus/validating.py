"""Every file through the command and the API, and each template's verdict against Heat's."""

import contextlib
import os
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from hotplate.problems import BadInput
from hotplate.template.sources import from_disk, gather
from tests.support.command import Shell
from tests.support.stores import Stores

_LEAST_VALID = 0.95

# What Heat refuses and Hotplate takes, by the reason, with a pattern for the templates' text.
_TAKEN_ON_PURPOSE = {
    "An attribute's path has a parameter with no value, for which Heat blames the attribute.": (
        r"get_attr:\s+(- \w+\s+)+- { get_param"
    ),
}


def check(folder, verdicts):
    refused, taken, broken = defaultdict(list), [], []
    files = [path for path in sorted(folder.glob("*/**/*")) if path.is_file()]
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Stores(None)) as stores:
        shell = Shell(Path(scratch))
        with stores.serving(Path(scratch) / "home") as server:
            for path in files:
                name = str(path.relative_to(folder))
                if shell.run_here("validate", "-t", path, code=None).returncode not in (0, 2):
                    broken.append(f"{name}: the command broke")
                body = _request_for(path)
                answer = server.http.post("/validate?ignore_errors=99001", json=body)
                preview = server.http.post("/stacks/preview", json=body | {"stack_name": "s"})
                if max(answer.status_code, preview.status_code) >= 500:
                    broken.append(f"{name}: the API answered 500")
                if verdicts.get(name) and answer.status_code != 200:
                    refused[_kind_of(answer.json()["error"]["message"])].append(name)
                elif verdicts.get(name) is False and answer.status_code == 200:
                    taken.append(name)
    for kind, names in sorted(refused.items()):
        print(f"Refused, {len(names)}: {kind}", *names, sep="\n    ")
    unexplained = [name for name in taken if not _why_taken(folder / name)]
    for name in taken:
        print(f"Taken, though Heat refuses it: {name}. {_why_taken(folder / name)}")
    print(*broken, sep="\n")
    valid, invalid = sum(verdicts.values()), len(verdicts) - sum(verdicts.values())
    passed = valid - sum(map(len, refused.values()))
    print(f"{passed} of the {valid} that Heat takes are valid ({passed / valid:.1%}).")
    print(f"{invalid - len(taken)} of the {invalid} that Heat refuses are refused.")
    print(f"{len(broken)} of {len(files)} files caused a traceback or a 500.")
    return passed >= _LEAST_VALID * valid and not (broken or unexplained)


def _request_for(path):
    """As Heat's client sends a template: with all that it names, under those files' paths."""
    try:
        sources = gather(str(path), [], {}, from_disk())
    except BadInput:
        return {"template": path.read_text(errors="replace")}
    files = {os.path.relpath(key, path.parent): text for key, text in sources.files.items()}
    return {"template": sources.files[sources.template], "files": files}


def _kind_of(message):
    return re.sub(r"^.*?(:\d+| at [^ ]+): ", "", message.splitlines()[-1])[:110]


def _why_taken(path):
    text = path.read_text(errors="replace")
    return next((why for why, sign in _TAKEN_ON_PURPOSE.items() if re.search(sign, text)), "")
