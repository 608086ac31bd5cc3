"""A guest runs a config once, however the stack's work on it is cut short."""

import itertools

import pytest

from hotplate.records import Tenant
from hotplate.service.software import Software
from tests.cloud.thoroughness import crashing_at_commits
from tests.software.helpers import SUCCESS, config, deploying, deployment, records, signal
from tests.support.templates import attr, probe, value
from tests.support.together import api_update, later, up


def test_a_process_may_die_at_any_commit(project, guests):
    def template(number):
        return deploying(config=config(str(number)), job=deployment(actions=["UPDATE"]))

    project.up(template(0))
    numbers = itertools.count(1)
    rounds = sum(
        1 for _ in crashing_at_commits(project, lambda: project.up(template(next(numbers))))
    )
    assert guests.texts == [str(number + 1) for number in range(rounds)]
    assert len(records(project)[1]) == 2


def test_an_update_that_overtakes_a_run_waits_for_that_same_run(project, guests):
    guests.seconds = 20
    _, second = project.run_together(
        up(project, deploying(), fails=None),
        later(5, api_update(project, deploying(more=value(1)))),
    )
    assert second.status == "COMPLETE"
    assert guests.actions == ["CREATE"]


def test_a_run_that_times_out_is_failed_and_then_runs_again(project, guests):
    guests.answer = lambda derived: None
    failed = project.up(deploying(), timeout_s=60, fails=True)
    assert f"the guest of server {failed.ids['box']} to run its CREATE deployment" in failed.reason
    ((record,), _) = records(project)
    assert (record.state["status"], record.state["status_reason"]) == (
        "FAILED",
        "Deployment cancelled.",
    )

    guests.answer = lambda derived: SUCCESS
    project.up(deploying())
    assert guests.actions == ["CREATE", "CREATE"]


def test_a_success_that_came_too_late_spares_a_second_run(project, guests):
    template = deploying({"out": attr("job", "deploy_stdout")})
    guests.answer = lambda derived: None
    failed = project.up(template, timeout_s=60, fails=True)
    late = {"deploy_stdout": "late"}
    project.run(lambda process: signal(process, failed.view.stack.id, failed.ids["job"], late))
    assert project.up(template).outputs == {"out": "late"}
    assert guests.actions == ["CREATE"]


def test_a_repeated_answer_does_not_finish_the_next_run(project, guests):
    made = project.up(deploying(config=config("one")))
    project.run(lambda process: signal(process, made.view.stack.id, made.ids["job"], SUCCESS))
    guests.answer = lambda derived: None
    assert "Timed out" in project.up(deploying(config=config("2")), timeout_s=9, fails=True).reason


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"status": "COMPLETE", "output_values": {"deploy_stdout": "by hand"}}, None),
        ({"status": "FAILED", "status_reason": "no luck"}, "Deployment to server failed: no luck"),
        (None, "Somebody deleted the software deployment"),
    ],
)
def test_a_run_can_be_ended_through_the_deployments_api(project, change, reason):
    async def intervene(process):
        kept = Software(process.runtime, Tenant())
        (record,) = await kept.deployments(None)
        if change:
            await kept.update_deployment(record.id, change)
        else:
            await kept.delete_deployment(record.id)

    template = deploying({"out": attr("job", "deploy_stdout")})
    result, _ = project.run_together(up(project, template, fails=bool(reason)), later(5, intervene))
    assert reason in result.reason if reason else result.outputs == {"out": "by hand"}
    project.down()
    assert records(project) == ([], [])


def test_a_failure_elsewhere_does_not_wait_for_a_silent_guest(project, guests):
    guests.answer, started = lambda derived: None, project.clock()
    failed = project.up(deploying(broken=probe(fail=True, wait_secs=5)), fails=True)
    assert "broken" in failed.reason
    assert project.clock() - started < 60
    assert [record.state["status"] for record in records(project)[0]] == ["FAILED"]


def test_a_delete_that_dies_at_any_commit_runs_its_deployment_once(project, guests):
    def make_and_delete():
        crash_after, project.crash_at_commit = project.crash_at_commit - project.commits, None
        project.up(deploying(job=deployment(actions=["DELETE"])))
        project.crash_at_commit = project.commits + crash_after
        project.down()

    rounds = sum(1 for _ in crashing_at_commits(project, make_and_delete))
    assert guests.actions == ["DELETE"] * rounds
    assert records(project) == ([], [])
