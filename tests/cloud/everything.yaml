heat_template_version: wallaby
description: Every type that has no nested stack and needs no guest, in a form that Heat takes too.

parameters:
  image: {type: string}
  flavor: {type: string}
  public_network: {type: string}
  ssh_port: {type: number, default: 22}
  size: {type: number, default: 1}
  role: {type: string, default: web}
  commands: {type: string, default: "#!/bin/sh\necho hello"}

resources:
  password: {type: OS::Heat::RandomString}
  value: {type: OS::Heat::Value, properties: {value: {get_attr: [password, value]}}}
  none: {type: OS::Heat::None}
  delay: {type: OS::Heat::Delay}
  probe: {type: OS::Heat::TestResource, properties: {value: {get_param: role}}}
  script: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: commands}}}
  settings: {type: OS::Heat::CloudConfig, properties: {cloud_config: {timezone: UTC}}}
  user_data:
    type: OS::Heat::MultipartMime
    properties:
      parts: [{config: {get_resource: script}}, {config: {get_resource: settings}}]

  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.81.0.0/24}
  back_net: {type: OS::Neutron::Net}
  back_subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: back_net}, cidr: 10.82.0.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: {get_param: public_network}}}
  interface:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  router_port:
    type: OS::Neutron::Port
    properties: {network: {get_resource: back_net}, fixed_ips: [{subnet: {get_resource: back_subnet}}]}
  back_interface:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, port: {get_resource: router_port}}
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules: [{protocol: tcp, port_range_min: {get_param: ssh_port}, port_range_max: {get_param: ssh_port}}]
  rule:
    type: OS::Neutron::SecurityGroupRule
    properties: {security_group: {get_resource: firewall}, protocol: udp}
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: net}
      fixed_ips: [{subnet: {get_resource: subnet}}]
      security_groups: [{get_resource: firewall}]
  address:
    type: OS::Neutron::FloatingIP
    properties: {floating_network: {get_param: public_network}}
  association:
    type: OS::Neutron::FloatingIPAssociation
    depends_on: interface
    properties: {floatingip_id: {get_resource: address}, port_id: {get_resource: port}}
  server_address:
    type: OS::Neutron::FloatingIP
    properties: {floating_network: {get_param: public_network}}

  key:
    type: OS::Nova::KeyPair
    properties:
      name: moving-key
      public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl
  group: {type: OS::Nova::ServerGroup, properties: {policies: [soft-affinity]}}
  vm:
    type: OS::Nova::Server
    depends_on: [interface, back_subnet]
    properties:
      flavor: {get_param: flavor}
      image: {get_param: image}
      key_name: {get_resource: key}
      scheduler_hints: {group: {get_resource: group}}
      user_data_format: SOFTWARE_CONFIG
      user_data: {get_resource: user_data}
      metadata: {role: {get_param: role}}
      networks:
        - {network: {get_resource: net}, port_extra_properties: {value_specs: {description: second}}}
        - {subnet: {get_resource: subnet}, floating_ip: {get_resource: server_address}}
        - {network: {get_resource: back_net}}
        - {port: {get_resource: port}}
  data: {type: OS::Cinder::Volume, properties: {size: {get_param: size}}}
  attached:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: vm}, volume_id: {get_resource: data}}
  root: {type: OS::Cinder::Volume, properties: {size: 1, image: {get_param: image}}}
  on_volume:
    type: OS::Nova::Server
    depends_on: back_subnet
    properties:
      flavor: {get_param: flavor}
      networks: [{network: {get_resource: back_net}}]
      block_device_mapping_v2: [{volume_id: {get_resource: root}}]

outputs:
  password: {value: {get_attr: [value, value]}}
  password_by_reference: {value: {get_resource: password}}
  public_key: {value: {get_attr: [key, public_key]}}
  address: {value: {get_attr: [address, floating_ip_address]}}
  script: {value: {get_attr: [script, config]}}
