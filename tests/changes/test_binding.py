"""A run replaces and deletes nothing that its plan did not name."""

import asyncio

import pytest

from hotplate.sdk import LocalType, Properties, prop
from tests.cloud.nova_helpers import server
from tests.support.groups import killed_after, policy, scaling_group
from tests.support.process import Crashed
from tests.support.project import sources_of
from tests.support.templates import files, nested, net, probe, stack
from tests.support.together import acting, later, up


class FickleProperties(Properties):
    value: int = prop("Anything.", update=True)


@pytest.fixture
def fickle(project):
    """Return a template whose update turns into a replacement, once it has been planned."""
    turns_at = project.clock() + 20

    class Fickle(LocalType[FickleProperties]):
        name, properties = "Test::Fickle", FickleProperties

        async def refuses_update(self, new):
            return "it has set" if project.clock() > turns_at else None

    project.extra_types.append(Fickle)

    def template(value, policy="Delete"):
        thing = {"type": Fickle.name, "properties": {"value": value}, "deletion_policy": policy}
        return stack(slow=probe(wait_secs=30 * value), thing=thing | {"depends_on": "slow"})

    return template


@pytest.mark.parametrize("policy", ["Delete", "Retain"])
def test_it_stops_at_a_replacement_that_was_not_foreseen_and_the_next_plan_names_it(
    project, fickle, policy
):
    before = project.up(fickle(0, policy))
    stopped = project.up(fickle(1, policy), fails=True)
    assert (
        "thing would be replaced or destroyed (it has set), which the plan did not"
        in stopped.reason
    )
    assert stopped.ids == before.ids
    again = project.up(fickle(1, policy))
    assert [step.path for step in again.steps if step.needs_approval] == ["thing"]
    assert again.ids["thing"] != before.ids["thing"]


def test_the_bound_holds_after_a_crash(project, fickle):
    before = project.up(fickle(0))
    with pytest.raises(Crashed):
        project.run(killed_after(5, lambda process: project.up_in(process, sources_of(fickle(1)))))
    resumed = project.resume(fails=True)
    assert ("did not foresee" in resumed.reason, resumed.ids) == (True, before.ids)


def test_an_update_through_heats_api_has_no_plan_to_be_bound_by(project, fickle):
    before = project.up(fickle(0))
    assert project.update(fickle(1)).ids["thing"] != before.ids["thing"]


def test_overtaking_an_operation_covers_what_that_still_makes(project):
    first = stack(a=probe(wait_secs=1), b=probe(after=["a"]), c=probe(wait_secs=100))
    plans = []

    async def slow_to_agree(process):
        def approve(plan):
            plans.append(plan.document)
            project.sleep(0.9)  # Meanwhile `b` comes due.

        ticket = await process.stacks.request_up(project.name, sources_of(stack()), approve)
        return await process.stacks.see_through(ticket)

    _, ended = project.run_together(up(project, first, fails=True), later(0.5, slow_to_agree))
    assert "b" not in [one["path"] for one in plans[0]["changes"]]
    assert "in progress" in plans[0]["notes"][0]
    assert (ended.status, project.view().resources) == ("COMPLETE", [])


def test_so_does_overtaking_a_scaling(project):
    member = stack(
        slow=probe(wait_secs=1), b=probe(after=["slow"]), c=probe(action_wait_secs={"create": 100})
    )
    template = stack(g=scaling_group(nested("child.yaml"), 0), grow=policy(1))
    project.up(template, files=files(child=member))
    project.run(acting(project, lambda actions, root: actions.signal(root, "grow", None)))

    async def scaling(process):
        await process.stacks.see_through(await process.stacks.unfinished(project.name))

    async def slow_to_agree(process):
        ticket = await process.stacks.request_up(
            project.name, sources_of(stack()), lambda plan: project.sleep(0.9)
        )
        return await process.stacks.see_through(ticket)

    assert project.run_together(scaling, later(0.5, slow_to_agree))[1].status == "COMPLETE"


def test_overtaking_covers_what_was_begun_but_not_yet_made_when_it_was_planned(project):
    class Hesitant(LocalType[FickleProperties]):
        name, properties = "Test::Hesitant", FickleProperties

        async def prepare(self):
            await asyncio.sleep(10)

    project.extra_types.append(Hesitant)
    first = stack(n=net(), thing={"type": Hesitant.name, "properties": {"value": 1}})
    project.faults.delay_reply(r"GET \S+/flavors", 20)
    second = up(project, stack(n=net(), vm=server()))
    assert set(project.run_together(up(project, first), later(5, second))[1].ids) == {"n", "vm"}
