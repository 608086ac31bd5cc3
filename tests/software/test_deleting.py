"""A DELETE deployment runs from its record alone, and never holds a delete up for good."""

import pytest

from hotplate.engine.context import InstanceContext
from tests.cloud.nova_helpers import IMAGE, act, server, volume
from tests.software.helpers import FAILURE, SUCCESS, config, deploying, deployment, inputs, records
from tests.support.templates import ref, resource, stack
from tests.support.together import later

ON_DELETE = deployment(actions=["DELETE"], input_values={"node": "n1"})
VM = server(user_data_format="SOFTWARE_CONFIG")


def notes(result):
    return [event.reason for event in result.events if event.reason.startswith("Going on without")]


def test_it_runs_though_its_config_is_gone(project, guests):
    shared = project.up(deploying(job=None), name=f"{project.name}-shared")
    on_delete = deployment(
        config=shared.ids["config"], server=shared.ids["box"], actions=["DELETE"]
    )
    project.up(stack(job=on_delete))
    project.up(deploying(job=None, config=None), name=f"{project.name}-shared")
    project.down()
    assert (guests.actions, guests.texts) == (["DELETE"], ["install"])


def test_it_runs_before_a_replaced_server_goes(project, guests):
    def template(text):
        vm = server(user_data_format="SOFTWARE_CONFIG", user_data=text)
        return deploying(box=vm, job=ON_DELETE)

    old = project.up(template("#!/bin/sh\n"))
    replaced = project.up(template("#!/bin/bash\n"))
    assert [inputs(derived)["deploy_server_id"] for derived in guests.ran] == [old.ids["box"]]
    deletions = [(e.path, e.status) for e in replaced.events if e.action == "DELETE"]
    assert deletions.index(("job", "COMPLETE")) < deletions.index(("box", "IN_PROGRESS"))


@pytest.mark.parametrize("in_group", [False, True])
def test_it_runs_before_a_server_goes_early_to_free_its_boot_volume(project, guests, in_group):
    def template(text):
        disks = [{"volume_id": ref("disk"), "boot_index": 0}]
        vm = server(
            user_data_format="SOFTWARE_CONFIG",
            user_data=text,
            block_device_mapping_v2=disks,
            image=None,
        )
        group = resource(
            "Heat::SoftwareDeploymentGroup",
            servers={"a": ref("box")},
            config=ref("config"),
            actions=["DELETE"],
        )
        job = group if in_group else ON_DELETE
        return deploying(box=vm, disk=volume(image=IMAGE), job=job)

    old = project.up(template("#!/bin/sh\n"))
    assert notes(project.up(template("#!/bin/bash\n"))) == []
    assert [inputs(derived)["deploy_server_id"] for derived in guests.ran] == [old.ids["box"]]


@pytest.mark.parametrize("answer", [FAILURE, None])
def test_one_that_fails_or_times_out_stops_only_the_first_delete(project, guests, answer):
    project.up(deploying(job=ON_DELETE))
    guests.answer = lambda derived: answer
    failed = project.down(timeout_s=60, fails=True)
    assert failed.reason.endswith("Run the command again to go on without it.")
    assert "box" in failed.ids

    assert notes(project.down()) == [
        "Going on without its DELETE deployment, because that failed or ran out of time before."
    ]
    assert guests.actions == ["DELETE"]
    assert records(project) == ([], [])


def test_a_repeated_delete_does_not_cut_it_short(project, guests):
    project.up(deploying(job=ON_DELETE))
    guests.seconds, started = 20, project.clock()
    _, second = project.run_together(
        lambda process: project.down_in(process, fails=None), later(5, project.down_in)
    )
    assert project.clock() - started > 20
    assert (guests.actions, notes(second)) == (["DELETE"], [])


def test_it_is_skipped_if_somebody_deleted_the_server(project, guests):
    made = project.up(deploying(box=VM, job=ON_DELETE))
    project.call("nova", "DELETE", "servers", made.ids["box"])
    guests.answer = lambda derived: None
    assert notes(project.down()) == [
        "Going on without its DELETE deployment, because the server is gone."
    ]


def test_it_is_skipped_if_the_servers_stack_is_gone(project, guests):
    other = f"{project.name}-box"
    box = project.up(stack(box=resource("Heat::DeployedServer")), name=other).ids["box"]
    project.up(stack(config=config(), job=deployment(server=box, actions=["DELETE"])))
    project.down(name=other)
    assert "the server is gone" in notes(project.down())[0]
    assert guests.ran == []


@pytest.mark.parametrize("is_started", [True, False])
def test_a_stopped_server_fails_the_delete_at_once_and_only_once(project, guests, is_started):
    box = project.up(deploying(box=VM, job=ON_DELETE)).ids["box"]
    act(project, box, "os-stop", until="SHUTOFF")
    assert f"cannot run, because server {box} is SHUTOFF" in project.down(fails=True).reason
    if is_started:
        act(project, box, "os-start", until="ACTIVE")
    assert len(notes(project.down())) == (0 if is_started else 1)
    assert guests.actions == (["DELETE"] if is_started else [])


def test_a_guest_that_never_answered_gets_five_minutes(project, guests):
    project.sandbox  # noqa: B018 - it needs virtual time
    guests.answer = lambda derived: None
    project.up(deploying(job=deployment(actions=["CREATE", "DELETE"])), timeout_s=9, fails=True)
    started = project.clock()
    assert "has never answered" in notes(project.down(timeout_s=3600))[0]
    assert 300 <= project.clock() - started < 310
    assert guests.actions == ["CREATE", "DELETE"]


def test_an_update_after_a_failed_delete_installs_it_again(project, guests):
    template = deploying(job=deployment(actions=["CREATE", "DELETE"]))
    project.up(template)
    guests.answer = lambda derived: FAILURE
    project.down(fails=True)
    guests.answer = lambda derived: SUCCESS
    project.up(template)
    assert guests.actions == ["CREATE", "DELETE", "CREATE"]


def test_a_warning_from_long_ago_does_not_let_a_delete_skip_it(project, guests):
    template = deploying(box=VM, job=ON_DELETE)
    act(project, project.up(template).ids["box"], "os-stop", until="SHUTOFF")
    project.down(fails=True)
    project.up(template)
    assert "is SHUTOFF" in project.down(fails=True).reason


def test_with_nobody_listening_a_delete_fails_at_once_and_only_once(project, guests, monkeypatch):
    project.up(deploying(job=ON_DELETE))
    monkeypatch.setattr(InstanceContext, "is_reachable", False)
    assert "because Hotplate has no --public-url" in project.down(fails=True).reason
    assert "has no --public-url" in notes(project.down())[0]
    assert guests.ran == []
