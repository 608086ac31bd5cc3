"""What secrets, containers and orders rely on in Barbican."""

import uuid

import pytest

TEXT = {"payload": " open sesame\n", "payload_content_type": "text/plain"}
BINARY = {"payload_content_type": "application/octet-stream", "payload_content_encoding": "base64"}
AES = {"algorithm": "aes", "bit_length": 256}
RAW = {"Accept": "application/octet-stream"}


@pytest.fixture
def barbican(cloud):
    return cloud.service("key-manager", "/v1")


def path_of(reference):
    return "/" + "/".join(reference.split("/")[-2:])


@pytest.fixture
def make(cloud, barbican):
    def make(collection, **body):
        reply = barbican.post(f"/{collection}", body)
        assert reply.status == (202 if collection == "orders" else 201), reply
        (reference,) = reply.json.values()
        cloud.afterwards(barbican.delete, path_of(reference))
        return reference

    return make


@pytest.fixture
def filled(cloud, barbican, make):
    def filled(kind, **meta):
        path = path_of(make("orders", type=kind, meta=meta))
        for _ in range(120):
            if (order := barbican.get(path).json)["status"] != "PENDING":
                break
            cloud.wire.sleep(0.5)
        for reference in generated(barbican, order):
            cloud.afterwards(barbican.delete, path_of(reference))
        return order

    return filled


def generated(barbican, order):
    if "container_ref" not in order:
        return [order["secret_ref"]] if "secret_ref" in order else []
    held = barbican.get(path_of(order["container_ref"])).json["secret_refs"]
    return [order["container_ref"], *(one["secret_ref"] for one in held)]


def test_a_secret_has_these_fields_and_its_ends_are_stripped(cloud, barbican, make):
    reference = make("secrets", name=" db ", expiration="2099-01-01T01:00:00+01:00", **TEXT)
    shown = barbican.get(path_of(reference)).json

    assert shown.pop("created") and shown.pop("updated")
    assert shown == {
        "secret_ref": reference,
        "name": "db",
        "status": "ACTIVE",
        "secret_type": "opaque",
        "expiration": "2099-01-01T00:00:00",
        "content_types": {"default": "text/plain"},
        "creator_id": cloud.wire.user_id,
        **dict.fromkeys(("algorithm", "bit_length", "mode")),
    }
    assert barbican.get(f"{path_of(reference)}/payload", headers=RAW).body == b"open sesame"
    assert barbican.get(f"{path_of(reference)}/payload").status == 406
    assert barbican.get(f"{path_of(make('secrets'))}/payload", headers=RAW).status == 404


def test_the_name_filter_is_a_pattern_that_is_unquoted_twice_and_listings_have_pages(
    barbican, make
):
    stem = uuid.uuid4().hex
    made = {make("secrets", name=f"{stem}{sign}a") for sign in "+-"}

    assert barbican.get("/secrets", {"name": f"{stem}+a"}).json == {"secrets": [], "total": 0}
    first = barbican.get("/secrets", {"name": f"{stem}_a", "limit": 1}).json
    last = barbican.get("/secrets", {"name": f"{stem}_a", "limit": 1, "offset": 1}).json
    assert ("offset=1" in first["next"], "next" in last) == (True, False)
    assert {one["secret_ref"] for one in first["secrets"] + last["secrets"]} == made


def test_a_secret_is_deleted_despite_consumers_and_drops_out_of_containers(barbican, make):
    reference, consumer = (
        make("secrets"),
        {"service": "a", "resource_type": "b", "resource_id": "c"},
    )
    held = [{"name": "a", "secret_ref": reference}]
    secret, container = (
        path_of(reference),
        path_of(make("containers", type="generic", secret_refs=held)),
    )
    assert barbican.post(f"{secret}/consumers", consumer).status == 200
    assert consumer.items() <= barbican.get(f"{secret}/consumers").json["consumers"][0].items()
    assert barbican.get(container).json["secret_refs"] == held

    assert (barbican.delete(secret).status, barbican.delete(secret).status) == (204, 404)
    assert barbican.get(container).json["secret_refs"] == []


