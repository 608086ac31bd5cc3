"""Several processes on one stack: preemption, following, fencing and credentials."""

import pytest

from hotplate.engine.job import run_job
from hotplate.problems import BadInput
from hotplate.sdk import Attribute, LocalType, Observation, Properties
from hotplate.service.actions import Actions
from hotplate.store.errors import Fenced
from tests.support.process import Crashed
from tests.support.templates import attr, net, probe, stack
from tests.support.together import later, up


def test_delete_preempts_a_create_that_would_never_end(project):
    started = project.clock()
    create, delete = project.run_together(
        up(project, stack(n=net(), endless=probe(wait_secs=-1)), fails=True),
        later(10, project.down_in),
    )
    assert create.reason == "Stack CREATE was overtaken by a later DELETE"
    assert delete.status == "DELETE_COMPLETE"
    assert project.clock() - started < 12
    assert not project.leftovers()


def test_an_update_preempts_and_keeps_what_is_made(project):
    first, second = project.run_together(
        up(project, stack(n=net(), a=probe(wait_secs=-1)), fails=True),
        later(10, up(project, stack(n=net(), a=probe()))),
    )
    assert second.writes == []
    assert project.leftovers() == {("networks", second.ids["n"])}
    assert first.status == "CREATE_FAILED"


@pytest.mark.parametrize(("reply_after_s", "adopted_by_marker"), [(4, False), (60, True)])
def test_a_create_under_way_gets_a_moment_of_grace(project, reply_after_s, adopted_by_marker):
    project.faults.delay_reply("POST .*/networks ", reply_after_s)
    started = project.clock()
    project.run_together(up(project, stack(n=net()), fails=True), later(1, project.down_in))
    assert project.clock() - started < 8
    assert any("description=" in call.path for call in project.calls) == adopted_by_marker
    assert not project.leftovers()


def test_the_same_request_twice_at_once_is_one_operation(project):
    template = stack(n=net(), a=probe(wait_secs=5))
    results = project.run_together(up(project, template), up(project, template))
    assert [result.status for result in results] == ["CREATE_COMPLETE"] * 2
    assert len(project.leftovers()) == 1
    assert "Another process is running this stack. Following it." in project.notes


def test_a_follower_takes_over_when_the_runner_dies(project):
    template = stack(a=probe(wait_secs=5), n=net(after=["a"]))
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.run_together(up(project, template), later(1, up(project, template)))
    assert project.view().stack.status == "COMPLETE"
    assert len(project.leftovers()) == 1


@pytest.mark.parametrize("reply_s", [2.5, 10])
@pytest.mark.parametrize("beside", [None, probe(wait_secs=2)])  # Its commit stops the job sooner.
def test_a_job_that_lost_its_epoch_stops_but_still_notes_the_id_that_it_was_given(
    project, reply_s, beside
):
    project.faults.delay_reply("POST .*/networks ", reply_s)
    project.faults.rewrite("description=", lambda page: page.update(networks=[]), times=1000)

    async def usurp(process):
        root = await process.stacks.root(project.name)
        await run_job(process.runtime, root.id, await project.connect(process, "sandbox", None))

    with pytest.raises(Fenced):
        project.run_together(up(project, stack(n=net(), beside=beside)), later(1, usurp))
    result = project.up(stack(n=net()))
    assert project.leftovers() == {("networks", result.ids["n"])}


def test_time_without_a_runner_does_not_count_against_the_deadline(project):
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.up(stack(n=net(), a=probe(wait_secs=5, after=["n"])), timeout_s=60)
    project.sleep(86400)
    assert project.resume().status == "CREATE_COMPLETE"


def test_a_wait_is_visible_to_other_processes_while_it_lasts(project):
    async def look(process):
        return await process.stacks.view((await process.stacks.root(project.name)).id)

    started = project.clock()
    template = stack(a=probe(wait_secs=50), b=probe(after=["a"]))
    _, view = project.run_together(up(project, template), later(20, look))
    a, b = view.resources
    assert (a.wait.what, a.wait.since) == ("a delay of 50 s", pytest.approx(started, abs=0.1))
    assert b.behind == ("a",)


def test_another_project_s_credentials_are_refused(project):
    project.up(stack(n=net()))
    for command in (project.down, lambda **options: project.up(stack(), **options)):
        with pytest.raises(BadInput, match="these credentials are for project other"):
            command(cloud="sandbox-other")
    assert project.view().stack.status == "COMPLETE"


def test_a_runner_without_credentials_leaves_a_request_that_needs_them_to_its_maker(project):
    _, second = project.run_together(
        up(project, stack(a=probe(wait_secs=-1)), fails=True),
        later(5, up(project, stack(n=net()))),
    )
    assert project.leftovers() == {("networks", second.ids["n"])}


class Mailbox(LocalType):
    name = "Test::Mailbox"
    properties = Properties
    takes_signals = True
    attributes = {"letters": Attribute("The signals.")}

    async def observe(self):
        return Observation.ready() if await self.context.signals() else Observation.pending("empty")

    async def attribute(self, name):
        return [signal.body for signal in await self.context.signals()]


def test_a_signal_reaches_a_resource_that_a_running_update_added(project):
    project.extra_types.append(Mailbox)
    project.up(stack())

    async def signal(process):
        root = await process.stacks.root(project.name)
        await Actions(process.stacks).signal(root, "box", "canary-letter")

    template = stack(box={"type": Mailbox.name}, outputs={"letters": attr("box", "letters")})
    result, _ = project.run_together(up(project, template), later(5, signal))
    assert result.outputs == {"letters": ["canary-letter"]}
    assert all(b"canary" not in file.read_bytes() for file in project.home.path.glob("*.db*"))


def test_calls_to_one_service_are_capped(project):
    project.faults.delay_reply("POST .*/networks ", 10, times=100)
    started = project.clock()
    project.up(stack(**{f"n{n}": net() for n in range(2 * project.limits.calls_per_service)}))
    assert 20 <= project.clock() - started < 25
