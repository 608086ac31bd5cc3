"""Neutron's resource types."""

TYPES = {
    "OS::Neutron::FloatingIP": "floating_ip:FloatingIP",
    "OS::Neutron::FloatingIPAssociation": "floating_ip:FloatingIPAssociation",
    "OS::Neutron::Net": "net:Net",
    "OS::Neutron::Port": "port:Port",
    "OS::Neutron::Router": "router:Router",
    "OS::Neutron::RouterInterface": "router_interface:RouterInterface",
    "OS::Neutron::SecurityGroup": "security_group:SecurityGroup",
    "OS::Neutron::SecurityGroupRule": "security_group:SecurityGroupRule",
    "OS::Neutron::Subnet": "subnet:Subnet",
}
