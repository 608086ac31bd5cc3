"""Nova's key pairs and server groups."""

from tests.contract.cloud import PUBLIC_KEY, unique


def add_key(cloud, version=None, **fields):
    return cloud.nova.post("/os-keypairs", {"keypair": fields}, version=version)


def add_group(cloud, version=None, **fields):
    return cloud.nova.post("/os-server-groups", {"server_group": fields}, version=version)


def test_a_key_pairs_name_is_its_id(cloud):
    name = unique()
    made = add_key(cloud, name=name, public_key=PUBLIC_KEY)
    assert made.status == 201
    assert made.content["fingerprint"] == "65:96:2d:fc:e8:d5:a9:11:64:0c:0f:ea:00:6e:5b:bd"
    assert cloud.nova.get(f"/os-keypairs/{name}").content["public_key"] == PUBLIC_KEY
    assert add_key(cloud, name=name, public_key=PUBLIC_KEY).refused(409, "already exists")
    assert cloud.nova.delete(f"/os-keypairs/{name}").status == 204
    assert cloud.nova.delete(f"/os-keypairs/{name}").status == 404


def test_a_generated_private_key_is_shown_once_and_only_before_2_92(cloud):
    name = unique()
    assert add_key(cloud, "2.92", name=name).refused(400, "'public_key' is a required property")
    assert "PRIVATE KEY" in add_key(cloud, "2.91", name=name).content["private_key"]
    assert "private_key" not in cloud.nova.get(f"/os-keypairs/{name}").content


def test_a_bad_key_pair_is_refused(cloud):
    assert add_key(cloud, name=unique(), public_key="ssh-rsa x").refused(400, "fingerprint")
    assert add_key(cloud, name="a/b", public_key=PUBLIC_KEY).status == 400
    assert add_key(cloud, "2.91", name="a.b", public_key=PUBLIC_KEY).status == 400
    assert add_key(cloud, name=unique(), public_key=PUBLIC_KEY, user_id="f" * 32).status == 403


def test_a_group_has_only_a_name_to_be_found_by(cloud):
    name = unique()
    first, second = (add_group(cloud, name=name, policy="affinity").content for _ in range(2))
    listed = cloud.nova.ids("/os-server-groups", {"name": "another"}, version="2.64")
    assert len({first["id"], second["id"]} & set(listed)) == 2
    assert cloud.nova.get("/os-server-groups", {"name": name}).refused(400, "'name'")
    assert add_group(cloud, name=name, policy="affinity", metadata={}).refused(400, "'metadata'")
    assert cloud.nova.delete(f"/os-server-groups/{first['id']}").status == 204
    assert cloud.nova.delete(f"/os-server-groups/{first['id']}").status == 404


def test_a_groups_policy_is_spelled_by_microversion(cloud):
    name, rules = unique(), {"max_server_per_host": 2}
    assert add_group(cloud, "2.63", name=name, policies=["affinity"]).status == 200
    assert add_group(cloud, "2.64", name=name, policies=["affinity"]).status == 400
    assert add_group(cloud, "2.14", name=name, policies=["soft-affinity"]).status == 400
    assert add_group(cloud, name=name, policy="affinity", rules=rules).refused(400, "anti-affinity")
    assert (
        add_group(cloud, name=name, policy="anti-affinity", rules=rules).content["rules"] == rules
    )
