# The types of the most common templates.

.net: &net
  net: {type: OS::Neutron::Net}
.subnet: &subnet
  <<: *net
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.0.0/24}
.routed: &routed
  <<: *subnet
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: $PUBLIC_NETWORK}}
  link:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
.server: &server
  <<: *subnet
  server:
    type: OS::Nova::Server
    properties: &boot
      image: $IMAGE
      flavor: $FLAVOR
      networks: [{subnet: {get_resource: subnet}}]

OS::Neutron::Net:
  changed: {name: green, admin_state_up: false, tags: [a]}
  replacing: {availability_zone_hints: []}
  differences:
    "attribute admin_state_up: type": Declared with the type that its value has, as it does in Heat.
OS::Neutron::Subnet:
  beside: *net
  properties: {network: {get_resource: net}, cidr: 10.61.0.0/24, enable_dhcp: true}
  changed: {name: green, enable_dhcp: false}
  replacing: {cidr: 10.61.0.0/25}
  differences:
    "attribute enable_dhcp: type": Declared with the type that its value has, as it does in Heat.
    "attribute ip_version: type": Declared with the type that its value has, as it does in Heat.
OS::Neutron::Port:
  beside: *subnet
  properties: {network: {get_resource: net}, name: blue}
  changed: {name: green, admin_state_up: false}
  differences:
    "property security_groups: constraints": The name is looked up, as Heat does later, when it creates.
    "attribute admin_state_up: type": Declared with the type that its value has, as it does in Heat.
    "attribute dns_assignment: type": Declared with the type that its value has, as it does in Heat.
OS::Neutron::Router:
  properties: {name: blue}
  changed: {name: green, external_gateway_info: {network: $PUBLIC_NETWORK}}
  differences:
    "property external_gateway_info.network: constraints": The name is looked up, as Heat does later, when it creates.
    "attribute admin_state_up: type": Declared with the type that its value has, as it does in Heat.
OS::Neutron::RouterInterface:
  beside: {<<: *subnet, router: {type: OS::Neutron::Router}, other: {type: OS::Neutron::Router}}
  properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  replacing: {router: {get_resource: other}}
OS::Neutron::SecurityGroup:
  properties: {name: blue}
  changed: {name: green, rules: [{protocol: icmp}]}
OS::Neutron::SecurityGroupRule:
  beside: {group: {type: OS::Neutron::SecurityGroup}}
  properties: {security_group: {get_resource: group}, protocol: tcp}
  replacing: {protocol: udp}
OS::Neutron::FloatingIP:
  beside: *routed
  properties: {floating_network: $PUBLIC_NETWORK}
  changed: {port_id: {get_resource: port}}
  shows_drift: false  # An association may have bound one that names no port.
OS::Neutron::FloatingIPAssociation:
  beside:
    <<: *routed
    other: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
    address: {type: OS::Neutron::FloatingIP, properties: {floating_network: $PUBLIC_NETWORK}}
  properties: {floatingip_id: {get_resource: address}, port_id: {get_resource: port}}
  changed: {port_id: {get_resource: other}}

OS::Nova::Server:
  beside: *subnet
  properties: {<<: *boot, name: blue}
  changed: {name: green, metadata: {a: b}}
  replacing: {user_data: other}
  differences:
    "property networks.subnet: constraints": The name is looked up, as Heat does later, when it creates.
    "property security_groups: constraints": The name is looked up, as Heat does later, when it creates.
OS::Nova::KeyPair:
  properties: {name: conformance-key}
  replacing: {save_private_key: true}
OS::Nova::ServerGroup:
  replacing: {policies: [affinity]}
OS::Cinder::Volume:
  properties: {size: 1, name: blue}
  changed: {name: green, metadata: {a: b}}
  replacing: {image: $IMAGE}
OS::Cinder::VolumeAttachment:
  beside:
    <<: *server
    disk: &disk {type: OS::Cinder::Volume, properties: {size: 1}}
    other: *disk
  properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: disk}}
  replacing: {volume_id: {get_resource: other}}
  differences:
    "property instance_uuid: replaces": Heat's update also detaches the volume and attaches it anew.
    "property mountpoint: replaces": Heat's update also detaches the volume and attaches it anew.
    "property volume_id: replaces": Heat's update also detaches the volume and attaches it anew.
