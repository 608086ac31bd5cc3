"""Wait conditions and their handles, on virtual time."""

import asyncio
import contextlib
import itertools
import json
import os

import pytest

from hotplate.problems import BadInput, Busy
from hotplate.service.metadata import metadata_for_user
from hotplate.store import signals
from tests.support.guests import aws, cfn_condition, cfn_handle, cfn_report, condition, handle
from tests.support.process import Crashed
from tests.support.templates import attr, probe, ref, resource, stack, value
from tests.support.together import later, sending, up


def waiting(**options):
    return stack({"data": attr("wait", "data")}, handle=handle(), wait=condition(**options))


def up_with(project, template, *bodies, **options):
    commands = up(project, template, **options), later(5, sending(project, *bodies))
    return project.run_together(*commands)[0]


def data_of(result):
    return json.loads(result.outputs["data"])


def test_reports_are_counted_by_id_and_numbered_where_they_have_none(project):
    first = [None, {"id": 7, "data": "old"}, {"id": "7", "data": {"a": 1}}]
    result, *_ = project.run_together(
        up(project, waiting(count=3)),
        later(5, sending(project, *first)),
        later(60, sending(project, {"reason": "last", "data": "x"})),
    )
    assert data_of(result) == {"1": None, "7": {"a": 1}, "3": "x"}
    assert project.with_root(lambda stacks, root: metadata_for_user(stacks, root, "handle")) == {
        "1": {"status": "SUCCESS", "reason": "Signal 1 received", "data": None},
        "7": {"status": "SUCCESS", "reason": "Signal 3 received", "data": {"a": 1}},
        "3": {"status": "SUCCESS", "reason": "last", "data": "x"},
    }
    told = [event.reason for event in result.events if event.action == "SIGNAL"]
    assert len(told) == 4 and told[-1] == "Signal: status:SUCCESS reason:last"


def test_a_hidden_parameter_that_a_guest_echoes_is_masked_in_its_event(project):
    hidden = {"password": {"type": "string", "hidden": True, "default": "open-sesame"}}
    template = waiting(count=2) | {"parameters": hidden}
    reports = [{"reason": f"{'x' * padding} open-sesame"} for padding in (1, 217)]
    result = up_with(project, template, *reports)
    short, cut = [event.reason for event in result.events if event.action == "SIGNAL"]
    assert short == "Signal: status:SUCCESS reason:x ******"
    assert cut.endswith("x ******")


def test_a_report_without_an_id_never_overwrites_one_with(project):
    result = up_with(project, waiting(count=2), {"id": "2", "data": "named"}, {"data": "not"})
    assert data_of(result) == {"2": "named", "3": "not"}


def test_a_late_report_changes_nothing_that_used_the_data(project):
    template = waiting()
    template["resources"]["user"] = probe(update_replace_value=attr("wait", "data"))
    before = up_with(project, template, {"data": "first"})
    project.run(sending(project, {"data": "late"}))
    after = project.up(template)
    assert after.ids == before.ids and data_of(after) == {"1": "first"}


def test_raising_the_count_waits_for_the_rest_with_a_new_timeout(project):
    before = up_with(project, waiting(), {"id": "a"})
    project.sleep(3600)
    after = up_with(project, waiting(count=2), {"id": "b"})
    assert after.ids == before.ids and data_of(after) == {"a": None, "b": None}


def test_a_failure_fails_one_operation_and_the_next_waits_again(project):
    failed = up_with(project, waiting(), {"status": "FAILURE", "reason": "no disk"}, fails=True)
    assert "WaitConditionFailure: no disk" in failed.reason
    again = up_with(project, waiting(), {"status": "FAILURE", "reason": "no net"}, fails=True)
    assert again.reason.endswith("WaitConditionFailure: no net")
    assert data_of(up_with(project, waiting(), {"data": "ok"})) == {"3": "ok"}


def test_a_failure_in_cfn_signals_spelling_is_not_taken_for_a_success(project):
    failed = up_with(project, waiting(), cfn_report(status="FAILURE"), fails=True)
    assert failed.reason.endswith("WaitConditionFailure: so")
    assert data_of(up_with(project, waiting(), {"data": "ok"})) == {"2": "ok"}


def test_a_failure_elsewhere_is_reported_without_waiting_for_the_timeout(project):
    template = stack(handle=handle(), wait=condition(), server=probe(wait_secs=5, fail=True))
    started, result = project.clock(), project.up(template, fails=True)
    assert result.reason.startswith("Resource CREATE failed: server")
    assert "more failed" not in result.reason
    assert result.statuses["wait"] == "CREATE_FAILED" and project.clock() - started < 10


def test_a_failure_reaches_every_condition_on_the_handle(project):
    started, template = project.clock(), stack(handle=handle(), a=condition(), b=condition())
    result = up_with(project, template, {"status": "FAILURE"}, fails=True)
    assert result.statuses["a"] == result.statuses["b"] == "CREATE_FAILED"
    assert project.clock() - started < 10


def test_the_timeout_counts_across_a_restart_and_says_how_many_came(project):
    async def killed(process):
        await later(100, lambda _: crash(process))(process)

    async def crash(process):
        victim.crash()

    async def run(process):
        nonlocal victim
        victim = process
        await up(project, waiting(count=2))(process)

    victim, started = None, project.clock()
    with pytest.raises(Crashed):
        project.run_together(run, later(5, sending(project, {})), killed)
    assert project.view().resources[1].wait.seen == "1 of 2 received"
    result = project.resume(fails=True)
    assert "WaitConditionTimeout: 1 of 2 received" in result.reason
    assert 300 <= project.clock() - started < 305


