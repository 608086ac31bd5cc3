# Neutron's types beyond the most common, and the old ones that run over Neutron.

.subnet: &subnet
  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.0.0/24}
.joined: &joined
  <<: *subnet
  router: {type: OS::Neutron::Router}
  link:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
.routed: &routed
  <<: *joined
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: $PUBLIC_NETWORK}}
.port: &port {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
.policies: &policies
  policy: {type: OS::Neutron::QoSPolicy}
  other: {type: OS::Neutron::QoSPolicy}
.rule: &rule
  admin: true
  beside: *policies
  replacing: {policy: {get_resource: other}}

OS::Neutron::Trunk:
  beside: {<<: *subnet, parent: *port, other: *port, one: *port, two: *port}
  properties:
    port: {get_resource: parent}
    sub_ports: [{port: {get_resource: one}, segmentation_type: vlan, segmentation_id: 10}]
  changed:
    name: green
    description: locked
    admin_state_up: false
    sub_ports:
      - {port: {get_resource: one}, segmentation_type: vlan, segmentation_id: 11}
      - {port: {get_resource: two}, segmentation_type: vlan, segmentation_id: 10}
  replacing: {port: {get_resource: other}}
OS::Neutron::ProviderNet:
  admin: true
  properties: {network_type: vlan, physical_network: physnet1, segmentation_id: 3201, shared: false}
  changed:
    name: green
    segmentation_id: 3202
    admin_state_up: false
    port_security_enabled: false
    tags: [a]
OS::Neutron::Segment:
  admin: true
  beside: {net: {type: OS::Neutron::Net}}
  properties:
    network: {get_resource: net}
    network_type: vlan
    physical_network: physnet1
    segmentation_id: 3203
    name: blue
  changed: {name: green, description: rack 1}
  replacing: {segmentation_id: 3204}
OS::Neutron::QoSPolicy:
  admin: true
  properties: {name: blue}
  changed: {name: green, description: slow, shared: true}
OS::Neutron::QoSBandwidthLimitRule:
  <<: *rule
  properties: {policy: {get_resource: policy}, max_kbps: 1000}
  changed: {max_kbps: 2000, max_burst_kbps: 100, direction: ingress}
OS::Neutron::QoSDscpMarkingRule:
  <<: *rule
  properties: {policy: {get_resource: policy}, dscp_mark: 0}
  changed: {dscp_mark: 46}
OS::Neutron::QoSMinimumBandwidthRule:
  <<: *rule
  properties: {policy: {get_resource: policy}, min_kbps: 1000}
  changed: {min_kbps: 2000, direction: ingress}
OS::Neutron::QoSMinimumPacketRateRule:
  <<: *rule
  properties: {policy: {get_resource: policy}, min_kpps: 10}
  changed: {min_kpps: 20, direction: any}
OS::Neutron::RBACPolicy:
  beside: {net: {type: OS::Neutron::Net}}
  properties:
    object_type: network
    object_id: {get_resource: net}
    action: access_as_shared
    target_tenant: aaaaaaaaaaaa4aaa8aaaaaaaaaaaaaaa
  changed: {target_tenant: bbbbbbbbbbbb4bbb8bbbbbbbbbbbbbbb}
  replacing: {action: access_as_external}
OS::Neutron::AddressScope:
  properties: {name: blue}
  changed: {name: green}
  replacing: {ip_version: 6}
OS::Neutron::SubnetPool:
  beside: {scope: {type: OS::Neutron::AddressScope}}
  properties: {prefixes: [10.62.0.0/24, 10.62.1.0/24]}
  changed:
    name: green
    prefixes: [10.62.1.0/24, 10.63.0.0/16]
    address_scope: {get_resource: scope}
    min_prefixlen: 24
    max_prefixlen: 28
    default_quota: 512
    tags: [a]
  replacing: {prefixes: ["fd00:62::/48"]}
  differences:
    "property prefixes: constraints": Each is still checked to be a CIDR, with the other properties.
OS::Neutron::ExtraRoute:
  beside: *joined
  properties: {router_id: {get_resource: router}, destination: 192.0.2.0/24, nexthop: 10.61.0.9}
  replacing: {nexthop: 10.61.0.10}
  differences:
    "property destination: constraints": Neutron takes only a CIDR, so that is checked beforehand.
    "property nexthop: constraints": Neutron takes only an address, so that is checked beforehand.
OS::Neutron::ExtraRouteSet:
  beside: *joined
  properties:
    router: {get_resource: router}
    routes: [{destination: 192.0.2.0/24, nexthop: 10.61.0.9}]
  changed:
    routes:
      - {destination: 192.0.2.0/24, nexthop: 10.61.0.10}
      - {destination: 0.0.0.0/0, nexthop: 10.61.0.9}
OS::Neutron::FloatingIPPortForward:
  beside:
    <<: *routed
    port: *port
    other: *port
    address: {type: OS::Neutron::FloatingIP, properties: {floating_network: $PUBLIC_NETWORK}}
  properties:
    floating_ip: {get_resource: address}
    protocol: tcp
    external_port: 2222
    internal_port: {get_resource: port}
    internal_ip_address: {get_attr: [port, fixed_ips, 0, ip_address]}
  changed: {protocol: icmp6, external_port: 2223, internal_port_number: 22}
  replacing:
    internal_port: {get_resource: other}
    internal_ip_address: {get_attr: [other, fixed_ips, 0, ip_address]}
  differences:
    "property internal_port: replaces": &stranded
      Neutron deletes a forward when its port loses the address, so there may be none left to update.
    "property internal_ip_address: replaces": *stranded
OS::Neutron::Quota:
  admin: true
  beside: {team: {type: OS::Keystone::Project}}
  properties: {project: {get_resource: team}, network: 5, port: 50}
  changed: {network: 6, port: null, router: 0}
OS::Neutron::RouterGateway:
  beside: {router: {type: OS::Neutron::Router}, other: {type: OS::Neutron::Router}}
  properties: {router_id: {get_resource: router}, network_id: $PUBLIC_NETWORK}
  replacing: {router_id: {get_resource: other}}
  differences:
    "property network: required": A gateway needs a network, under either spelling.
OS::Nova::FloatingIP:
  properties: {pool: $PUBLIC_NETWORK}
  differences:
    "property pool: constraints": It is looked up as a network, so a wrong name shows in the plan.
OS::Nova::FloatingIPAssociation:
  beside:
    <<: *routed
    server: &server
      type: OS::Nova::Server
      properties: {image: $IMAGE, flavor: $FLAVOR, networks: [{network: {get_resource: net}}]}
    other: *server
    address: {type: OS::Nova::FloatingIP, properties: {pool: $PUBLIC_NETWORK}}
  properties: {floating_ip: {get_resource: address}, server_id: {get_resource: server}}
  changed: {server_id: {get_resource: other}}
