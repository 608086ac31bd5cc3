"""For random pairs of templates, the run does what the plan said, and no more.

HOTPLATE_TEST_SEEDS, such as 0-2000, runs other pairs than the usual few.
"""

import json
import os
import re

import pytest

from hotplate.store import queries
from tests.changes.helpers import actions
from tests.changes.random_templates import pair

FIRST, LAST = map(int, os.environ.get("HOTPLATE_TEST_SEEDS", "0-11").split("-"))
# An action that is not certain is the most that may happen.
POSSIBLE = {
    "update?": {"keep", "update"},
    "replace?": {"keep", "update", "replace", "delete"},
}


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_the_run_does_what_the_plan_said(project, seed):
    (old, old_values, old_files), (new, values, files) = pair(seed, project.name)
    project.up(old, old_values, files=old_files)
    before, objects = current(project), project.inventory()
    plan = project.plan(new, values, files=files)
    result = project.up(new, values, files=files)
    after = current(project)

    assert result.plan["changes"] == plan["changes"]
    assert "canary" not in json.dumps(result.plan)
    check_actions(plan, before, after, result)
    check_losses(plan, objects - project.inventory())
    check_writes(plan, before, after, result)

    always_replaced = {path: "replace" for path in after if path.startswith("handle")}
    assert actions(project.plan(new, values, files=files)) == always_replaced
    again = project.up(new, values, files=files)
    made = [e.path for e in again.events if (e.action, e.status) == ("CREATE", "COMPLETE")]
    assert (made, again.writes) == (list(always_replaced), [])
    assert project.drift() == {}


def current(project):
    def read(stacks, root):
        return stacks.runtime.database.read(lambda tx: queries.instances(tx, root.id))

    instances = project.with_root(read)
    assert all(one.current for one in instances)
    return {one.label: one for one in instances}


def check_actions(plan, before, after, result):
    planned = actions(plan)
    touched = {e.label for e in result.events if (e.action, e.status) == ("UPDATE", "IN_PROGRESS")}
    # The helpers that a resource asks for are not known until its properties are.
    open_ended = {
        one["path"] for one in plan["changes"] if not all(p["known"] for p in one["properties"])
    }
    for label in {*before, *after, *planned}:
        if label not in before:
            done = "create" if label in after else "nothing"
        elif label not in after:
            done = "delete"
        elif before[label].id != after[label].id:
            done = "replace"
        else:
            done = "update" if label in touched else "keep"
        said = planned.get(label, "keep")
        if label not in planned and done == "create" and label.partition("#")[0] in open_ended:
            continue
        assert done in POSSIBLE.get(said, {said}), (
            f"{label}: the plan said {said}, and it was {done}"
        )


def check_losses(plan, lost):
    """This asks the cloud, not the records. Rules and Nova's ports go with what has them."""
    ending = (one for one in plan["changes"] if one["action"] in ("replace", "delete"))
    named = {one["physical_resource_id"] for one in ending}
    assert {key for kind, key in lost if kind not in ("ports", "security_group_rules")} <= named


def check_writes(plan, before, after, result):
    """What must let go of something that is going is the one exception, and the plan says so."""
    letting_go = {
        one["path"]
        for one in plan["changes"]
        if re.match(r"it must let go|\S+ needs the", one["cause"])
    }
    # Neutron readdresses a port only while no floating IP leads to it.
    readdressed = {
        one["physical_resource_id"]
        for one in plan["changes"]
        if "floating IP moves" in str(one["warnings"])
    }
    letting_go |= {
        label for label, one in before.items() if one.properties.get("port_id", "") in readdressed
    }
    for label, old in before.items():
        new = after.get(label)
        is_unchanged = new and (new.id, new.properties) == (old.id, old.properties)
        if is_unchanged and label not in letting_go and "Attachment" not in old.type:
            own = re.compile(f"/{re.escape(old.physical_id)}(/(action|tags|metadata).*)?$")
            # An attachment has its volume's id, and is written as a part of its server.
            writes = [
                c
                for c in result.writes
                if own.search(c.path)
                and "/os-interface/" not in c.path
                and "_attachments/" not in c.path
            ]
            assert writes == [], label
