"""Barbican's types, beyond the conformance kit: what is lost, what stays, and what is shown."""

import base64
import dataclasses
import json
from datetime import UTC, datetime

import pytest

from hotplate.cloud.transport import NoResponse
from hotplate.problems import HotplateError
from tests.support.process import Crashed
from tests.support.templates import attr, ref, resource, stack

CONSUMER = {"service": "image", "resource_type": "image", "resource_id": "golden"}
BINARY = {"payload_content_type": "application/octet-stream", "payload_content_encoding": "base64"}


@pytest.fixture
def project(project):
    for collection in ("secrets", "containers", "orders"):
        project.watch("barbican", collection, collection)
    return project


def secret(payload="open sesame", **more):
    return resource("Barbican::Secret", payload=payload, **more)


def key(**more):
    return resource(
        "Barbican::Order", **{"type": "key", "algorithm": "aes", "bit_length": 256, **more}
    )


def pair(**more):
    return key(type="asymmetric", algorithm="rsa", bit_length=1024, **more)


def holding(reference, **more):
    return resource("Barbican::GenericContainer", secrets=[{"name": "a", "ref": reference}], **more)


def call(project, method, reference, *more, body=None):
    return project.call("barbican", method, *reference.split("/")[-2:], *more, body=body)


def exists(project, reference):
    return project.get("barbican", *reference.split("/")[-2:]) is not None


def made_by_hand(project, collection, **body):
    (reference,) = project.call("barbican", "POST", collection, body=body).values()
    project.afterwards(lambda: exists(project, reference) and call(project, "DELETE", reference))
    return reference


def test_payloads_read_back_and_are_shown_nowhere(project):
    secrets = {
        "text": secret(" open sesame\n"),
        "encoded": secret(base64.b64encode(b"sesame\n").decode(), **BINARY),
        "binary": secret("//79\n", **BINARY),
        "empty": secret(None),
    }
    made = project.up(stack({n: attr(n, "decrypted_payload") for n in secrets}, **secrets))

    assert made.outputs == {
        "text": "open sesame",
        "encoded": "sesame\n",
        "binary": "//79",
        "empty": None,
    }
    assert all(one.value.secret for one in made.view.stack.outputs.values())
    assert "sesame" not in repr([made.plan, made.events])


def test_a_plan_warns_of_what_is_lost(project):
    project.up(stack(password=secret(), disk_key=key()))

    plan = json.dumps(project.plan(stack(password=secret("another"), disk_key=key(bit_length=128))))

    assert "its payload" in plan and "the keys that it generated" in plan


def test_a_pass_phrase_encrypts_the_private_key(project):
    names = ("private_key", "public_key", "show")
    template = stack({name: attr("pair", name) for name in names}, pair=pair(pass_phrase="sesame"))
    made = project.up(template)

    assert made.outputs["private_key"].startswith("-----BEGIN ENCRYPTED PRIVATE KEY-----")
    assert made.outputs["public_key"].startswith("-----BEGIN PUBLIC KEY-----")
    assert [made.view.stack.outputs[name].value.secret for name in names[:2]] == [True, False]
    assert "sesame" not in repr([made.outputs["show"], made.plan, made.events])


def test_a_retained_order_keeps_its_key(project):
    made = project.up(stack({"key": attr("key", "secret_ref")}, key=key(policy="Retain")))
    project.down()

    for reference in (made.outputs["key"], made.ids["key"]):
        call(project, "DELETE", reference)  # It would raise if that were gone.


@pytest.mark.parametrize("user", ["consumer", "container", "external_id"])
def test_an_orders_key_stays_for_what_is_known_to_use_it(project, user):
    made = project.up(stack({"key": attr("key", "secret_ref")}, key=key()))
    reference, others = made.outputs["key"], {}
    project.afterwards(lambda: call(project, "DELETE", reference))
    if user == "consumer":
        call(project, "POST", reference, "consumers", body=CONSUMER)
    elif user == "container":
        made_by_hand(project, "containers", type="generic", secret_refs=[{"secret_ref": reference}])
    else:
        others["kept"] = {"type": "OS::Barbican::Secret", "external_id": reference}

    after = project.up(stack(**others))

    assert (exists(project, reference), exists(project, made.ids["key"])) == (True, False)
    assert any(f"{reference} stays in Barbican" in event.reason for event in after.events)


def test_a_pair_stays_whole_for_a_consumer_of_its_container(project):
    made = project.up(stack({"pair": attr("pair", "container_ref")}, pair=pair()))
    container = made.outputs["pair"]
    call(project, "POST", container, "consumers", body={"name": "balancer", "URL": "web"})

    project.down()

    halves = call(project, "GET", container)["secret_refs"]
    assert len(halves) == 2
    for reference in (container, *(half["secret_ref"] for half in halves)):
        call(project, "DELETE", reference)


def test_an_orders_key_goes_with_the_stacks_own_container(project):
    project.up(stack(key=key(), box=holding(attr("key", "secret_ref"))))
    project.down()

    assert project.leftovers() == set()


def test_an_order_lasts_as_long_as_its_keys(project):
    template = stack({"key": attr("key", "secret_ref")}, key=key())
    made = project.up(template)

    call(project, "DELETE", made.ids["key"])  # People clear old orders away.
    assert project.drift() == {}
    assert project.fix().outputs == made.outputs

    call(project, "DELETE", made.outputs["key"])
    assert exists(project, project.fix().outputs["key"])


