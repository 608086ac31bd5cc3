"""A server's dispatch, which runs stacks that nobody is waiting on."""

import asyncio

import pytest

from hotplate.cloud.errors import CloudError
from hotplate.dispatch.background import Background
from hotplate.engine.work import Work
from tests.support.process import Crashed
from tests.support.templates import net, probe, stack
from tests.support.together import acting, history, later, up

TEMPLATE = stack(n=net(), a=probe(wait_secs=5, after=["n"]))


def serving(project, seconds, *, cloud="sandbox", errors=()):
    errors = iter(errors)

    async def command(process):
        async def cloud_for(root):
            if (error := next(errors, False)) is None:
                return None
            if error:
                raise error
            return await project.connect(process, cloud, None)

        async with Background(process.runtime, project.home.locks, cloud_for).running():
            await asyncio.sleep(seconds)

    return command


@pytest.fixture
def interrupted(project):
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.up(TEMPLATE, timeout_s=100)


def test_it_resumes_what_it_finds_and_hands_over_when_it_stops(project, interrupted):
    project.run(serving(project, 2))
    assert project.view().stack.status == "IN_PROGRESS"
    project.run(serving(project, 10))
    assert project.view().stack.status == "COMPLETE"
    assert len(project.leftovers()) == 1


def test_it_takes_over_from_a_command_that_dies(project):
    project.faults.crash_after("POST .*/networks ")
    with pytest.raises(Crashed):
        project.run_together(serving(project, 20), later(1, up(project, TEMPLATE)))
    assert project.view().stack.status == "COMPLETE"


def test_it_leaves_a_stack_of_another_project_alone(project, interrupted):
    before = project.view()
    project.run(serving(project, 300, cloud="sandbox-other"))
    assert project.view() == before


def test_it_asks_again_about_a_stack_that_was_not_its_own(project, interrupted):
    project.run(serving(project, 60, errors=[None]))
    assert project.view().stack.status == "COMPLETE"


def test_it_waits_for_a_keystone_that_is_down(project, interrupted):
    project.run(serving(project, 60, errors=[CloudError("down", transient=True)] * 5))
    assert project.view().stack.status == "COMPLETE"


@pytest.mark.parametrize("transient", [False, True])
def test_it_fails_an_operation_that_it_will_never_log_in_for(project, interrupted, transient):
    project.run(serving(project, 200, errors=[CloudError("No way in", transient=transient)] * 999))
    assert history(project)[-1] == ("CREATE_FAILED", "Stack CREATE failed: No way in")


def test_a_cancel_needs_no_cloud(project, interrupted):
    project.run_together(
        serving(project, 30, errors=[CloudError("down", transient=True)] * 999),
        later(5, acting(project, lambda actions, root: actions.cancel(root, rollback=False))),
    )
    assert history(project)[-1] == ("CREATE_FAILED", "Stack CREATE cancelled")


def test_a_bug_in_the_engine_fails_the_operation(project, interrupted, monkeypatch):
    async def broken(self):
        raise KeyError("a secret")

    with monkeypatch.context() as patch:
        patch.setattr(Work, "do", broken)
        project.run(serving(project, 10))
    assert history(project)[-1] == ("CREATE_FAILED", "Stack CREATE failed: Unexpected KeyError.")
