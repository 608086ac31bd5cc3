"""Octavia's resource types."""

TYPES = {
    "OS::Neutron::LBaaS::HealthMonitor": "lbaas:OldHealthMonitor",
    "OS::Neutron::LBaaS::L7Policy": "lbaas:OldL7Policy",
    "OS::Neutron::LBaaS::L7Rule": "lbaas:OldL7Rule",
    "OS::Neutron::LBaaS::Listener": "lbaas:OldListener",
    "OS::Neutron::LBaaS::LoadBalancer": "lbaas:OldLoadBalancer",
    "OS::Neutron::LBaaS::Pool": "lbaas:OldPool",
    "OS::Neutron::LBaaS::PoolMember": "lbaas:OldPoolMember",
    "OS::Octavia::HealthMonitor": "health_monitor:HealthMonitor",
    "OS::Octavia::L7Policy": "l7_policy:L7Policy",
    "OS::Octavia::L7Rule": "l7_rule:L7Rule",
    "OS::Octavia::Listener": "listener:Listener",
    "OS::Octavia::LoadBalancer": "load_balancer:LoadBalancer",
    "OS::Octavia::Pool": "pool:Pool",
    "OS::Octavia::PoolMember": "member:PoolMember",
}
