"""Guests that reach only Swift. Hotplate has no address in any of these."""

import asyncio
import contextlib
import json
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from hotplate.resources.swift import guest_container
from hotplate.sandbox.server import serve
from hotplate.service.actions import Actions
from tests.cloud.nova_helpers import server
from tests.software.helpers import FAILURE, SUCCESS, config, deploying, deployment, inputs
from tests.support.guests import condition, handle
from tests.support.process import Crashed
from tests.support.swift import Swift
from tests.support.templates import attr, ref, resource, stack

POLLS = {"software_config_transport": "POLL_TEMP_URL"}
SETTINGS = {"settings": attr("box", "os_collect_config")}
HANDLE = resource("Heat::SwiftSignalHandle")


@pytest.fixture(autouse=True)
def _no_address(project, monkeypatch):
    project.public_url = None
    for user in ("engine.context", "service.reach"):
        monkeypatch.setattr(f"hotplate.{user}.is_reachable", lambda runtime, cloud: False)


@pytest.fixture
def swift(project):
    return Swift(project)


def signalling(count=None, timeout=60):
    wait = count and resource("Heat::SwiftSignal", handle=ref("to"), count=count, timeout=timeout)
    outputs = {"url": ref("to"), "curl": attr("to", "curl_cli")}
    return stack(outputs | ({"data": attr("wait", "data")} if count else {}), to=HANDLE, wait=wait)


def box(**properties):
    return resource("Heat::DeployedServer", **POLLS | properties)


def job(**properties):
    return deployment(**{"signal_transport": "TEMP_URL_SIGNAL"} | properties)


def polled(outputs=None, **resources):
    return deploying(SETTINGS | (outputs or {}), **{"box": box(), "job": None} | resources)


def url_of(result):
    return result.outputs["settings"]["request"]["metadata_url"]


def container_in(url):
    return urlsplit(url).path.split("/")[-2]


def listed(swift, url):
    return [derived["name"] for derived in swift.poll(url)["deployments"]]


class Agent:
    """Polls one URL during every command, and answers each config once."""

    def __init__(self, project, swift, url):
        self.url, self.ran, self.seen, self._swift = url, [], [], swift
        self.answer = lambda derived: SUCCESS
        operate = project._operate

        async def with_agent(*arguments):
            polling = asyncio.create_task(self._poll())
            try:
                return await operate(*arguments)
            finally:
                polling.cancel()

        project._operate = with_agent

    async def _poll(self):
        while True:
            await asyncio.sleep(0.5)
            self.seen += filter(None, [found := self._swift.poll(self.url)])
            for derived in found["deployments"] if found else ():
                if derived["id"] not in [one["id"] for one in self.ran]:
                    self.ran.append(derived)
                    if (body := self.answer(derived)) is not None:
                        self.send(derived, body)

    def send(self, derived, body):
        given = inputs(derived)
        self._swift.as_guest(given["deploy_signal_verb"], given["deploy_signal_id"], body)


@pytest.mark.parametrize("versioning", ["newer", "older"])
def test_every_report_counts_once_and_bad_ones_not_at_all(project, swift, versioning, monkeypatch):
    if versioning == "older":
        monkeypatch.setattr(guest_container, "VERSIONS_ENABLED", "x-unknown-to-swift")
    made = project.up(signalling())
    url = made.outputs["url"]
    assert shlex.split(made.outputs["curl"]) == ["curl", "-i", "-X", "PUT", url]
    bad = [b"{", {"staus": "FAILURE"}, b'{"data": "\\ud800"}', b" " * (1 << 20) + b"{}"]
    for body in (b"", {"id": "a", "data": "old"}, *bad, {"id": "a", "data": "x"}, {"data": 5}):
        assert swift.as_guest("PUT", url, body)[0] == 201
    assert swift.as_guest("GET", url)[0] == 401

    done = project.up(signalling(3))
    assert json.loads(done.outputs["data"]) == {"1": None, "a": "x", "3": 5}
    assert len([event for event in done.events if "is ignored" in event.reason]) == len(bad)
    assert done.view.stack.outputs["url"].value.secret
    assert "temp_url_sig" not in str([done.events, done.plan])
    late = project.up(signalling(4, timeout=1), fails=True)
    assert "SwiftSignalTimeout: 3 of 4 received" in late.reason
    project.down()
    assert swift.as_guest("PUT", url, b"")[0] == 401


def test_without_versions_the_last_report_still_counts(project, swift):
    project.faults.answer("POST .*/hotplate-", 400, times=2)
    made = project.up(signalling())
    assert "keeps no versions" in str([event.reason for event in made.events])
    for data in "ab":
        swift.as_guest("PUT", made.outputs["url"], {"data": data})
    assert json.loads(project.up(signalling(1)).outputs["data"]) == {"1": "b"}


