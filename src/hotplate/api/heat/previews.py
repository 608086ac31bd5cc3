"""What a create or an update would do. Nothing is stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.heat import stack_documents
from hotplate.api.heat.formats import (
    link,
    metadata_map,
    parent_resource,
    resource_reason,
    time_text,
)
from hotplate.api.heat.lookup import STACK, root_at, stack_url
from hotplate.api.heat.query import Query
from hotplate.api.heat.stack_requests import (
    name_in,
    observes,
    options_in,
    read_body,
    sources_in,
    updated,
)
from hotplate.planning.decisions import Verb
from hotplate.records import Options, Root, Stack
from hotplate.service.proposals import Aim, Foresight
from hotplate.service.views import ResourceView

router = APIRouter(tags=["previews"])

_NO_ID = "None"  # What Heat gives a stack that does not exist.
_HEADINGS = {
    Verb.KEEP: "unchanged",
    Verb.UPDATE: "updated",
    Verb.REPLACE: "replaced",
    Verb.CREATE: "added",
    Verb.DELETE: "deleted",
}


@router.post("/v1/{tenant_id}/stacks/preview")
async def preview_create(call: Reading, request: Request) -> Response:
    body = await read_body(call, request)
    name, options = name_in(body), options_in(body, Options())
    foresight = await call.stacks.foresee(name, None, Aim(await sources_in(call, body)))
    pseudo = stack_documents.pseudo_parameters(name, _NO_ID, call.project_id)
    stack = {
        "id": _NO_ID,
        "links": [link("self", stack_url(call, name, _NO_ID))],
        "stack_name": name,
        "creation_time": time_text(call.server.runtime.clock()),
        "updated_time": None,
        "deletion_time": None,
        "stack_owner": call.tenant.user_name or None,
        "parent": None,
        "stack_user_project_id": None,
        **stack_documents.definition(foresight.summary, options, pseudo),
        "outputs": stack_documents.outputs(foresight.summary, {}),
        "resources": _as_nested_lists(foresight, _Identities(call.project_id, name)),
    }
    return reply({"stack": stack})


@router.put(f"{STACK}/preview")
async def preview_update(
    call: Writing, request: Request, stack_name: str, stack_id: str
) -> Response:
    return await _changes(call, request, await root_at(call, stack_name, stack_id), is_patch=False)


@router.patch(f"{STACK}/preview")
async def preview_patch(
    call: Writing, request: Request, stack_name: str, stack_id: str
) -> Response:
    return await _changes(call, request, await root_at(call, stack_name, stack_id), is_patch=True)


async def _changes(call: Call, request: Request, root: Root, *, is_patch: bool) -> Response:
    show_nested = Query(request).flag("show_nested")
    body, current = await read_body(call, request), await call.stacks.sources(root)
    sources, _ = await updated(call, body, current, root.options, is_patch=is_patch)
    foresight = await call.stacks.foresee(root.name, root, Aim(sources, observes=observes(body)))
    view = await call.stacks.view(root.id)
    present = {resource.path: resource for resource in view.resources}
    stacks = {stack.path: stack for stack in view.stacks.values()}
    identities = _Identities(stack_documents.project_of(call, root), root.name, stacks)
    changes: dict[str, list[dict[str, Any]]] = {heading: [] for heading in _HEADINGS.values()}

    def add(verb: Verb, resource: ResourceView, expected: dict[str, Any]) -> None:
        if show_nested or not resource.parent_path:
            changes[_HEADINGS[verb]].append(identities.document(resource) | expected)

    verbs = _verbs(foresight)
    for path, expected in _expected(foresight):
        verb, fresh = verbs.get(path, Verb.KEEP), ResourceView(path, foresight.resources[path].type)
        shown = fresh if verb is Verb.CREATE else present.get(path, fresh)
        add(verb, shown, expected | {"resource_type": fresh.type})
    # What is in a nested stack that cannot be foreseen may have to go, or may not.
    at_risk = {s.path for s in foresight.steps if s.verb is Verb.REPLACE}
    for path, resource in present.items():
        if path not in foresight.resources:
            add(Verb.REPLACE if path in at_risk else Verb.DELETE, resource, {})
    return reply({"resource_changes": changes})


def _as_nested_lists(foresight: Foresight, identities: _Identities) -> list[Any]:
    """As in Heat, the list of a nested stack's resources stands in for its own resource."""
    lists: dict[str, list[Any]] = defaultdict(list)
    for path, expected in _expected(foresight):
        resource = ResourceView(path, foresight.resources[path].type)
        entry = (
            lists[path] if path in foresight.opened else identities.document(resource) | expected
        )
        lists[resource.parent_path].append(entry)
    return lists[""]


def _verbs(foresight: Foresight) -> dict[str, Verb]:
    """Return what happens to each resource that stays.

    Deleting a leftover of it is no change, and any step for a helper of it is an update.
    """
    verbs: dict[str, Verb] = {s.path: s.verb for s in foresight.steps if s.verb is not Verb.DELETE}
    for step in foresight.steps:
        if step.path not in foresight.resources:
            verbs.setdefault(step.path.rpartition("#")[0], Verb.UPDATE)
    return verbs


def _expected(foresight: Foresight) -> Iterator[tuple[str, dict[str, Any]]]:
    required_by = defaultdict(list)
    for path, foreseen in foresight.resources.items():
        above, slash, name = path.rpartition("/")
        for needed in foreseen.depends_on:
            required_by[above + slash + needed].append(name)
    for path, foreseen in foresight.resources.items():
        expected = {
            "properties": foreseen.properties,
            "metadata": metadata_map(foreseen.metadata),
            "attributes": {name: None for name in foreseen.attributes if name != "show"},
            "required_by": required_by[path],
        }
        yield path, expected


@dataclass(frozen=True, slots=True)
class _Identities:
    project_id: str
    root_name: str
    stacks: Mapping[str, Stack] = field(default_factory=dict)  # Those that exist, by path.

    def document(self, resource: ResourceView) -> dict[str, Any]:
        path = resource.parent_path
        stack = self.stacks.get(path)
        unborn = "-".join([self.root_name, *filter(None, path.split("/"))])
        identity = {
            "tenant": self.project_id,
            "stack_name": stack.name if stack else unborn,
            "stack_id": stack.id if stack else _NO_ID,
        }
        return {
            "stack_name": identity["stack_name"],
            "stack_identity": identity | {"path": ""},
            "resource_identity": identity | {"path": f"/resources/{resource.name}"},
            "resource_name": resource.name,
            "resource_type": resource.type,
            "physical_resource_id": resource.physical_id or "",
            "resource_action": resource.action,
            "resource_status": resource.status,
            "resource_status_reason": resource_reason(resource.action, resource.reason),
            "creation_time": time_text(resource.created_at),
            "updated_time": time_text(resource.updated_at),
            "description": "",
            "metadata": metadata_map(resource.metadata),
            "attributes": {},
            "required_by": list(resource.required_by),
            **parent_resource(path),
        }