def test_another_projects_secret_is_forbidden_and_its_order_not_found(other, make, filled):
    theirs, secret = other.service("key-manager", "/v1"), path_of(make("secrets"))

    assert (theirs.get(secret).status, theirs.delete(secret).status) == (403, 403)
    assert theirs.get(path_of(filled("key", **AES)["order_ref"])).status == 404


def test_an_order_keeps_unknown_fields_and_is_found_by_their_values(barbican, filled):
    marker = uuid.uuid4().hex
    order = filled("key", marker=marker, **AES)
    filled("key", **AES)

    assert barbican.get("/orders", {"meta": marker}).json["orders"] == [order]
    assert len(barbican.get(f"{path_of(order['secret_ref'])}/payload", headers=RAW).body) == 32


@pytest.mark.parametrize(("spelling", "count"), [("passphrase", 4), ("pass_phrase", 3)])
def test_what_an_order_generated_outlives_it(barbican, filled, spelling, count):
    order = filled("asymmetric", algorithm="rsa", bit_length=1024, **{spelling: "sesame"})
    assert barbican.delete(path_of(order["order_ref"])).status == 204

    assert [barbican.get(path_of(one)).status for one in generated(barbican, order)] == [
        200
    ] * count


def test_an_order_that_no_plug_in_can_fill_ends_in_an_error(filled):
    order = filled("asymmetric", **AES)

    assert (order["status"], "not supported" in order["error_reason"]) == ("ERROR", True)


@pytest.mark.parametrize(
    ("collection", "body", "status", "words"),
    [
        ("secrets", {"payload": "a"}, 400, "must also be supplied"),
        ("secrets", {"payload_content_type": "text/plain"}, 400, "payload must be provided"),
        ("secrets", TEXT | {"payload": " "}, 400, "must be non empty"),
        ("secrets", TEXT | {"payload": "a" * 20_001}, 413, "too large"),
        ("secrets", TEXT | {"payload_content_encoding": "base64"}, 400, "is not one of"),
        ("secrets", BINARY | {"payload": "a"}, 400, "Invalid payload"),
        ("secrets", {"bit_length": 0}, 400, "less than the minimum"),
        ("secrets", {"name": "a" * 256}, 400, "too long"),
        ("secrets", {"expiration": "2017-01-01"}, 400, "before current time"),
        ("orders", {"type": "certificate", "meta": {}}, 400, "is not one of"),
        ("orders", {"type": "key", "meta": {"bit_length": 256}}, 400, "'algorithm' is required"),
        ("orders", {"type": "key", "meta": AES | {"bit_length": 7}}, 400, "not supported"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_barbican_refuses(barbican, collection, body, status, words):
    reply = barbican.post(f"/{collection}", body)

    assert reply.refused(status, words), reply


def test_barbican_refuses_containers(barbican, make):
    first, second = make("secrets"), make("secrets")

    def container(kind, *pairs):
        held = [{"name": name, "secret_ref": reference} for name, reference in pairs]
        return barbican.post("/containers", {"type": kind, "secret_refs": held})

    assert container("generic", ("a", first), ("a", second)).refused(400, "Duplicate reference")
    assert container("generic", ("a", first), ("b", first)).refused(400, "Duplicate secret ids")
    assert container("generic", ("a", first[-36:])).refused(400, "not supported")
    assert container("generic", ("a", first[:-36] + str(uuid.uuid4()))).refused(
        404, "doesn't exist"
    )
    assert container("rsa", ("private_key", first)).refused(400, "minimum required")
    assert container("certificate", ("private_key", first)).refused(400, "minimum required")
    assert container("certificate", ("certificate", first), ("a", second)).refused(400, "only")
