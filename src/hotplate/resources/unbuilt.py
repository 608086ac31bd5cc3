"""Heat's types that Hotplate lacks, so that a refusal can tell them from misspellings."""

from __future__ import annotations

_SERVICES = """
    Blazar Ironic Magnum Manila Mistral Monasca Sahara Senlin Trove Vitrage Zaqar Zun
"""
_OTHERS = {
    "AWS::ElasticLoadBalancing": "LoadBalancer",
    "AWS::RDS": "DBInstance",
    "OS::Aodh": "CombinationAlarm",
    "OS::Heat": "HARestarter",
    "OS::Neutron": """
        Firewall FirewallPolicy FirewallRule FlowClassifier HealthMonitor IKEPolicy IPsecPolicy
        IPsecSiteConnection L2Gateway L2GatewayConnection LoadBalancer MeteringLabel MeteringRule
        NetworkGateway Pool PoolMember PortChain PortPair PortPairGroup VPNService
    """,
    "OS::Neutron::TaaS": "TapFlow TapService",
    "OS::Octavia": "AvailabilityZone AvailabilityZoneProfile Flavor FlavorProfile Quota",
}


def is_heats(name: str) -> bool:
    family, _, last = name.rpartition("::")
    is_of_service = family.startswith("OS::") and family.removeprefix("OS::") in _SERVICES.split()
    return is_of_service or last in _OTHERS.get(family, "").split()
