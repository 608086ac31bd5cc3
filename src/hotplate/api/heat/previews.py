"""What a create or an update would do. Nothing is stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading, Writing
from hotplate.api.heat import stack_documents
from hotplate.api.heat.formats import link, metadata_map, resource_reason, time_text
from hotplate.api.heat.lookup import STACK, stack_at, stack_url
from hotplate.api.heat.stack_requests import name_in, options_in, read_body, sources_in, updated
from hotplate.plan.decisions import Verb
from hotplate.records import Options, Root
from hotplate.service.proposals import Foresight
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
    foresight = await call.stacks.foresee(name, None, await sources_in(call, body))
    identity = {"tenant": call.project_id, "stack_name": name, "stack_id": _NO_ID}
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
        "resources": [
            _identified(identity, ResourceView(path, foresight.resources[path].type)) | expected
            for path, expected in _expected(foresight)
        ],
    }
    return reply({"stack": stack})


@router.put(f"{STACK}/preview")
async def preview_update(
    call: Writing, request: Request, stack_name: str, stack_id: str
) -> Response:
    return await _changes(call, request, await stack_at(call, stack_name, stack_id), is_patch=False)


@router.patch(f"{STACK}/preview")
async def preview_patch(
    call: Writing, request: Request, stack_name: str, stack_id: str
) -> Response:
    return await _changes(call, request, await stack_at(call, stack_name, stack_id), is_patch=True)


async def _changes(call: Call, request: Request, root: Root, *, is_patch: bool) -> Response:
    body, current = await read_body(call, request), await call.stacks.sources(root)
    sources, _ = await updated(call, body, current, root.options, is_patch=is_patch)
    foresight = await call.stacks.foresee(root.name, root, sources)
    present = {view.path: view for view in (await call.stacks.view(root.id)).resources}
    project_id = stack_documents.project_of(call, root)
    identity = {"tenant": project_id, "stack_name": root.name, "stack_id": root.id}

    verbs = _verbs(foresight)
    changes: dict[str, list[dict[str, Any]]] = {heading: [] for heading in _HEADINGS.values()}
    for path, expected in _expected(foresight):
        verb, fresh = verbs.get(path, Verb.KEEP), ResourceView(path, foresight.resources[path].type)
        shown = fresh if verb is Verb.CREATE else present.get(path, fresh)
        expected |= {"resource_type": fresh.type}
        changes[_HEADINGS[verb]].append(_identified(identity, shown) | expected)
    changes["deleted"] = [
        _identified(identity, view)
        for path, view in present.items()
        if path not in foresight.resources
    ]
    return reply({"resource_changes": changes})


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
        for needed in foreseen.depends_on:
            required_by[needed].append(path)
    for path, foreseen in foresight.resources.items():
        expected = {
            "properties": foreseen.properties,
            "metadata": metadata_map(foreseen.metadata),
            "attributes": {name: None for name in foreseen.attributes if name != "show"},
            "required_by": required_by[path],
        }
        yield path, expected


def _identified(identity: dict[str, str], resource: ResourceView) -> dict[str, Any]:
    return {
        "stack_name": identity["stack_name"],
        "stack_identity": identity | {"path": ""},
        "resource_identity": identity | {"path": f"/resources/{resource.path}"},
        "resource_name": resource.path,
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
    }
