"""Counting statements and cloud calls. The benchmark uses these too."""

import contextlib
import json
import re

from sqlalchemy import Engine, event

from hotplate.store import queries

HEAD = {"heat_template_version": "2021-04-16"}


@contextlib.contextmanager
def statements():
    """Gives a list of each one's SQL and parameters."""
    seen = []

    def note(connection, cursor, statement, parameters, context, is_many):
        seen.append((statement, parameters))

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def group_of(count, **member):
    member = {"type": "member.yaml", **member}
    fleet = {
        "type": "OS::Heat::ResourceGroup",
        "properties": {"count": count, "resource_def": member},
    }
    return {**HEAD, "resources": {"fleet": fleet}}


def growing_a_group(project, count):
    """Return each call, event and write that concerns a leaf of a member that was there."""
    resources = {
        "net": {"type": "OS::Neutron::Net"},
        "seen": {"type": "OS::Heat::Value", "properties": {"value": {"get_attr": ["net", "mtu"]}}},
    }
    files = {"member.yaml": json.dumps({**HEAD, "resources": resources})}
    root_id = project.up(group_of(count), files=files).view.root.id
    made = project.run(lambda p: p.runtime.database.read(lambda tx: queries.instances(tx, root_id)))
    leaves = [one for one in made if not one.is_nest]
    assert len(leaves) == 2 * count
    ids = {one.id for one in leaves} | {one.physical_id for one in leaves}
    with statements() as seen:
        grown = project.up(group_of(count + 1), files=files)
    assert any(one.path == f"fleet/{count}/net" for one in grown.events)
    writes = [one for one in seen if not one[0].startswith(("SELECT", "WITH"))]
    texts = map(str, [*grown.calls, *grown.events, *writes])
    return [text for text in texts if not ids.isdisjoint(re.findall(r"[0-9a-f-]{32,36}", text))]


def polls_of_builds(project, count):
    """Return how often servers were read or listed, while they took a minute each to build."""
    server = {"image": "cirros", "flavor": "m1.tiny", "networks": [{"network": "private"}]}
    server["metadata"] = {"lab_build_seconds": "60"}
    calls = project.up(group_of(count, type="OS::Nova::Server", properties=server)).calls
    return sum(call.method == "GET" and "/servers" in call.path for call in calls)
