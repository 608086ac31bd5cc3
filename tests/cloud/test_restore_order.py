"""What a restore looks at before it changes anything. These need the sandbox's pretend data."""

import pytest

from tests.cloud.copy_helpers import copies_in, verbs
from tests.cloud.nova_helpers import read_server, second_image, server, volume
from tests.support.templates import ref, stack

pytestmark = pytest.mark.usefixtures("on_the_sandbox")


@pytest.fixture
def on_the_sandbox(project):
    return project.sandbox


def test_a_missing_copy_is_noticed_before_the_old_template_erases_a_disk(project):
    project.up(stack(vm=server()))
    saved = project.snapshot()
    project.up(stack(vm=server(image=second_image(project))))
    project.call("glance", "DELETE", "images", copies_in(saved)["vm"])
    refused = project.restore(saved.id, fails=True)
    assert "is gone" in refused.reason
    assert verbs(refused) == []


def test_a_server_that_was_deleted_by_hand_comes_back_at_the_first_try(project):
    gone = project.up(stack(vm=server())).ids["vm"]
    saved = project.snapshot()
    project.call("nova", "DELETE", "servers", gone)
    project.sleep(10)
    restored = project.restore(saved.id).ids["vm"]
    assert read_server(project, restored)["image"]["id"] == copies_in(saved)["vm"]


def test_a_volume_of_a_server_that_would_be_let_go_is_refused_before_any_write(project):
    project.up(stack(vm=server(), data=volume()))
    saved = project.snapshot()
    holder = server(block_device_mapping_v2=[{"volume_id": ref("data"), "boot_index": -1}])
    holder |= {"deletion_policy": "Retain"}
    ids = project.up(stack(vm=server(), data=volume(), holder=holder)).ids
    refused = project.restore(saved.id, fails=True)
    project.call("nova", "DELETE", "servers", ids["holder"])
    project.sleep(10)
    assert verbs(refused) == []
