"""Suspend, resume, check, marking and snapshots, with a type whose cloud is a dictionary."""

import contextlib

import pytest

from hotplate.problems import BadInput, Busy, NotSupported, WrongState
from hotplate.records import Action
from hotplate.sdk import Observation, Properties, ResourceError, ResourceType, prop
from tests.support.process import Crashed
from tests.support.templates import net, probe, resource, stack
from tests.support.together import acting, later, statuses, up


class DiskProperties(Properties):
    label: str = prop("Its name in the log.", default="")
    copy_of: str = prop("The disk to copy.", default="")


class World:
    def __init__(self):
        self.contents, self.log, self.refusing = {}, [], set()


@pytest.fixture
def world(project):
    world = World()

    class Disk(ResourceType):
        name = "OS::Test::Disk"
        properties = DiskProperties

        async def create(self):
            self._step("create")
            world.contents[self.context.marker] = world.contents.get(self.props.copy_of, "")
            return self.context.marker

        async def find(self):
            return self.context.marker if self.context.marker in world.contents else None

        async def observe(self):
            return Observation.ready() if self.id in world.contents else Observation.gone()

        async def delete(self):
            self._step("delete")
            await self.context.sleep(2, "the disk")
            world.contents.pop(self.id, None)

        async def suspend(self):
            await self.context.sleep(1, "the disk")
            self._step("suspend")

        async def resume(self):
            await self.context.sleep(1, "the disk")
            self._step("resume")

        async def copy(self):
            return Copy, {"copy_of": self.id, "label": "copy"}

        async def check_restore(self, copy_id):
            self._step("be restored")

        async def restore(self, copy_id):
            world.contents[self.id] = world.contents[copy_id]

        def _step(self, verb):
            if (verb, self.props.label) in world.refusing:
                raise ResourceError(f"It will not {verb}.")
            world.log.append((verb, self.props.label))

    class Copy(Disk):
        name = "OS::Test::Copy"
        is_helper = True

    project.extra_types += [Disk, Copy]
    project.afterwards(lambda: world.contents and pytest.fail(f"{world.contents} leaked"))
    yield world
    world.refusing.clear()


def disk(label="a", **more):
    return resource("Test::Disk", label=label, **more)


def test_users_are_suspended_first_and_resumed_last(project, world):
    project.up(stack(a=disk("a"), b=disk("b", after=["a"])))
    assert set(project.act("SUSPEND").statuses.values()) == {"SUSPEND_COMPLETE"}
    project.act("CHECK")
    assert "suspended" in project.refusal(stack(a=disk("a")))
    assert project.act("RESUME").status == "RESUME_COMPLETE"
    assert world.log[2:] == [("suspend", "b"), ("suspend", "a"), ("resume", "a"), ("resume", "b")]


def test_a_failed_suspend_names_its_cause_and_spares_what_is_still_in_use(project, world):
    project.up(stack(a=disk("a"), b=disk("b", after=["a"])))
    world.refusing.add(("suspend", "b"))
    result = project.act("SUSPEND", fails=True)
    assert result.reason == "Resource SUSPEND failed: b (template.yaml): It will not suspend."
    assert result.statuses == {"a": "CREATE_COMPLETE", "b": "SUSPEND_FAILED"}


def test_actions_queue_behind_a_running_operation(project):
    project.run_together(
        up(project, stack(a=probe(wait_secs=20))),
        later(5, acting(project, lambda actions, root: actions.act(root, Action.CHECK))),
        later(6, acting(project, lambda actions, root: actions.act(root, Action.SUSPEND))),
    )
    assert statuses(project)[1::2] == ["CREATE_COMPLETE", "CHECK_COMPLETE", "SUSPEND_COMPLETE"]


def test_a_delete_drops_the_queue(project):
    *_, deleted = project.run_together(
        up(project, stack(a=probe(wait_secs=-1)), fails=True),
        later(5, acting(project, lambda actions, root: actions.snapshot(root, None))),
        later(6, project.down_in),
    )
    assert deleted.view.operation.action == "DELETE"


def test_check_finds_what_is_gone_and_the_next_update_makes_it_again(project):
    template = stack(n=net(), other=net())
    before = project.up(template)
    project.call("neutron", "DELETE", "networks", before.ids["n"])
    checked = project.act("CHECK", fails=True)
    assert checked.statuses == {"n": "CHECK_FAILED", "other": "CHECK_COMPLETE"}
    assert checked.writes == []
    after = project.up(template)
    assert after.ids["n"] != before.ids["n"]
    assert after.ids["other"] == before.ids["other"]


@pytest.mark.parametrize("action", ["CHECK", "SUSPEND", "RESUME"])
def test_an_action_does_not_make_a_failed_stack_look_well(project, action):
    project.up(stack(a=probe()))
    project.up(stack(a=probe(fail=True)), fails=True)
    assert "last change did not succeed" in project.act(action, fails=True).reason


def test_an_action_is_not_a_revision_to_roll_back_to(project):
    before = project.create(stack(a=probe(value="good")))
    project.update(stack(a=probe(value="bad"), b=probe(fail=True)), fails=True)
    project.act("CHECK", fails=True)
    after = project.update(stack(a=probe(fail=True)), rollback=True, fails=True)
    assert after.view.root.revision_id == before.view.root.revision_id


def test_a_resource_marked_unhealthy_is_replaced_unless_that_is_taken_back(project):
    template = stack(a=net(), b=net())
    before = project.up(template)
    project.mark("a")
    project.mark("b")
    project.mark("b", unhealthy=False)
    project.act("RESUME")
    after = project.up(template)
    assert [(step.path, step.cause) for step in after.steps] == [("a", "it was marked unhealthy")]
    assert project.leftovers() == {("networks", after.ids["a"]), ("networks", before.ids["b"])}


