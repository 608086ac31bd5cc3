"""Nova's types."""

TYPES = {
    "Hotplate::RootVolumeImage": "server_copies:RootVolumeImage",
    "Hotplate::ServerImage": "server_copies:ServerImage",
    "OS::Nova::Flavor": "flavor:Flavor",
    "OS::Nova::HostAggregate": "host_aggregate:HostAggregate",
    "OS::Nova::KeyPair": "key_pair:KeyPair",
    "OS::Nova::Quota": "quota:Quota",
    "OS::Nova::Server": "server:Server",
    "OS::Nova::ServerGroup": "server_group:ServerGroup",
}
