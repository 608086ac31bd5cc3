"""The files that a revision is made of, and how they name each other."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from hotplate.limits import DEFAULTS, InputLimits
from hotplate.problems import BadInput, Problem
from hotplate.template.cfn import is_cfn, parse_template
from hotplate.template.decoding import Unloadable, decode
from hotplate.template.nodes import Node
from hotplate.template.reader import parse

# The keys of a template and an environment that came in a request, and so have no names.
TEMPLATE, ENVIRONMENT = "<template>", "<environment>"

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://")
_NO_URLS = "URLs are never fetched, so download the file and name it by its path"
_TEMPLATE_START = re.compile(
    r"""(^|[{,])[ \t]*["']?(heat_template_version|(AWS|Heat)TemplateFormatVersion)["']?\s*:""",
    re.MULTILINE,
)
_URL_STACK = "AWS::CloudFormation::Stack"
_DATA = ("parameters", "mappings")  # The sections that name no files.


@dataclass(frozen=True)
class Sources:
    template: str  # A key in `files`.
    files: Mapping[str, str] = field(repr=False)
    environments: Sequence[str] = ()  # Keys in `files`. Later ones win.
    parameters: Mapping[str, Any] = field(default_factory=dict, repr=False)
    availability_zones: Sequence[str] | None = None  # The cloud's. None: not looked up.
    # Why a file could not be read. Sources that have any never compile, so need no storing.
    unreadable: Mapping[str, str] = field(default_factory=dict)

    @property
    def needs_zones(self) -> bool:
        return any("Fn::GetAZs" in text for text in self.files.values())

    @property
    def needs_project(self) -> bool:
        names = ("OS::project_id", "AWS::StackId")
        return any(name in text for text in self.files.values() for name in names)

    def find(self, reference: str, naming_file: str) -> str | None:
        """Return the key of the file that a reference means."""
        # The neighbour comes first: two folders may each have a `setup.sh`.
        for key in (join(naming_file, reference), reference):
            if key in self.files:
                return key
        return None


@dataclass(frozen=True, slots=True)
class Reference:
    key: str
    node: Node
    is_template: bool  # False for `get_file`, which takes any file.


def is_template_name(type_name: str) -> bool:
    return type_name.endswith((".yaml", ".template"))


def is_web_url(key: str) -> bool:
    return key.lower().startswith(("http://", "https://"))


def join(naming_file: str, reference: str) -> str:
    if _URL.match(reference):
        return reference
    if is_web_url(naming_file):
        with contextlib.suppress(ValueError):  # Then it is only a key.
            return urljoin(naming_file, reference)
    url = _URL.match(naming_file)
    scheme = url.group() if url else ""
    folder = posixpath.dirname(naming_file.removeprefix(scheme))
    return scheme + posixpath.normpath(posixpath.join(folder, reference))


def gather(
    template: str,
    environments: Sequence[str],
    parameters: Mapping[str, Any],
    read: Callable[[str], bytes],
) -> Sources:
    """Read a template, its environments and every file that they name, however indirectly."""
    files: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    keys = [join("", path) for path in (template, *environments)]
    problems = []
    for key in keys:
        try:
            files[key] = _load(key, read, must_be_text=True)
        except Unloadable as error:
            problems.append(Problem(f"Cannot read {key!r}: {error}.", error.position))
    if problems:
        raise BadInput(problems)
    sources = Sources(keys[0], files, tuple(keys[1:]), dict(parameters), unreadable=unreadable)
    for reference in references(sources):
        if reference.key not in files and reference.key not in unreadable:
            try:
                files[reference.key] = _load(reference.key, read, reference.is_template)
            except Unloadable as error:
                unreadable[reference.key] = str(error)
    return sources


def from_disk(limits: InputLimits = DEFAULTS) -> Callable[[str], bytes]:
    """Return a `read` for `gather` that stops at the limit, even in a file that never ends."""
    room = 4 * limits.template_bytes  # The limit counts UTF-8, and a file may be UTF-32.

    def read(key: str) -> bytes:
        nonlocal room
        content = bytearray()
        with Path(key).open("rb") as file:
            while chunk := file.read(2**20):
                content += chunk
                if len(content) > room:
                    limit = limits.told("template_bytes")
                    raise Unloadable(f"the template and its files come to more than {limit}")
        room -= len(content)
        return bytes(content)

    return read


def references(sources: Sources) -> Iterator[Reference]:
    """Yield each mention of a file. A file is searched if it is there once it was yielded."""
    pending = [_in_template(sources, sources.template)]
    pending += [_in_environment(sources, key) for key in sources.environments]
    searched = {sources.template}
    while pending:
        for reference in pending.pop():
            yield reference
            text = sources.files.get(reference.key)
            if text is None or reference.key in searched:
                continue
            # OS::Heat::Stack takes its template through `get_file`.
            if reference.is_template or _TEMPLATE_START.search(text):
                searched.add(reference.key)
                pending.append(_in_template(sources, reference.key))


def detached(sources: Sources) -> Sources:
    """Take the template out of its folder, and key the files by what it calls them.

    In Heat's API a template has no name, so nothing can be relative to it.
    """
    if sources.template == TEMPLATE:
        return sources
    renamed = {sources.template: TEMPLATE}
    files = {TEMPLATE: sources.files[sources.template]}
    for reference in references(sources):
        if reference.key in sources.files:
            key = reference.key
            if holder := renamed.get(reference.node.file):
                key = join(holder, reference.node.value)
                renamed.setdefault(reference.key, key)
            files[key] = sources.files[reference.key]
    others = {key: text for key, text in sources.files.items() if key not in renamed}
    # An environment keeps its place, unless the template means another file by the same name.
    places = {
        key: key if files.get(key, sources.files[key]) == sources.files[key] else f"./{key}"
        for key in sources.environments
    }
    files |= {place: sources.files[key] for key, place in places.items()}
    environments = tuple(places[key] for key in sources.environments)
    return replace(sources, template=TEMPLATE, files=others | files, environments=environments)


def registry_base(registry: Node) -> str:
    """Return the name of a file beside which a `resource_registry` looks for templates."""
    base = registry.get("base_url")
    if base and isinstance(base.value, str):
        return join(registry.file, base.value).rstrip("/") + "/-"
    return registry.file


def _in_template(sources: Sources, file: str) -> Iterator[Reference]:
    root = parse_template(file, sources.files[file])
    has_get_file = root is not None and not is_cfn(root)
    # A `type` counts at any depth, because groups hold definitions in their properties.
    pending = [node for name, node in root.entries.items() if name not in _DATA] if root else []
    seen = set()  # Aliases can repeat a node a million times.
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if type(node.value) is list:
            pending.extend(node.value)
        for key, item in node.entries.items():
            if type(item.value) is not str:
                pending.append(item)
            elif key == "get_file" and has_get_file:
                yield Reference(join(file, item.value), item, is_template=False)
            elif key == "type" and (named := _template_of(node)):
                yield Reference(join(file, named.value), named, is_template=True)


def _template_of(resource: Node) -> Node | None:
    """Return where a resource names a template: in its type, or in its TemplateURL."""
    type_node, properties = resource.value["type"], resource.get("properties")
    if type_node.value == _URL_STACK and properties and (url := properties.get("TemplateURL")):
        return url if type(url.value) is str else None
    return type_node if is_template_name(type_node.value) else None


def _in_environment(sources: Sources, file: str) -> Iterator[Reference]:
    root = parse(file, sources.files[file]).root
    registry = root.get("resource_registry") if root else None
    if registry is None:
        return
    pending, seen = [registry], set()
    while pending:
        for item in pending.pop().entries.values():
            if type(item.value) is dict and item not in seen:
                seen.add(item)
                pending.append(item)
            elif type(item.value) is str and is_template_name(item.value):
                yield Reference(join(registry_base(registry), item.value), item, True)


def _load(key: str, read: Callable[[str], bytes], must_be_text: bool) -> str:
    if _URL.match(key):
        raise Unloadable(_NO_URLS)
    try:
        content = read(key)
    except OSError as error:
        raise Unloadable(error.strerror or str(error) or type(error).__name__) from None
    except ValueError:
        raise Unloadable("no file can have that name") from None
    return decode(key, content, must_be_text)
