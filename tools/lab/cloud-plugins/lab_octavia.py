"""Amphorae that are only their Neutron ports, and that fail on request."""

from typing import Any

from octavia.amphorae.drivers.noop_driver.driver import NoopAmphoraLoadBalancerDriver
from octavia.common import clients
from octavia.compute.drivers.noop_driver.driver import NoopComputeDriver, NoopManager
from octavia.network.data_models import Interface

FAILING_NAME = "lab-failing"


class _Manager(NoopManager):
    def __init__(self) -> None:
        self.computeconfig: dict[Any, Any] = {}  # Octavia's own also opens a file in /tmp.


class LabComputeDriver(NoopComputeDriver):
    """It plugs ports as Nova would, so that Octavia's real network driver can run."""

    def __init__(self) -> None:
        self.driver = _Manager()

    def attach_network_or_port(self, compute_id: str, port_id: str, **unused: Any) -> Any:
        port = _neutron().update_port(port_id, device_id=compute_id)
        interface = Interface(compute_id=compute_id, port_id=port.id)
        interface.net_id, interface.fixed_ips = port.network_id, port.fixed_ips
        return interface

    def detach_port(self, compute_id: str, port_id: str) -> None:
        _neutron().update_port(port_id, device_id="")

    def delete(self, compute_id: str) -> None:
        for port in _neutron().ports(device_id=compute_id):
            _neutron().delete_port(port)


class LabAmphoraDriver(NoopAmphoraLoadBalancerDriver):
    """Making or changing a listener, pool or member with the failing name puts it in ERROR.

    A balancer that has listeners goes there when it is given that name.
    """

    def update(self, loadbalancer: Any) -> None:
        members = [member for pool in loadbalancer.pools for member in pool.members]
        for one in (loadbalancer, *loadbalancer.listeners, *loadbalancer.pools, *members):
            is_applied = one.provisioning_status in ("PENDING_CREATE", "PENDING_UPDATE")
            if is_applied and one.name == FAILING_NAME:
                raise RuntimeError(f"{one.id} is named {FAILING_NAME}")


def _neutron() -> Any:
    return clients.NeutronAuth.get_neutron_client().network
