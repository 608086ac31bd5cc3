"""A graph as Mermaid or DOT. Names are only ever labels, so that none can become syntax."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from hotplate.cli.output import printable
from hotplate.service.documents import Graph, GraphNode

_COLOURS = {  # Fill and outline.
    "waiting": ("#f3f4f6", "#9ca3af"),
    "running": ("#dbeafe", "#2563eb"),
    "complete": ("#dcfce7", "#16a34a"),
    "failed": ("#fee2e2", "#dc2626"),
}
_STATES = {"PROGRESS": "running", "COMPLETE": "complete", "FAILED": "failed"}
# Mermaid finds these three keywords even between quotes.
_MERMAID_SYNTAX = re.compile(r"[^\w .:/-]|d(?=irection )|s(?=tyle)|c(?=lassDef)")


class _Tree:
    def __init__(self, graph: Graph) -> None:
        self.nodes = graph["nodes"]
        self.ids = {node["path"]: f"n{number}" for number, node in enumerate(self.nodes)}
        self.inside: dict[str, list[GraphNode]] = defaultdict(list)
        for node in self.nodes:
            self.inside[node["path"].rpartition("/")[0]].append(node)

    def edges(self) -> Iterator[tuple[str, str, bool]]:
        """Yield each dependency, its user, and whether the edge is only implied."""
        for node in self.nodes:
            yield from ((path, node["path"], False) for path in node["after"])
            yield from ((path, node["path"], True) for path in node["implied"])


def mermaid_lines(graph: Graph) -> Iterator[str]:
    tree = _Tree(graph)

    def level(nest: str, indent: str) -> Iterator[str]:
        for node in tree.inside[nest]:
            key, words = tree.ids[node["path"]], list(map(_for_mermaid, _words(node)))
            if tree.inside[node["path"]]:
                yield f'{indent}subgraph {key} ["{" · ".join(words)}"]'
                yield from level(node["path"], indent + "  ")
                yield f"{indent}end"
            else:
                yield f'{indent}{key}["{"<br>".join(words)}"]'

    yield "flowchart LR"
    yield from level("", "  ")
    for before, after, is_implied in tree.edges():
        yield f"  {tree.ids[before]} {'-.->' if is_implied else '-->'} {tree.ids[after]}"
    for state, (fill, outline) in _COLOURS.items():
        if keys := [tree.ids[node["path"]] for node in tree.nodes if _state(node) == state]:
            yield f"  classDef {state} fill:{fill},stroke:{outline},color:#111827"
            yield f"  class {','.join(keys)} {state}"


def dot_lines(graph: Graph) -> Iterator[str]:
    tree = _Tree(graph)

    def level(nest: str, indent: str) -> Iterator[str]:
        for node in tree.inside[nest]:
            key, label = tree.ids[node["path"]], "\\n".join(map(_for_dot, _words(node)))
            fill, outline = _COLOURS[_state(node) or "waiting"]
            looks = f'label="{label}" fillcolor="{fill}" color="{outline}"'
            if tree.inside[node["path"]]:
                yield f"{indent}subgraph cluster_{key} {{"
                yield f"{indent}  graph [{looks} style=rounded]"
                # An edge can end only at a node. This one stands for the cluster.
                yield f"{indent}  {key} [shape=point style=invis]"
                yield from level(node["path"], indent + "  ")
                yield f"{indent}}}"
            else:
                yield f"{indent}{key} [{looks}]"

    yield f'digraph "{_for_dot(graph["name"])}" {{'
    yield '  graph [rankdir=LR compound=true fontname="sans-serif"]'
    yield '  node [shape=box style="rounded,filled" fontname="sans-serif"]'
    yield from level("", "  ")
    for before, after, is_implied in tree.edges():
        ends = {"ltail": before, "lhead": after}
        looks = [f"{end}=cluster_{tree.ids[p]}" for end, p in ends.items() if tree.inside[p]]
        looks += ["style=dashed"] * is_implied
        yield f"  {tree.ids[before]} -> {tree.ids[after]}" + f" [{' '.join(looks)}]" * bool(looks)
    yield "}"


FORMATS = {"mermaid": mermaid_lines, "dot": dot_lines}


def _words(node: GraphNode) -> list[str]:
    name = node["path"].rpartition("/")[2]
    return list(filter(None, [name, node["resource_type"], node["resource_status"]]))


def _state(node: GraphNode) -> str | None:
    if (status := node["resource_status"]) is None:
        return None
    return "waiting" if status.startswith("INIT_") else _STATES[status.rpartition("_")[2]]


def _for_mermaid(text: str) -> str:
    return _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", text)


def _for_dot(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("\n", "\\n")
