"""`Sandbox.configure`, accounts, and the passing of time."""

import pytest

from hotplate.sandbox import Sandbox


def build_seconds(cloud, **fields):
    start = cloud.wire.now()
    cloud.server(**fields)
    return cloud.wire.now() - start


def test_speed_scales_transitions_but_not_a_requested_delay(cloud):
    assert build_seconds(cloud) == pytest.approx(0.5, abs=0.03)
    cloud.wire.box.configure(speed=0.1)
    assert build_seconds(cloud) == pytest.approx(5, abs=0.03)
    assert build_seconds(cloud, metadata={"lab_build_seconds": "2"}) == pytest.approx(7, abs=0.03)


def test_an_older_cloud_offers_less(cloud):
    cloud.wire.box.configure(compute_version="2.60")
    cloud.wire.box.configure(volume_version="3.40")
    assert cloud.nova.get("/", version="2.1").content["version"] == "2.60"
    assert cloud.cinder.get("/", version="3.0").content[0]["version"] == "3.40"
    assert [cloud.nova.get("/servers", version=x).status for x in ("2.60", "2.61")] == [200, 406]
    assert [cloud.cinder.get("/volumes", version=x).status for x in ("3.40", "3.41")] == [200, 406]


@pytest.mark.parametrize(
    "setting", [{"speed": 0}, {"compute_version": "2.200"}, {"volume_version": "three"}]
)
def test_a_bad_setting_is_named(cloud, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        cloud.wire.box.configure(**setting)


def test_a_token_expires_after_an_hour(cloud):
    cloud.wire.sleep(3599)
    assert cloud.nova.get("/servers").status == 200
    cloud.wire.sleep(2)
    assert cloud.nova.get("/servers").status == 401


@pytest.mark.parametrize(
    ("password", "project", "status"),
    [(Sandbox.PASSWORD, "demo", 201), ("wrong", "demo", 401), (Sandbox.PASSWORD, "other", 401)],
)
def test_logging_in_takes_the_password_and_ones_own_project(cloud, password, project, status):
    domain = {"domain": {"name": "Default"}}
    user = {"name": "demo", "password": password, **domain}
    auth = {
        "identity": {"methods": ["password"], "password": {"user": user}},
        "scope": {"project": {"name": project, **domain}},
    }
    assert cloud.keystone.post("/auth/tokens", {"auth": auth}).status == status


def test_projects_do_not_see_each_other(cloud, other, admin):
    things = [
        ("nova", "/servers", cloud.server(tags=["a"]), {"tags": "a"}),
        ("cinder", "/volumes", cloud.volume(name="a"), {"name": "a"}),
        ("neutron", "/networks", cloud.make("network", name="a"), {"name": "a"}),
    ]
    for service, path, thing, query in things:
        stranger = getattr(other, service)
        assert stranger.delete(f"{path}/{thing['id']}").status == 404
        assert stranger.ids(path, query) == []
        assert getattr(admin, service).get(f"{path}/{thing['id']}").status == 200
