"""A server on a root volume, with a data volume, a fixed address and a floating IP, is replaced."""

import functools

import pytest

from tests.cloud.handover_helpers import FAILING, Machine, sampled
from tests.cloud.nova_helpers import on_root, read_volume, sandbox_only, server
from tests.cloud.test_nova_disks import image_id_of, outside_volume
from tests.cloud.thoroughness import crashing_at_commits
from tests.support.templates import probe, stack


@pytest.mark.parametrize("members", [0, 2], ids=["alone", "group"])
@pytest.mark.parametrize(
    ("flag", "data_by", "floating_by"),
    [
        (True, "attachment", "port_id"),
        (True, "block device", "association"),
        (False, "attachment", "association"),
        (False, "block device", "port_id"),
    ],
)
def test_a_new_server_holds_it_all_and_so_does_the_one_that_a_rollback_makes(
    project, flag, data_by, floating_by, members
):
    machine = Machine(project, flag, data_by, floating_by, members)
    machine.apply()
    first = machine.look()

    machine.apply(user_data="new")
    second = machine.assert_replaced_since(first)

    failed = machine.apply(user_data="bad", metadata=FAILING, rollback=True, fails=True)
    assert failed.view.stack.action + "_" + failed.view.stack.status == "ROLLBACK_COMPLETE"
    machine.assert_replaced_since(second)
    assert machine.apply(user_data="new").writes == []


@pytest.mark.parametrize("data_by", sampled(["attachment"], ["block device"]))
def test_a_renamed_server_and_an_unhealthy_one_hand_it_all_over(project, data_by):
    machine = Machine(project, data_by=data_by)
    machine.apply()
    state = machine.look()

    machine.name = "renamed"
    machine.apply(metadata=FAILING, rollback=True, fails=True)
    machine.name = "vm"
    state = machine.assert_replaced_since(state)

    machine.name = "renamed"
    machine.apply()
    state = machine.assert_replaced_since(state)

    project.mark("renamed")
    machine.apply()
    machine.assert_replaced_since(state)


def test_a_rolling_update_that_fails_costs_only_one_member_its_server(project):
    machine = Machine(project, members=2, update_policy={"rolling_update": {"max_batch_size": 1}})
    machine.apply()
    servers, rest = machine.look()

    machine.apply(user_data="bad", metadata=FAILING, rollback=True, fails=True)
    after = machine.look()
    assert (len(after[0] & servers), after[1]) == (1, rest)

    machine.apply(user_data="new")
    state = machine.assert_replaced_since(after)

    project.mark("g/0/vm")
    machine.apply(user_data="new")
    after = machine.look()
    assert (len(after[0] & state[0]), after[1]) == (1, rest)


@sandbox_only
@pytest.mark.parametrize(
    ("data_by", "fails"),
    sampled(
        [("attachment", False), ("block device", True)],
        [("attachment", True), ("block device", False)],
    ),
)
def test_a_crash_at_any_commit_loses_nothing(project, data_by, fails):
    machine, rounds = Machine(project, data_by=data_by), []
    machine.apply()
    state = machine.look()

    def replace():
        metadata = FAILING if fails else None
        machine.apply(user_data=f"{len(rounds)}", metadata=metadata, rollback=True, fails=fails)

    # A crash before the rollback leaves the resumed update to fail, and a later one does not.
    project.resume = functools.partial(project.resume, fails=None if fails else False)
    for _ in crashing_at_commits(project, replace):
        state = machine.assert_replaced_since(state)
        rounds.append(state)
    assert len(rounds) > 2


def test_a_rollback_spares_an_outside_volume_that_the_failed_update_gave_to_a_server(project):
    root = outside_volume(project, imageRef=image_id_of(project))
    project.up(stack(vm=server()))
    failing = stack(vm=on_root(root=root), last=probe(fail=True, after=["vm"]))
    project.update(failing, rollback=True, fails=True)
    project.sleep(5)
    assert read_volume(project, root)["status"] == "available"
