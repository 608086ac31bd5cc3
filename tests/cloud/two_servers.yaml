heat_template_version: 2013-05-23

description: Two servers with public addresses, in the old spellings that real templates use.

parameters:
  image: {type: string}
  flavor: {type: string}
  key_name: {type: string}
  public_net: {type: string}
  private_net_name: {type: string}
  private_net_cidr: {type: string}
  private_net_gateway: {type: string}
  private_net_pool_start: {type: string}
  private_net_pool_end: {type: string}

resources:
  lan:
    type: OS::Neutron::Net
    properties: {name: {get_param: private_net_name}}
  addresses:
    type: OS::Neutron::Subnet
    properties:
      network_id: {get_resource: lan}
      cidr: {get_param: private_net_cidr}
      gateway_ip: {get_param: private_net_gateway}
      allocation_pools:
        - {start: {get_param: private_net_pool_start}, end: {get_param: private_net_pool_end}}
  gateway:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: {get_param: public_net}}}
  uplink:
    type: OS::Neutron::RouterInterface
    properties: {router_id: {get_resource: gateway}, subnet_id: {get_resource: addresses}}

  # Nothing here says that a port needs the subnet, or a floating IP the router's interface.
  nic1: &nic
    type: OS::Neutron::Port
    properties: {network_id: {get_resource: lan}}
  nic2: *nic
  public1:
    type: OS::Neutron::FloatingIP
    properties: {floating_network_id: {get_param: public_net}, port_id: {get_resource: nic1}}
  public2:
    type: OS::Neutron::FloatingIP
    properties: {floating_network_id: {get_param: public_net}, port_id: {get_resource: nic2}}
  server1:
    type: OS::Nova::Server
    properties:
      <<: &machine
        image: {get_param: image}
        flavor: {get_param: flavor}
        key_name: {get_param: key_name}
      networks: [{port: {get_resource: nic1}}]
  server2:
    type: OS::Nova::Server
    properties:
      <<: *machine
      networks: [{port: {get_resource: nic2}}]

outputs:
  server1_private_ip: {value: {get_attr: [server1, first_address]}}
  server1_public_ip: {value: {get_attr: [public1, floating_ip_address]}}
