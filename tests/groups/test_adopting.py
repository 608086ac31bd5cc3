"""What a group has become outside its template goes along when it is abandoned and adopted."""

import json

import pytest

from tests.cloud.nova_helpers import volume
from tests.support.groups import group, policy, scaling_group
from tests.support.templates import attr, stack
from tests.support.together import acting

OUTPUTS = {"members": attr("g", "refs_map")}


@pytest.mark.parametrize("from_heat", [False, True])
def test_a_resource_group_still_skips_its_removed_index(project, from_heat):
    def template(count, **more):
        return stack(g=group(count, volume(), **more), outputs=OUTPUTS)

    before = project.up(template(2, removal_policies=[{"resource_list": [1]}])).outputs
    data = project.abandon()
    if from_heat:
        data["g"]["resource_data"] = {}
    adopted = project.adopt(template(2), data)
    assert (adopted.outputs, adopted.writes) == (before, [])
    assert list(project.up(template(3)).outputs["members"]) == ["0", "2", "3"]


def test_a_scaling_group_keeps_its_size_and_its_members_ages(project):
    made = scaling_group(volume(), desired_capacity=1)
    template = stack(g=made, more=policy(3), outputs=OUTPUTS)
    project.up(template)
    project.run(acting(project, lambda actions, root: actions.signal(root, "more", None)))
    before = list(project.resume().outputs["members"].items())
    assert len(before) == 4
    assert before != sorted(before)
    data = json.loads(json.dumps(project.abandon(), sort_keys=True))
    assert list(project.adopt(template, data).outputs["members"].items()) == before
    assert project.up(template).writes == []
