"""What an update adds can be reached by its guests while that update runs."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.guests import aws, cfn_condition, cfn_handle, cfn_report, described, metadata_in
from tests.support.heat_api import delete, got, hooks, hot, outputs, resources
from tests.support.server import wait_until
from tests.support.templates import attr, ref, resource, stack, value


class Update:
    """Adds a server, a config, a handle and a condition. The guest knows only its user data."""

    def __init__(self, api, *, count=1, held=()):
        self.api, self.path = api, api.create("web", stack(old=value(1)))
        told = {"url": ref("handle"), "key": ref("key"), "secret": attr("key", "SecretAccessKey")}
        config = aws("AutoScaling::LaunchConfiguration", ImageId="cirros", InstanceType="m1.tiny")
        script = {"list_join": ["", ["serve ", ref("server"), " ", attr("server", "name")]]}
        template = stack(
            {"data": attr("wait", "Data")},
            old=value(1),
            user=aws("IAM::User"),
            key=aws("IAM::AccessKey", UserName=ref("user")),
            handle=cfn_handle(),
            server=resource(
                "Nova::Server",
                name="vm",
                image="cirros",
                flavor="m1.tiny",
                networks=[{"allocate_network": "none"}],
                user_data_format="RAW",
                user_data={"str_replace": {"template": "$told", "params": {"$told": told}}},
            ),
            config=config | {"metadata": {"script": script}},
            wait=cfn_condition(Count=count, after=["server"]),
        )
        body = {
            "template": hot(template),
            "environment": hooks(**dict.fromkeys(held, "pre-create")),
        }
        got(api.http.put(self.path, json=body), 202)
        self.server_id = wait_until(lambda: self.resource("server")["physical_resource_id"])
        server = api.get("nova", "servers", self.server_id, account="admin")["server"]
        self.told = json.loads(base64.b64decode(server["OS-EXT-SRV-ATTR:user_data"]))

    def resource(self, name):
        return resources(self.api, self.path)[name]

    def signal(self, sender="1"):
        answer = self.api.root.put(self.told["url"], content=json.dumps(cfn_report(sender, "ok")))
        assert answer.status_code == 200, answer.text

    def release(self, name):
        url, body = f"{self.path}/resources/{name}/signal", {"unset_hook": "pre-create"}
        wait_until(lambda: self.api.http.post(url, json=body).is_success)

    def senders_at_the_end(self):
        data = outputs(self.api.wait(self.path, "UPDATE_COMPLETE"))["data"]
        delete(self.api, self.path)
        return set(json.loads(data))


@pytest.fixture
def api(serve):
    return serve()


def test_a_guest_reads_a_config_that_is_not_made_yet_and_its_signal_ends_the_update(api):
    update = Update(api, held=["config"])
    told = update.told
    answer = described(api.root, f"{api.url}/v1/", told["key"], told["secret"], "web", "config")
    assert metadata_in(answer) == {"script": f"serve {update.server_id} vm"}
    assert re.search(r"<LastUpdatedTimestamp>\d{4}-", answer.text)  # AWS's clients parse it.
    assert update.resource("config")["resource_status"] == "INIT_COMPLETE"

    update.release("config")
    api.wait(f"{update.path}/resources/wait", "CREATE_IN_PROGRESS")
    update.signal()
    assert update.senders_at_the_end() == {"1"}


def test_a_signal_sent_before_the_condition_exists_counts(api):
    update = Update(api, held=["wait"])
    update.signal()
    assert update.resource("wait")["resource_status"] == "INIT_COMPLETE"
    update.release("wait")
    assert update.senders_at_the_end() == {"1"}


def test_a_signal_sent_just_before_a_restart_counts(api):
    update = Update(api, count=2)
    api.wait(f"{update.path}/resources/wait", "CREATE_IN_PROGRESS")
    update.signal("before")
    api.restart()
    update.signal("after")
    assert update.senders_at_the_end() == {"before", "after"}


def test_fifty_signals_at_once_all_count(api):
    update, senders = Update(api, count=50), {f"guest{n}" for n in range(50)}
    with ThreadPoolExecutor(50) as threads:
        list(threads.map(update.signal, senders))
    assert update.senders_at_the_end() == senders