def test_a_mark_can_be_taken_back_after_a_failed_action(project, world):
    before = project.up(stack(a=disk()))
    project.mark("a")
    world.refusing.add(("create", "copy"))
    project.snapshot(fails=True)
    project.mark("a", unhealthy=False)
    assert project.up(stack(a=disk())).ids == before.ids


def test_marking_waits_for_the_running_operation(project):
    mark = acting(project, lambda actions, root: actions.mark(root, "a", unhealthy=True, reason=""))
    with pytest.raises(Busy):
        project.run_together(up(project, stack(a=probe(wait_secs=10))), later(5, mark))


def test_a_signal_to_a_type_that_takes_none_is_refused(project):
    project.up(stack(a=probe()))
    with pytest.raises(NotSupported):
        project.run(acting(project, lambda actions, root: actions.signal(root, "a", {})))


def test_restore_brings_back_the_template_and_the_data(project, world):
    before = project.up(stack(a=disk("a"), b=disk("b")))
    world.contents |= {before.ids["a"]: "first", before.ids["b"]: "second"}
    snapshot = project.snapshot()
    world.contents[before.ids["a"]] = "spoilt"
    updated = project.up(stack(a=disk("a"), c=disk("c")))
    assert [step.path for step in updated.steps] == ["c", "b"]

    restored = project.restore(snapshot.id)
    assert restored.ids["a"] == before.ids["a"]
    assert {path: world.contents[id] for path, id in restored.ids.items()} == {
        "a": "first",
        "b": "second",
    }
    assert project.up(stack(a=disk("a"), b=disk("b"))).steps == []


def test_deleting_a_snapshot_deletes_only_its_copies_and_leaves_the_status(project, world):
    project.up(stack(a=disk()))
    first, second = project.snapshot(), project.snapshot()
    project.delete_snapshot(first.id)
    assert [one.id for one in project.snapshots()] == [second.id]
    assert len(world.contents) == 2
    assert second.resources["a"]["copy_id"] in world.contents
    assert statuses(project)[-1] == "SNAPSHOT_COMPLETE"


def test_an_update_only_postpones_a_snapshots_deletion(project, world):
    project.up(stack(a=disk()))
    snapshot = project.snapshot()
    project.run(acting(project, lambda actions, root: actions.delete_snapshot(root, snapshot.id)))
    project.up(stack(a=disk(), b=probe()))
    assert project.snapshots() == []
    assert len(world.contents) == 1


def test_a_copy_that_cannot_be_deleted_keeps_its_snapshot_in_sight(project, world):
    project.up(stack(a=disk()))
    snapshot = project.snapshot()
    world.refusing.add(("delete", "copy"))
    project.delete_snapshot(snapshot.id, fails=True)
    [left] = project.snapshots()
    assert (left.action, left.status) == ("DELETE", "FAILED")
    assert "It will not delete." in left.reason


def test_snapshots_outlast_a_delete_that_fails(project, world):
    project.up(stack(a=disk()))
    snapshot = project.snapshot()
    world.refusing.add(("delete", "a"))
    project.down(fails=True)
    assert project.snapshots() == [snapshot]


@pytest.mark.parametrize(
    "ahead", [[Action.SNAPSHOT], [Action.CHECK, Action.SNAPSHOT], [Action.RESUME]]
)
def test_an_update_does_not_pass_what_its_caller_counts_on(project, ahead):
    async def ask(actions, root):
        for action in ahead:
            is_snapshot = action is Action.SNAPSHOT
            await (actions.snapshot(root, None) if is_snapshot else actions.act(root, action))

    project.up(stack(a=probe()))
    project.run(acting(project, ask))
    with pytest.raises(Busy, match=ahead[-1]):
        project.up(stack())
    project.resume()
    project.up(stack())


def test_a_stack_that_matches_no_template_has_no_snapshot(project, world):
    project.up(stack(a=disk()))
    project.up(stack(bad=probe(fail=True)), fails=True)
    assert project.snapshot(fails=True).status == "FAILED"
    assert len(world.contents) == 1


def test_a_restore_that_is_refused_deletes_nothing(project, world):
    project.up(stack(a=disk()))
    snapshot = project.snapshot()
    newer = project.up(stack(a=disk(), b=disk("b"))).ids["b"]
    world.refusing.add(("be restored", "a"))
    project.restore(snapshot.id, fails=True)
    assert newer in world.contents


def test_a_restore_cannot_be_rolled_back(project, world):
    project.up(stack(a=disk()))
    snapshot = project.snapshot()
    project.with_root(lambda stacks, root: stacks.restore(root, snapshot.id))
    with pytest.raises(WrongState, match="RESTORE_IN_PROGRESS"):
        project.run(acting(project, lambda actions, root: actions.cancel(root, rollback=True)))


def test_a_failed_snapshot_cannot_be_restored(project, world):
    project.up(stack(a=disk()))
    world.refusing.add(("create", "copy"))
    snapshot = project.snapshot(fails=True)
    assert "a (template.yaml): It will not create." in snapshot.reason
    with pytest.raises(WrongState, match="CREATE_FAILED"):
        project.restore(snapshot.id)


def test_a_snapshot_makes_one_copy_whenever_it_crashes(project, world):
    project.up(stack(a=disk()))
    for commit in range(2, 100):
        project.crash_at_commit = project.commits + commit
        with contextlib.suppress(Crashed):
            project.snapshot()
            break
        project.crash_at_commit = None
        project.resume()
        assert len(world.contents) == 1 + len(project.snapshots())
    assert 5 < commit < 99


def test_templates_cannot_name_a_helper_type(project, world):
    with pytest.raises(BadInput, match="no resource type"):
        project.up(stack(a=resource("Test::Copy")))