def test_an_update_handle_makes_every_update_wait_anew(project):
    renewed = resource("Heat::UpdateWaitConditionHandle")
    template = stack({"data": attr("wait", "Data")}, handle=renewed, wait=cfn_condition())
    before = up_with(project, template, cfn_report(data="one"))
    after = up_with(project, template, cfn_report(data="two"))
    assert (data_of(before), data_of(after)) == ({"1": "one"}, {"1": "two"})
    assert after.ids["handle"] != before.ids["handle"]


@pytest.mark.parametrize(
    ("definition", "bodies"),
    [
        (handle(), [{"state": "FAILURE"}, [], "SUCCESS", {"status": "ok"}, {"id": {}}]),
        (
            cfn_handle(),
            [None, {"Status": "SUCCESS"}, cfn_report() | {"x": 1}, cfn_report(status=[])],
        ),
    ],
)
def test_a_malformed_report_is_refused_and_not_kept(project, definition, bodies):
    project.up(stack(handle=definition))
    for body in bodies:
        with pytest.raises(BadInput, match="Metadata format invalid"):
            project.run(sending(project, body))
    assert project.with_root(lambda stacks, root: metadata_for_user(stacks, root, "handle")) == {}


@pytest.mark.parametrize(("limit", "most"), [("MOST_SIGNALS", 2), ("MOST_BYTES", 500)])
def test_an_inbox_is_bounded(project, monkeypatch, limit, most):
    monkeypatch.setattr(signals, limit, most)
    project.up(stack(handle=handle()))
    project.run(sending(project, *[{"data": "x" * 100}] * 2))
    with pytest.raises(Busy, match="inbox of handle is full"):
        project.run(sending(project, {"data": "x" * 100}))


def test_a_new_public_url_does_not_change_what_guests_were_given(project):
    project.public_url = "https://old.invalid/heat"
    user = probe(update_replace_value=attr("handle", "curl_cli"))
    template = stack({"at": attr("handle", "endpoint")}, handle=handle(), user=user)
    before = project.up(template)
    assert before.outputs["at"].startswith("https://old.invalid/heat/v1/")
    for project.public_url in ("https://new.invalid", None):
        after = project.up(template)
        assert (after.ids, after.outputs) == (before.ids, before.outputs)


def test_credentials_are_masked_in_events_and_not_stored_in_the_clear(project):
    outputs = {"token": attr("handle", "token")}
    result = project.up(stack(outputs, handle=handle(), user=value(attr("handle", "curl_cli"))))
    secret = result.outputs["token"].rpartition("-")[2]
    assert result.view.stack.outputs["token"].value.secret
    assert secret not in repr(result.events)
    assert all(secret.encode() not in file.read_bytes() for file in project.home.path.glob("*.db*"))


def test_an_adopted_condition_keeps_its_data_and_waits_for_nothing(project):
    before = up_with(project, waiting(), {"data": "kept"})
    after = project.adopt(waiting(), project.abandon())
    assert after.outputs == before.outputs


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (handle("ZAQAR_SIGNAL"), "no signals through Zaqar"),
        (aws("IAM::User", Policies=[{"PolicyName": "x"}]), "policy documents are not supported"),
        (aws("IAM::User", LoginProfile={"Password": "x"}), "no passwords"),
        (aws("IAM::User", Groups=["x"]), "no groups"),
        (aws("IAM::User", Path="/x/"), "no paths"),
        (resource("Heat::AccessPolicy", AllowedResources=["onee"]), "'onee'. Did you mean 'one'"),
        (resource("Heat::AccessPolicy", AllowedResources=[{}]), "must be a resource's name"),
    ],
)
def test_what_could_not_work_is_refused(project, definition, message):
    assert message in project.refusal(stack(one=definition))


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (condition("other"), "is not a wait handle"),
        (aws("IAM::AccessKey", UserName=ref("other")), "does not refer to an AWS::IAM::User"),
        (aws("IAM::User", Policies=[ref("other")]), "does not refer to an AccessPolicy"),
    ],
)
def test_a_reference_to_the_wrong_kind_of_resource_fails_at_once(project, definition, message):
    assert message in project.up(stack(other=value(1), one=definition), fails=True).reason


@pytest.mark.skipif(not os.environ.get("HOTPLATE_TEST_EXHAUSTIVE"), reason="a long sweep")
def test_a_kill_at_any_commit_loses_no_answered_signal(project):
    template, answered = waiting(count=2), set()

    async def guests(process):
        for sender in "ab":
            await asyncio.sleep(5)
            with contextlib.suppress(BadInput):  # The handle was never made.
                await sending(project, {"id": sender})(process)
                answered.add(sender)

    for commit in itertools.count(1):
        answered.clear()
        project.crash_at_commit = project.commits + commit
        with contextlib.suppress(Crashed):
            project.run_together(up(project, template, fails=None), guests)
        was_killed = project.commits >= project.crash_at_commit
        project.crash_at_commit = None
        result = up_with(project, template, *({"id": one} for one in "ab" if one not in answered))
        assert data_of(result) == {"a": None, "b": None}, commit
        project.down()
        if not was_killed:
            break
    assert commit > 5
