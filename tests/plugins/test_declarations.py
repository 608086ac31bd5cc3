"""A plug-in's plain methods run while the engine works on other resources, and must spare those."""

import threading

import pytest

from hotplate.engine.plugins import guard
from hotplate.sdk import Claim, Observation, Properties, ResourceError, ResourceType, prop
from tests.support.templates import stack

NET = {"type": "OS::Neutron::Net"}
BOTH = stack(odd={"type": "Test::Odd"}, net=NET)


class OddProperties(Properties):
    size: int = prop("Any.", default=1)


class Odd(ResourceType[OddProperties]):
    name, properties = "Test::Odd", OddProperties

    async def create(self):
        return "odd"

    async def find(self):
        return None

    async def observe(self):
        return Observation.ready()

    async def delete(self):
        pass

    async def observe_deletion(self):
        return Observation.ready()


def install(project, **members):
    members = {"__module__": __name__, **members}
    project.extra_types = [guard.guarded(type("Odd", (Odd,), members), on_threads=False)]


def raising(error):
    def method(*given):
        raise error

    return method


def returning(result):
    return lambda *given: result


@pytest.mark.parametrize(
    ("name", "method", "message"),
    [
        ("claims", returning([Claim("size", 1)]), "claims must return a list of Claim"),
        ("needs", returning(["net"]), "needs must return a list of Link"),
        ("offers", lambda cls, props: map(int, "x"), "offers raised ValueError"),
        ("claims", raising(ResourceError("No way.")), "No way."),
    ],
)
def test_a_wrong_answer_refuses_the_template(project, name, method, message):
    install(project, **{name: classmethod(method)})
    assert message in project.refusal(BOTH)


def test_a_check_that_yields_nothing_may_return_nothing(project):
    install(project, properties=type("P", (OddProperties,), {"check": lambda self: None}))
    assert project.up(BOTH).statuses["odd"] == "CREATE_COMPLETE"


def test_a_declaration_cannot_block_a_delete(project):
    install(project)
    project.up(BOTH)
    lost_with, takes_along = classmethod(raising(KeyError("oops"))), classmethod(returning(7))
    install(project, lost_with=lost_with, takes_along=takes_along)
    deleted = project.down()
    assert deleted.status == "DELETE_COMPLETE"
    assert "with whatever it holds" in str(deleted.plan)


def test_one_that_was_only_slow_is_asked_again(project, monkeypatch):
    may_go_on, threads = threading.Event(), []

    def claims(cls, props):
        threads.append(threading.current_thread())
        may_go_on.wait()
        return ()

    install(project, claims=classmethod(claims))
    with monkeypatch.context() as patch:
        patch.setattr(guard, "_DECLARATION_S", 0.1)
        assert "did not return" in project.refusal(BOTH)
    may_go_on.set()
    for thread in threads:
        thread.join()
    assert project.up(BOTH).statuses["odd"] == "CREATE_COMPLETE"


def test_one_that_cannot_tell_its_drift_spoils_no_report(project):
    async def drift(self, body):
        raise KeyError("oops")

    install(project, service="neutron", drift=drift)
    net = project.up(BOTH).ids["net"]
    project.call("neutron", "PUT", "networks", net, body={"network": {"admin_state_up": False}})

    assert "net" in project.drift()