def test_a_pair_that_has_lost_a_half_is_not_replaced(project):
    made = project.up(stack({"pair": attr("pair", "container_ref")}, pair=pair()))
    held = call(project, "GET", made.outputs["pair"])["secret_refs"]
    halves = {half["name"]: half["secret_ref"] for half in held}
    call(project, "DELETE", halves["public_key"])

    with pytest.raises(HotplateError, match="its public_key no longer exists"):
        project.fix()
    assert exists(project, halves["private_key"])


def test_an_order_that_cannot_be_filled_fails_with_barbicans_reason(project):
    assert (
        "not supported"
        in project.up(stack(key=key(algorithm="rsa", bit_length=1024)), fails=True).reason
    )


@pytest.mark.parametrize("call_", ["DELETE .*/secrets/", "DELETE .*/containers/"])
def test_deleting_an_order_survives_a_crash(project, call_):
    project.up(stack(pair=pair(pass_phrase="sesame")))
    project.faults.crash_after(call_)
    with pytest.raises(Crashed):
        project.down()

    project.resume()

    assert project.leftovers() == set()


def test_an_order_that_is_being_filled_is_waited_for_before_it_goes(project):
    project.sandbox.configure(speed=0.1)
    project.faults.crash_before("GET .*/orders/")
    with pytest.raises(Crashed):
        project.up(stack(pair=pair()))
    project.faults.delay_reply("GET .*/orders/", 20)  # It says PENDING, and is filled meanwhile.

    project.down()

    assert project.leftovers() == set()


def test_a_secret_with_a_consumer_is_not_deleted(project):
    reference = project.up(stack(password=secret())).ids["password"]
    call(project, "POST", reference, "consumers", body=CONSUMER)

    assert "still needed by the image golden" in project.down(fails=True).reason
    assert "golden" in json.dumps(project.why())

    call(project, "DELETE", reference, "consumers", body=CONSUMER)
    project.down()
    assert not exists(project, reference)


def test_a_lost_create_never_takes_anothers_secret_of_the_same_name(project):
    async def anothers_instead(wire, request):
        theirs = json.loads(request.body) | {"payload": "theirs"}
        await wire.inner.send(dataclasses.replace(request, body=json.dumps(theirs).encode()))
        raise NoResponse("the request was lost", sent=True)

    project.faults.add("POST .*/secrets", anothers_instead)
    made = project.up(stack({"text": attr("s", "decrypted_payload")}, s=secret(name="db")))
    project.down()

    assert made.outputs == {"text": "open sesame"}
    ((_, theirs),) = project.leftovers()
    call(project, "DELETE", theirs)


def test_a_container_follows_a_secret_that_had_to_be_made_again(project):
    outputs = {"held": attr("box", "secret_refs")}
    made = project.up(stack(outputs, password=secret(), box=holding(ref("password"))))
    call(project, "DELETE", made.ids["password"])
    assert set(project.drift()) == {"password", "box"}

    fixed = project.fix()

    assert fixed.outputs == {"held": {"a": fixed.ids["password"]}}
    assert project.drift() == {}


def test_a_stack_can_be_updated_after_a_secret_has_expired(project):
    assert project.sandbox
    soon = datetime.fromtimestamp(project.clock() + 600, UTC).isoformat()
    project.up(stack(short=secret(expiration=soon)))
    project.sleep(1200)

    assert project.up(stack(short=secret(expiration=soon), other=secret())).statuses["other"]
    assert list(project.drift()) == ["short"]
    assert "'expiration' is before current time" in project.fix(fails=True).reason


def test_a_secret_is_adopted_by_its_id_and_known_by_its_reference(project):
    reference = made_by_hand(project, "secrets")
    data = {"s": {"type": "OS::Barbican::Secret", "resource_id": reference.rpartition("/")[2]}}

    assert project.adopt(stack(s=secret(None)), data).ids == {"s": reference}


def test_a_reference_is_never_followed(project):
    reference = made_by_hand(project, "secrets", payload="here", payload_content_type="text/plain")
    elsewhere = f"http://127.0.0.1:9/elsewhere/secrets/{reference.rpartition('/')[2]}"
    external = {"type": "OS::Barbican::Secret", "external_id": elsewhere}

    made = project.up(stack({"text": attr("s", "decrypted_payload")}, s=external))

    assert made.outputs == {"text": "here"}


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        (secret(" "), "payload is empty"),
        (secret("open-sesame!", **BINARY), "payload is not base64"),
        (secret(payload_content_encoding="base64"), "go only together"),
        (secret(payload_content_type="application/octet-stream"), "go only together"),
        (secret(None, payload_content_type="text/plain"), "needs a payload"),
        (secret(expiration="tomorrow"), "must be a time in ISO 8601 form"),
        (key(type="certificate"), "no longer issues certificates"),
        (key(subject_dn="CN=web"), "subject_dn is for certificates"),
        (key(bit_length=None), "needs algorithm and bit_length"),
        (key(pass_phrase="sesame"), "needs the type asymmetric"),
        (resource("Barbican::RSAContainer", private_key_ref=ref("other")), "needs public_key_ref"),
        (
            resource("Barbican::CertificateContainer", private_key_ref=ref("other")),
            "certificate_ref",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_any_write(project, definition, words):
    refusal = project.refusal(stack(subject=definition, other=secret()))

    assert words in refusal and "sesame" not in refusal
