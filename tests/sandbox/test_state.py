"""The sandbox keeps its state across runs, crashes and processes, and repeats itself exactly."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hotplate.sandbox import Sandbox
from tests.contract.client import FakeClock, SandboxWire
from tests.contract.cloud import Cloud

WORKER = """
import sys
from pathlib import Path
from hotplate.sandbox import Sandbox
from tests.contract.client import SandboxWire
from tests.contract.cloud import Cloud

print("ready", flush=True)
input()
cloud = Cloud(SandboxWire(Sandbox(Path(sys.argv[1])), account="demo"))
(network_id,) = cloud.neutron.ids("/networks", {"name": "private"})
for _ in range(int(sys.argv[2])):
    print(cloud.make("port", network_id=network_id)["id"], flush=True)
"""


def start_workers(path, *port_counts):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    root = Path(__file__).parents[2]
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, path, str(count)], cwd=root, **pipes)
        for count in port_counts
    ]
    assert [worker.stdout.readline() for worker in workers] == ["ready\n"] * len(workers)
    for worker in workers:
        worker.stdin.write("go\n")
    return workers


@pytest.fixture
def open_cloud():
    boxes = []

    def open_cloud(path, clock=None, seed=1):
        clock = clock or FakeClock()
        boxes.append(Sandbox(path, now=clock, rng=None if seed is None else random.Random(seed)))
        return Cloud(SandboxWire(boxes[-1], clock, "demo"))

    yield open_cloud
    for box in boxes:
        box.close()


def test_a_build_goes_on_after_the_sandbox_is_opened_again(tmp_path, open_cloud):
    first = open_cloud(tmp_path / "new folder" / "sandbox.db")
    first.wire.box.configure(soft_delete=True)
    server = first.boot().content
    first.wire.box.close()
    second = open_cloud(tmp_path / "new folder" / "sandbox.db", first.wire.now)
    assert second.wire.project_id == first.wire.project_id
    second.wait_server(server, "ACTIVE")
    second.nova.delete(f"/servers/{server['id']}")
    second.wait_server(server, "SOFT_DELETED")


def test_the_same_seed_on_the_same_file_makes_new_ids(tmp_path, open_cloud):
    clouds = [open_cloud(tmp_path / "sandbox.db") for _ in range(3)]
    assert len({cloud.make("network")["id"] for cloud in clouds}) == 3


def test_two_sandboxes_have_different_projects_and_tokens(tmp_path, open_cloud):
    one, two = (open_cloud(tmp_path / name, seed=None) for name in ("one.db", "two.db"))
    assert one.wire.project_id != two.wire.project_id
    assert one.nova.get("/servers", headers={"X-Auth-Token": two.wire.token}).status == 401


def test_a_seed_and_a_clock_decide_everything(open_cloud):
    def run(seed):
        cloud = open_cloud(None, seed=seed)
        return cloud.server(name="vm", networks="auto")

    assert run(1) == run(1)
    assert run(1) != run(2)


def test_one_late_look_sees_what_steady_polling_sees(open_cloud):
    def history(polls):
        cloud = open_cloud(None)
        server = cloud.boot(metadata={"lab_build_seconds": "5"}).content
        for _ in range(polls):
            cloud.wire.sleep(100 / polls)
            seen = cloud.read("server", server)
        return seen["status"], seen["updated"], seen["OS-SRV-USG:launched_at"]

    assert history(1) == history(500)


def test_processes_that_start_together_share_one_cloud(tmp_path, open_cloud):
    workers = start_workers(tmp_path / "sandbox.db", 100, 100, 100)
    made = [id_ for worker in workers for id_ in worker.communicate()[0].split()]
    assert [worker.returncode for worker in workers] == [0, 0, 0]
    cloud = open_cloud(tmp_path / "sandbox.db")
    ports = cloud.neutron.get("/ports").content
    assert sorted(port["id"] for port in ports) == sorted(made)
    assert len({port["fixed_ips"][0]["ip_address"] for port in ports}) == 300
    assert len(cloud.neutron.ids("/networks")) == 2


def test_what_was_answered_survives_a_kill(tmp_path, open_cloud):
    (worker,) = start_workers(tmp_path / "sandbox.db", 1000)
    answered = {worker.stdout.readline().strip() for _ in range(20)}
    worker.kill()
    worker.communicate()
    assert answered <= set(open_cloud(tmp_path / "sandbox.db").neutron.ids("/ports"))


def test_a_refused_request_changes_nothing(cloud):
    subnet, volume = cloud.subnet(), cloud.volume(imageRef=cloud.image)
    twin = {"network_id": subnet["network_id"], "fixed_ips": [{"ip_address": "10.61.0.9"}]}
    assert cloud.neutron.post("/ports", {"ports": [twin, twin]}).status == 409
    assert cloud.neutron.ids("/ports") == []
    disk = {"source_type": "volume", "destination_type": "volume", "uuid": volume["id"]}
    assert cloud.boot(block_device_mapping_v2=[disk | {"boot_index": 0}, disk]).status == 400
    assert cloud.read("volume", volume)["status"] == "available"


def test_a_file_from_a_newer_release_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sandbox.db")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="newer Hotplate"):
        Sandbox(tmp_path / "sandbox.db")


def test_importing_needs_only_the_standard_library():
    program = (
        "import sys; before = set(sys.modules); import hotplate.sandbox.server;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(imported) - sys.stdlib_module_names == {"hotplate"}


def test_a_request_does_no_more_work_in_a_fuller_cloud(cloud):
    subnet = cloud.subnet("10.64.0.0/16")
    cloud.router(subnet)

    def fill(count):
        for _ in range(count):
            cloud.boot(networks=[{"uuid": subnet["network_id"]}], tags=["filler"])
            cloud.cinder.post("/volumes", {"volume": {"size": 1, "metadata": {"marker": "no"}}})
        cloud.wire.sleep(5)
        cloud.nova.get("/flavors")

    def work(marker):
        """Count SQLite's instructions for one server's life, polled by marker."""
        ticks = []
        database = cloud.wire.box._store._db
        database.set_progress_handler(lambda: ticks.append(1), 10)
        port = cloud.port(subnet, description=marker)
        cloud.make("floatingip", floating_network_id=cloud.public, port_id=port["id"])
        server = cloud.server(networks=[{"port": port["id"]}], tags=[marker])
        cloud.attach(server, cloud.volume(metadata={"marker": marker}))
        assert cloud.neutron.ids("/ports", {"description": marker}) == [port["id"]]
        assert cloud.nova.ids("/servers/detail", {"tags": marker}) == [server["id"]]
        assert len(cloud.cinder.ids("/volumes", {"metadata": str({"marker": marker})})) == 1
        assert len(cloud.nova.ids("/servers", {"limit": 5})) == 5
        cloud.destroy(server)
        database.set_progress_handler(None, 0)
        return len(ticks)

    fill(250)
    before = work("first")
    fill(1000)
    assert work("second") < before * 1.05
