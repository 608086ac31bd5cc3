"""The names that these types had while Neutron ran load balancers. Octavia kept that API."""

from hotplate.resources.octavia.health_monitor import HealthMonitor
from hotplate.resources.octavia.l7_policy import L7Policy
from hotplate.resources.octavia.l7_rule import L7Rule
from hotplate.resources.octavia.listener import Listener
from hotplate.resources.octavia.load_balancer import LoadBalancer
from hotplate.resources.octavia.member import PoolMember
from hotplate.resources.octavia.pool import Pool


class OldHealthMonitor(HealthMonitor):
    """An older name of OS::Octavia::HealthMonitor."""

    name = "OS::Neutron::LBaaS::HealthMonitor"
    support = "HIDDEN"


class OldL7Policy(L7Policy):
    """An older name of OS::Octavia::L7Policy."""

    name = "OS::Neutron::LBaaS::L7Policy"
    support = "HIDDEN"


class OldL7Rule(L7Rule):
    """An older name of OS::Octavia::L7Rule."""

    name = "OS::Neutron::LBaaS::L7Rule"
    support = "HIDDEN"


class OldListener(Listener):
    """An older name of OS::Octavia::Listener."""

    name = "OS::Neutron::LBaaS::Listener"
    support = "HIDDEN"


class OldLoadBalancer(LoadBalancer):
    """An older name of OS::Octavia::LoadBalancer."""

    name = "OS::Neutron::LBaaS::LoadBalancer"
    support = "HIDDEN"


class OldPool(Pool):
    """An older name of OS::Octavia::Pool."""

    name = "OS::Neutron::LBaaS::Pool"
    support = "HIDDEN"


class OldPoolMember(PoolMember):
    """An older name of OS::Octavia::PoolMember."""

    name = "OS::Neutron::LBaaS::PoolMember"
    support = "HIDDEN"
