"""The built-in resource types. They are written against `hotplate.sdk` alone."""

# Each type's module and class, so that a template pays only for importing the types that it uses.
BUILT_IN = {
    "OS::Cinder::Volume": "cinder.volume:Volume",
    "OS::Cinder::VolumeAttachment": "cinder.attachment:VolumeAttachment",
    "OS::Heat::CloudConfig": "heat.configs:CloudConfig",
    "OS::Heat::Delay": "heat.delay:Delay",
    "OS::Heat::MultipartMime": "heat.configs:MultipartMime",
    "OS::Heat::None": "heat.none:Nothing",
    "OS::Heat::RandomString": "heat.random_string:RandomString",
    "OS::Heat::SoftwareConfig": "heat.configs:SoftwareConfig",
    "OS::Heat::TestResource": "heat.testing:TestResource",
    "OS::Heat::Value": "heat.value:Value",
    "OS::Neutron::FloatingIP": "neutron.floating_ip:FloatingIP",
    "OS::Neutron::FloatingIPAssociation": "neutron.floating_ip:FloatingIPAssociation",
    "OS::Neutron::Net": "neutron.net:Net",
    "OS::Neutron::Port": "neutron.port:Port",
    "OS::Neutron::Router": "neutron.router:Router",
    "OS::Neutron::RouterInterface": "neutron.router_interface:RouterInterface",
    "OS::Neutron::SecurityGroup": "neutron.security_group:SecurityGroup",
    "OS::Neutron::SecurityGroupRule": "neutron.security_group:SecurityGroupRule",
    "OS::Neutron::Subnet": "neutron.subnet:Subnet",
    "OS::Nova::KeyPair": "nova.key_pair:KeyPair",
    "OS::Nova::Server": "nova.server:Server",
    "OS::Nova::ServerGroup": "nova.server_group:ServerGroup",
}
