"""Alarms that scale groups, under a Keystone user's trust.

On a real cloud Aodh sends the POST itself, which takes the lab's metric `lab.90`: it measures 90.
The sandbox evaluates nothing, so there the test sends what Aodh would.
"""

from urllib.parse import quote

import pytest

from hotplate.sdk import Credential
from tests.contract.client import Api
from tests.support.groups import policy, scaling_group
from tests.support.guests import aws
from tests.support.heat_api import events, got, hot, outputs
from tests.support.server import wait_until
from tests.support.templates import attr, files, nested, param, ref, resource, stack, value
from tests.tenancy.test_groups import User


def with_trust(url):
    return {"str_replace": {"template": "trust+url", "params": {"url": url}}}


def alarm(action, metric="cpu"):
    search = {"=": {"server_group": param("OS::stack_id")}}
    return resource(
        "Aodh::GnocchiAggregationByResourcesAlarm",
        metric=metric,
        aggregation_method="mean",
        resource_type="instance",
        query={"list_join": ["", [search]]},
        comparison_operator="gt",
        threshold=80,
        alarm_actions=[action],
    )


def scaling(most=5, **more):
    shown = {"size": attr("g", "current_size"), "url": attr("more", "signal_url")}
    return stack(shown, g=scaling_group(value(1), max_size=most), more=policy(1), **more)


class Watcher(User):
    def __init__(self, tenancy):
        super().__init__(tenancy)
        self.aodh = Api(self.login, "alarming", "/v2")

    def action(self):
        (only,) = self.aodh.get("/alarms").json
        return only["alarm_actions"][0]

    def notify(self, url=None):
        body = {
            "alarm_name": "web-alarm",
            "alarm_id": "5d1f8b0e-0c6f-4d7a-9c59-1d2f0a9c7b11",
            "severity": "low",
            "previous": "insufficient data",
            "current": "alarm",
            "reason": "Transition to alarm due to 1 samples outside threshold, most recent: 90.0",
            "reason_data": {"type": "threshold", "disposition": "outside", "most_recent": 90.0},
        }
        return self.api.root.post(url or self.action(), json=body)

    def wait_for_growth(self):
        """Return the reason in the signal's event."""
        event, *_ = wait_until(
            lambda: events(self, self.path, "resource_action=SIGNAL&sort_dir=asc")
        )
        assert event["resource_status"] == "SIGNAL_COMPLETE", event
        wait_until(lambda: outputs(self.show())["size"] == 2)
        return event["resource_status_reason"]


@pytest.fixture
def watcher(tenancy):
    made = []
    yield lambda: made.append(Watcher(tenancy)) or made[-1]
    for one in made:
        for listed in got(one.http.get("/stacks"))["stacks"]:
            one.path = f"/stacks/{listed['stack_name']}/{listed['id']}"
            one.delete()
        assert one.aodh.get("/alarms").json == []


@pytest.mark.parametrize(
    "action",
    [attr("more", "alarm_url"), with_trust(attr("more", "signal_url"))],
    ids=["alarm_url", "trust"],
)
def test_an_alarm_scales_the_group(request, watcher, action):
    user = watcher()
    user.create(scaling(most=2, alarm=alarm(action, "lab.90")))

    if not request.config.getoption("--real-cloud"):
        got(user.notify())

    assert "1 samples outside threshold" in user.wait_for_growth()


def test_a_signal_url_goes_on_working_for_a_policy_that_is_replaced(watcher):
    user, template = watcher(), scaling(alarm=alarm(with_trust(attr("more", "signal_url"))))
    user.create(template)
    url = user.action()

    def policy_id():
        return got(user.http.get(f"{user.path}/resources/more"))["resource"]["physical_resource_id"]

    before = policy_id()
    got(user.http.patch(f"{user.path}/resources/more", json={"mark_unhealthy": True}))
    got(user.http.put(user.path, json={"template": hot(template)}), 202)
    user.wait("UPDATE_COMPLETE")
    assert policy_id() != before

    got(user.notify(url))
    assert "Transition to alarm" in user.wait_for_growth()

    got(user.http.put(user.path, json={"template": hot(scaling())}), 202)
    user.wait("UPDATE_COMPLETE")
    assert user.notify(url).status_code == 403  # It ended with the alarm.


def test_an_alarm_reaches_other_stacks_of_its_project_and_no_others(watcher):
    user, stranger = watcher(), watcher()
    url = user.create(scaling())["url"]
    inner = stack(parameters={"url": {"type": "string"}}, alarm=alarm(with_trust(param("url"))))

    def watch(who, signal_url):
        template = stack(inner=nested("inner.yaml", url=signal_url))
        user.api.create("watch", template, client=who.http, files=files(inner=inner))

    watch(stranger, url.replace(user.login.project_id, stranger.login.project_id))
    refused = stranger.notify()
    assert (refused.status_code, "could not be found" in refused.text) == (400, True)

    watch(user, url)
    got(user.notify())
    assert "Transition to alarm" in user.wait_for_growth()


def test_only_an_alarms_own_signature_names_a_target(watcher):
    user = watcher()
    template = scaling(
        alarm=alarm(with_trust(attr("more", "signal_url"))),
        other=policy(2),
        guest=aws("IAM::User"),
        key=aws("IAM::AccessKey", UserName=ref("guest")),
    )
    template["outputs"]["key"] = {"value": [ref("key"), attr("key", "SecretAccessKey")]}
    key, secret = user.create(template)["key"]
    stack_id = user.path.rpartition("/")[2]
    guest = Credential(
        url=user.api.url,
        project_id=user.login.project_id,
        stack_name="web",
        stack_id=stack_id,
        resource="key",
        key=key,
        secret=secret,
        token="",
    )

    altered = user.notify(user.action().replace(quote("/more", ""), quote("/other", "")))
    by_guest = user.notify(guest.signed_url(Target=f"{stack_id}/more"))

    assert (altered.status_code, by_guest.status_code) == (403, 403)
    assert "cannot signal other resources" in by_guest.text


def test_a_trust_that_aodh_cannot_make_fails_at_once_and_says_why(watcher):
    user = watcher()
    user.create(stack(alarm=alarm("trust+heat://")), until="CREATE_FAILED")

    assert "Aodh may not make the trust" in user.show()["stack_status_reason"]
