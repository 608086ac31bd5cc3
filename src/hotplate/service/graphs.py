"""The dependency graph of a stack, or of a template."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline
from hotplate.planning.paths import path_in
from hotplate.problems import BadInput
from hotplate.records import Instance, Root, status_of
from hotplate.service.directory import Directory
from hotplate.service.documents import Graph, GraphNode
from hotplate.service.validation import as_shown, outline_of
from hotplate.service.views import StackView, Tree
from hotplate.store import queries
from hotplate.store.database import Transaction
from hotplate.template import Sources


async def stack_graph(stacks: Directory, root: Root) -> Graph:
    _, nodes = await stacks.runtime.database.read(lambda tx: read_graph(tx, root.id))
    return {"name": root.name, "nodes": nodes}


def read_graph(tx: Transaction, root_id: str) -> tuple[StackView, list[GraphNode]]:
    """The nodes are in the order of the view's resources."""
    instances = queries.instances(tx, root_id)
    view = Tree.whole(tx, root_id, instances).view_of_all()
    shown, recorded = {one.path for one in view.resources}, sibling_edges(instances)
    nodes: list[GraphNode] = []
    for resource in view.resources:
        listed = view.stacks[resource.stack_id].summary.resources.get(resource.name)
        names = listed.depends_on if listed else ()
        written = {path_in(resource.parent_path, name) for name in names} & shown
        nodes.append(
            {
                "path": resource.path,
                "resource_type": resource.type,
                "resource_status": status_of(resource),
                "is_nest": resource.nested_name is not None,
                "after": sorted(written),
                "implied": sorted((recorded[resource.path] & shown) - written),
            }
        )
    return view, nodes


def template_graph(sources: Sources, catalog: Catalog) -> Graph:
    """A group has one member, which stands for all. A parameter need not have a value."""
    outline = outline_of(sources, catalog)
    if errors := [problem for problem in outline.problems() if problem.severity == "error"]:
        raise BadInput(as_shown(errors, outline, catalog))
    return {"name": sources.template, "nodes": list(_outlined(outline, ""))}


def sibling_edges(instances: Sequence[Instance]) -> Mapping[str, set[str]]:
    """Return what each path's instances use. An edge between stacks joins the nests around them."""
    paths = {one.id: one.path for one in instances}
    edges: dict[str, set[str]] = defaultdict(set)
    for one in instances:
        own = one.path.split("/")
        for used in {paths[key] for key in one.uses if key in paths}:
            other = used.split("/")
            forks = (n for n, (a, b) in enumerate(zip(own, other, strict=False), 1) if a != b)
            if depth := next(forks, 0):
                edges["/".join(own[:depth])].add("/".join(other[:depth]))
    return edges


def _outlined(outline: Outline, nest: str) -> Iterator[GraphNode]:
    def paths(names: Iterable[str]) -> list[str]:
        return sorted(path_in(nest, name) for name in names)

    for name, definition in outline.blueprint.resources.items():
        yield {
            "path": path_in(nest, name),
            "resource_type": definition.type,
            "resource_status": None,
            "is_nest": outline.is_nest(name),
            "after": paths(definition.depends_on),
            "implied": paths(outline.after[name] - definition.depends_on),
        }
        if outline.is_nest(name) and (inner := outline.sample(name).outline):
            yield from _outlined(inner, path_in(nest, name))