def test_a_wait_handle_takes_reports_from_swift_and_from_users(project, swift):
    outputs, own = {"signal": attr("handle", "signal")}, handle("TEMP_URL_SIGNAL")
    url = json.loads(project.up(stack(outputs, handle=own)).outputs["signal"])["alarm_url"]
    template = stack({"data": attr("wait", "data")}, handle=own, wait=condition(count=2))
    swift.as_guest("PUT", url, {"status": "FAILURE", "reason": "no disk", "id": "guest"})
    assert "WaitConditionFailure: no disk" in project.up(template, fails=True).reason
    swift.as_guest("PUT", url, {"id": "guest", "data": "mended"})
    project.with_root(lambda stacks, root: Actions(stacks).signal(root, "handle", {"id": "user"}))
    assert json.loads(project.up(template).outputs["data"]) == {"user": None, "guest": "mended"}


def test_a_wait_says_so_when_its_container_is_gone(project, swift):
    swift.destroy(container_in(project.up(signalling()).outputs["url"]))
    assert "is gone, so no report can reach to" in project.up(signalling(1), fails=True).reason
    project.up(signalling())
    project.fix()
    project.mark("to")
    assert swift.as_guest("PUT", project.up(signalling()).outputs["url"], b"")[0] == 201
    project.up(signalling(1))


def test_a_guest_is_given_each_run_and_its_answers_finish_them(project, swift):
    url = url_of(project.up(polled(box=box() | {"metadata": {"role": "web"}})))
    agent = Agent(project, swift, url)
    agent.answer = lambda derived: SUCCESS | {"word": derived["config"]}

    def template(text, **more):
        return polled(
            {"word": attr("job", "word")},
            box=box() | {"metadata": {"role": "web"}},
            config=config(text, outputs=[{"name": "word"}]),
            job=job(name="main", actions=["CREATE", "UPDATE", "DELETE"]),
            **more,
        )

    assert project.up(template("one", other=job(name="other"))).outputs["word"] == "one"
    assert listed(swift, url) == ["main", "other"] and swift.poll(url)["role"] == "web"
    assert project.up(template("two")).outputs["word"] == "two"
    assert listed(swift, url) == ["main"]
    assert swift.names(container_in(inputs(agent.ran[-1])["deploy_signal_id"])) == []
    project.down()
    assert inputs(agent.ran[-1])["deploy_action"] == "DELETE"
    assert swift.poll(url) is None


def test_only_a_proper_answer_to_this_run_counts(project, swift):
    agent = Agent(project, swift, url_of(project.up(polled())))
    agent.answer = lambda derived: FAILURE
    assert "no disk" in project.up(polled(job=job()), fails=True).reason

    def misdirected(derived):
        agent.send(agent.ran[0], SUCCESS)
        return b"[]"

    agent.answer = misdirected
    failed = project.up(polled(job=job()), fails=True, timeout_s=8)
    assert len([event for event in failed.events if "must be a JSON object" in event.reason]) == 1
    agent.send(agent.ran[1], SUCCESS)  # While nothing of Hotplate's runs.
    project.up(polled(job=job()))
    assert len(agent.ran) == 2


def test_a_stale_object_is_mended_while_a_deployment_waits(project, swift):
    url = url_of(project.up(polled()))
    project.faults.answer("PUT .*deployments", 201)
    Agent(project, swift, url)
    assert project.up(polled(job=job()), timeout_s=60).statuses["job"] == "CREATE_COMPLETE"


def test_another_stacks_deployments_come_and_go_too(project, swift):
    made = project.up(polled())
    foreign = deploying(box=None, job=job(name="foreign", server=made.ids["box"]))
    Agent(project, swift, url_of(made))
    project.up(foreign, name=f"{project.name}-other")
    assert listed(swift, url_of(made)) == ["foreign"]
    project.down(name=f"{project.name}-other")
    assert listed(swift, url_of(made)) == []


def test_a_replaced_servers_guest_sees_nothing_of_its_successors(project, swift):
    template = polled(job=job(signal_transport="NO_SIGNAL"))
    old = url_of(project.up(template))
    project.mark("box")
    new = url_of(project.up(template))
    assert swift.poll(old) is None and len(listed(swift, new)) == 1


def test_a_guest_is_told_where_to_poll_before_its_object_goes(project, swift, monkeypatch):
    monkeypatch.setattr("hotplate.resources.software.feed._TWO_POLLS_S", 2)
    agent = Agent(project, swift, url_of(project.up(polled())))
    name = swift.make(project.name, x_container_meta_temp_url_key="theirs")
    moved = project.up(polled(box=box(deployment_swift_data={"container": name})))
    assert agent.seen[-1]["os-collect-config"] == moved.outputs["settings"]
    assert swift.poll(agent.url) is None and listed(swift, url_of(moved)) == []


