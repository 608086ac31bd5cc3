"""What operations cost, counted, so that a slower Hotplate fails here with no clock."""

import math

import pytest

from hotplate.template import stack as compiling
from tests.engine.costs import HEAD, group_of, growing_a_group, polls_of_builds, statements

SERVER = {"image": "cirros", "flavor": "m1.tiny", "networks": [{"network": "private"}]}


def values(count, *, chained):
    def value(number):
        source = {"get_attr": [f"v{number - 1}", "value"]} if chained and number else "a"
        return {"type": "OS::Heat::Value", "properties": {"value": source}}

    return {**HEAD, "resources": {f"v{number}": value(number) for number in range(count)}}


def cost_of(project, operate):
    before = project.commits
    with statements() as seen:
        operate()
    return project.commits - before, len(seen)


@pytest.mark.parametrize("chained", [False, True])
def test_values_share_their_commits_and_statements(project, chained):
    template = values(300, chained=chained)

    create = cost_of(project, lambda: project.up(template))
    again = cost_of(project, lambda: project.up(template))
    delete = cost_of(project, project.down)

    for commits, queries in (create, again, delete):
        assert commits <= 8
        assert queries <= 110


def test_a_network_costs_three_calls_and_shares_its_commits(project):
    template = group_of(40, type="OS::Neutron::Net")

    def up():
        return project.up(template)

    for operate, calls_each in ((up, 3), (up, 0), (project.down, 3)):
        commits, calls = project.commits, len(project.calls)
        operate()

        assert project.commits - commits <= 25
        assert len(project.calls) - calls <= 40 * calls_each + 1  # One logs in.


def test_a_request_and_its_job_compile_the_template_once(project, monkeypatch):
    compiled, fill = [], compiling._fill
    monkeypatch.setattr(compiling, "_fill", lambda *a, **k: (compiled.append(1), fill(*a, **k)))

    project.up(values(3, chained=True))

    assert len(compiled) == 1


def test_growing_a_group_leaves_the_other_members_alone(project):
    assert growing_a_group(project, 5) == []


def test_servers_that_build_together_are_polled_together(project):
    alone = polls_of_builds(project, 1)
    project.down()

    assert polls_of_builds(project, 40) < 40 * alone / 7


def test_a_name_is_looked_up_once_for_the_plan_and_once_for_the_run(project):
    calls = project.up(group_of(13, type="OS::Nova::Server", properties=SERVER)).calls

    assert sum(call.method == "GET" and "/flavors" in call.path for call in calls) == 2


def test_builds_end_where_the_listing_is_refused(project):
    project.faults.answer("GET .*/servers/detail", 403, times=math.inf)

    project.up(group_of(13, type="OS::Nova::Server", properties=SERVER))


def test_a_listing_cannot_fail_a_server(project):
    def fail_all(page):
        for server in page["servers"]:
            server["status"] = "ERROR"

    project.faults.rewrite("GET .*/servers/detail", fail_all, times=math.inf)

    project.up(group_of(13, type="OS::Nova::Server", properties=SERVER))
