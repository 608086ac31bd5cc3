"""A server's metadata and tags."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.nova import state
from hotplate.sandbox.nova.service import SERVICE, needs_version
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_TAG = checks.text(60, least=1, pattern="[^,/]*")
TAGS = checks.list_of(_TAG, most=50)
MOST_METADATA = 128


def check_metadata_size(metadata: Doc) -> None:
    if len(metadata) > MOST_METADATA:
        raise Fault(403, f"Maximum number of metadata items exceeds {MOST_METADATA}")


def _for_metadata(call: Call, id_: str) -> Doc:
    server = state.require_server(call, id_)
    if call.method != "GET":
        state.require_unlocked(call, server)
        verb = "delete metadata" if call.method == "DELETE" else "update metadata"
        state.require_state(server, verb, *state.SETTLED, idle=False)
    return server


@SERVICE.route("GET", "/v2.1/servers/*/metadata")
@SERVICE.route("POST", "/v2.1/servers/*/metadata")
@SERVICE.route("PUT", "/v2.1/servers/*/metadata")
def _metadata(call: Call, id_: str) -> Answer:
    server = _for_metadata(call, id_)
    if call.method != "GET":
        check = checks.record({"metadata": checks.METADATA}, "metadata")
        kept = server["metadata"] if call.method == "POST" else {}
        metadata = kept | checks.checked(check, call.json())["metadata"]
        check_metadata_size(metadata)
        state.save(call.world, server, metadata=metadata)
    return 200, {"metadata": server["metadata"]}


@SERVICE.route("DELETE", "/v2.1/servers/*/metadata/*")
def _delete_metadata(call: Call, id_: str, key: str) -> Answer:
    server = _for_metadata(call, id_)
    if server["metadata"].pop(key, None) is None:
        raise Fault(404, "Metadata item was not found")
    state.save(call.world, server)
    return 204, None


def _for_tags(call: Call, id_: str) -> Doc:
    needs_version(call, 26)
    server = state.require_server(call, id_)
    if call.method != "GET":
        verb = "delete tag" if call.method == "DELETE" else "update tag"
        state.require_state(server, verb, *state.SETTLED, idle=False)
    return server


@SERVICE.route("GET", "/v2.1/servers/*/tags")
@SERVICE.route("PUT", "/v2.1/servers/*/tags")
@SERVICE.route("DELETE", "/v2.1/servers/*/tags")
def _tags(call: Call, id_: str) -> Answer:
    server = _for_tags(call, id_)
    if call.method == "DELETE":
        state.save(call.world, server, tags=[])
        return 204, None
    if call.method == "PUT":
        tags = checks.checked(checks.record({"tags": TAGS}, "tags"), call.json())["tags"]
        state.save(call.world, server, tags=sorted(set(tags)))
    return 200, {"tags": server["tags"]}


@SERVICE.route("GET", "/v2.1/servers/*/tags/*")
@SERVICE.route("PUT", "/v2.1/servers/*/tags/*")
@SERVICE.route("DELETE", "/v2.1/servers/*/tags/*")
def _tag(call: Call, id_: str, tag: str) -> Answer:
    server = _for_tags(call, id_)
    if tag not in server["tags"]:
        if call.method != "PUT":
            raise Fault(404, f"Instance {id_} has no tag '{tag}'")
        state.save(call.world, server, tags=sorted(checks.checked(TAGS, [*server["tags"], tag])))
        return 201, None
    if call.method == "DELETE":
        server["tags"].remove(tag)
        state.save(call.world, server)
    return 204, None