def test_in_a_users_container_only_the_servers_own_object_is_touched(project, swift):
    name = swift.make(project.name)
    swift.call("PUT", name, "theirs", data=b"kept")

    def template(object_name, container=name):
        return polled(
            box=box(deployment_swift_data={"container": container, "object": object_name})
        )

    assert "does not exist" in project.up(template("a", f"{name}-not"), fails=True).reason
    if "x-account-meta-temp-url-key" not in swift.headers():
        assert "has a TempURL key" in project.up(template("a"), fails=True).reason
    swift.call("POST", name, headers={"x-container-read": ".r:*"})
    assert "without a token" in project.up(template("a"), fails=True).reason
    private = {"x-container-meta-temp-url-key-2": "theirs", "x-remove-container-read": "yes"}
    swift.call("POST", name, headers=private)
    assert "did not make" in project.up(template("theirs"), fails=True).reason
    url = url_of(project.up(template("to poll/ü")))
    project.mark("box")
    assert url_of(project.up(template("to poll/ü"))) == url and listed(swift, url) == []
    project.down()
    assert swift.names(name) == ["theirs"]
    assert swift.call("GET", name, "theirs").document == b"kept"


def test_an_accounts_key_signs_for_a_container_that_the_stack_names(project, swift):
    if project.real:
        pytest.skip("the key would stay on the account")
    data = {"container": "named", "object": "vm"}
    own = resource("Swift::Container", name="named", **{"X-Account-Meta": {"Temp-URL-Key": "k"}})
    assert (
        listed(swift, url_of(project.up(polled(box=box(deployment_swift_data=data), own=own))))
        == []
    )


def test_an_object_is_removed_after_a_crash_while_it_was_written(project, swift):
    name = swift.make("theirs", x_container_meta_temp_url_key="theirs")
    project.faults.crash_after("PUT .*/theirs/")
    with pytest.raises(Crashed):
        project.up(polled(box=box(deployment_swift_data={"container": name})))
    assert len(swift.names(name)) == 1
    project.down()
    assert swift.names(name) == []


def test_guests_keep_their_urls_when_the_stack_is_adopted(project, swift):
    template = polled({"url": ref("to")}, to=HANDLE)
    before = project.up(template)
    adopted = project.adopt(template, project.abandon())
    assert adopted.outputs == before.outputs and adopted.writes == []


def test_a_guest_that_could_never_fetch_its_deployment_is_not_waited_for(project, swift):
    template = deploying(box=server(user_data_format="SOFTWARE_CONFIG"), job=job())
    assert "does not have POLL_TEMP_URL" in project.up(template, fails=True).reason


def test_a_cloud_without_swift_is_refused(project, monkeypatch):
    monkeypatch.setattr("hotplate.cloud.client.Cloud.offers", lambda self, name: name != "swift")
    assert "DeployedServer needs swift" in project.refusal(polled())


def test_the_sandboxs_guests_use_temp_urls(project, swift):
    project.has_guests = bool(project.sandbox)
    vm = server(user_data_format="SOFTWARE_CONFIG", user_data=attr("to", "curl_cli"), **POLLS)
    group = resource(
        "Heat::SoftwareDeploymentGroup",
        config=ref("config"),
        servers={"a": ref("a"), "b": ref("b")},
        signal_transport="TEMP_URL_SIGNAL",
    )
    template = signalling(2)
    template["resources"] |= {"a": vm, "b": vm, "config": config(), "group": group}
    template["outputs"]["codes"] = {"value": attr("group", "deploy_status_codes")}
    done = project.up(template, timeout_s=60)
    assert len(json.loads(done.outputs["data"])) == 2
    assert done.outputs["codes"] == {"a": 0, "b": 0}


def test_os_collect_config_polls_a_servers_object(project, swift, tmp_path):
    vm = server(user_data_format="SOFTWARE_CONFIG", **POLLS)
    script, unanswered = config("echo '<é>'"), job(signal_transport="NO_SIGNAL")
    made = project.up(polled(box=vm, config=script, job=unanswered))
    assert made.outputs["settings"]["collectors"] == ["ec2", "request", "local"]
    with contextlib.nullcontext() if project.real else serve(project.sandbox) as origin:
        url = url_of(made).replace("http://sandbox.invalid", origin or "")
        # Only this collector is run. The others would ask metadata addresses.
        (tmp_path / "agent.conf").write_text(f"[request]\nmetadata_url = {url}\n")
        program = Path(sys.executable).with_name("os-collect-config")
        ran = subprocess.run(
            [program, f"--config-file={tmp_path / 'agent.conf'}", "--print", "request"],
            capture_output=True,
            text=True,
            timeout=120,
            env={"HOME": str(tmp_path)},
            check=True,
        )
    metadata = json.loads(ran.stdout)["request"]
    assert metadata["os-collect-config"] == made.outputs["settings"]
    assert [derived["config"] for derived in metadata["deployments"]] == ["echo '<é>'"]
