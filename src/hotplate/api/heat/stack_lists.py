"""Lists of stacks."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import reply
from hotplate.api.calls import Call, Reading
from hotplate.api.heat import stack_documents
from hotplate.api.heat.formats import link
from hotplate.api.heat.query import Query, whole_number
from hotplate.problems import Forbidden, NotSupported
from hotplate.service.listing import Listing, StackFilter, StackKey

router = APIRouter(tags=["stacks"])

_UNSUPPORTED_FILTERS = ("stack_status_reason", "stack_user_project_id")
_SORT_KEYS: dict[str, StackKey] = {
    "stack_name": "name",
    "stack_status": "status",
    "creation_time": "created_at",
    "updated_time": "changed_at",
}


@router.get("/v1/{tenant_id}/stacks")
async def list_stacks(call: Reading, request: Request) -> Response:
    return reply(await _page(call, request, "stacks", in_detail=False))


@router.get("/v1/{tenant_id}/stacks/detail")
async def list_stacks_in_detail(call: Reading, request: Request) -> Response:
    """The same list, with each stack's description, parameters and options."""
    return reply(await _page(call, request, "stacks/detail", in_detail=True))


async def _page(call: Call, request: Request, path: str, *, in_detail: bool) -> dict[str, Any]:
    query = Query(request)
    is_global = query.flag("global_tenant")
    if is_global and not call.is_admin:
        raise Forbidden("Only an administrator may list the stacks of all projects.")
    # Heat shows an administrator every project unasked, and the clients narrow that by `tenant`.
    listing = Listing(call.stacks, all_projects=is_global or call.tenant.is_admin)
    wanted, paging = _filter(call, query), query.paging(_SORT_KEYS)
    with_count = query.flag("with_count")

    entries, shown = await listing.entries(wanted, paging), []
    whole = await listing.whole(entries) if in_detail else {}
    for entry in entries:
        if in_detail:
            stack = stack_documents.detailed(call, entry.place, whole[entry.place.id])
        else:
            stack = stack_documents.brief(call, entry.place, entry)
        if listing.all_projects:
            stack["project"] = stack_documents.project_of(call, entry.place.root)
        shown.append(stack)

    page: dict[str, Any] = {"stacks": shown}
    if shown and len(shown) == paging.limit:
        kept = [pair for pair in request.query_params.multi_items() if pair[0] != "marker"]
        following = urlencode([*kept, ("marker", shown[-1]["id"])])
        page["links"] = [link("next", f"{call.url}/{path}?{following}")]
    if with_count:
        page["count"] = await listing.count(wanted)
    return page


def _filter(call: Call, query: Query) -> StackFilter:
    for name in _UNSUPPORTED_FILTERS:
        if query.all(name):  # Ignoring it would list stacks that the caller meant to leave out.
            raise NotSupported(f'Filtering stacks by "{name}" is not supported.')
    hidden = () if query.flag("show_hidden") else call.server.settings.hidden_stack_tags
    projects = query.all("tenant", "tenant_id")
    return StackFilter(
        ids=query.all("id"),
        names=query.all("name", "stack_name"),
        project_ids=(*projects, "") if call.project_id in projects else projects,
        user_names=query.all("username", "stack_owner"),
        parent_ids=query.all("owner_id", "parent"),
        timeouts_mins=tuple(whole_number("timeout_mins", one) for one in query.all("timeout_mins")),
        rollback=not query.flag("disable_rollback") if query.all("disable_rollback") else None,
        states=query.states(("action", "stack_action"), ("status", "stack_status")),
        with_all_tags=query.tags("tags"),
        with_any_tag=query.tags("tags_any"),
        without_all_tags=query.tags("not_tags"),
        without_any_tag=query.tags("not_tags_any").union(hidden),
        or_deleted=query.flag("show_deleted"),
        or_nested=query.flag("show_nested"),
    )
