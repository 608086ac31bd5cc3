heat_template_version: wallaby
parameters:
  given: {type: string, hidden: true}
  pin: {type: number, hidden: true}
  items: {type: comma_delimited_list, hidden: true}
  document: {type: json, hidden: true}
  own: {type: string, hidden: true, default: $default}
  breaks: {type: boolean, default: false}
resources:
  random: {type: OS::Heat::RandomString}
  key:
    type: OS::Nova::KeyPair
    properties: {name: key, save_private_key: true}
  handle: {type: OS::Heat::WaitConditionHandle}
  joined:
    type: OS::Heat::Value
    metadata: {note: {get_attr: [random, value]}}
    properties:
      value:
        str_replace:
          template: A B C D E F
          params:
            A: {get_param: given}
            B: {get_param: pin}
            C: {get_param: items}
            D: {get_param: document}
            E: {get_param: own}
            F: {get_attr: [random, value]}
  network:
    type: OS::Neutron::Net
    properties:
      name: {list_join: [-, [net, {get_param: given}]]}
      tags: [{get_param: [document, inner, 0]}]
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      networks: [{allocate_network: none}]
      admin_pass: $literal
      metadata: {pin: {get_param: pin}, item: {get_param: [items, 1]}}
      user_data_format: SOFTWARE_CONFIG
      software_config_transport: POLL_SERVER_CFN
  config:
    type: OS::Heat::SoftwareConfig
    properties: {config: {get_param: given}}
  jobs:
    type: OS::Heat::SoftwareDeploymentGroup
    properties:
      servers: {a: {get_resource: server}}
      config: {get_resource: config}
      input_values: {k: {get_param: own}}
      signal_transport: NO_SIGNAL
  provider:
    type: inner.yaml
    metadata: {note: {get_param: given}}
    properties: {plain: {get_param: given}, more: {a: {get_param: document}}}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      resource_def:
        type: inner.yaml
        metadata: {note: {get_param: given}}
        properties: {plain: {list_join: ["", [{get_param: given}, "%index%"]]}}
  scaling:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 2
      resource: {type: OS::Heat::Value, properties: {value: {get_attr: [random, value]}}}
  chain:
    type: OS::Heat::ResourceChain
    properties:
      resources: [OS::Heat::Value]
      resource_properties: {value: {get_param: items}}
  remote:
    type: OS::Heat::Stack
    properties: {template: {get_file: inner.yaml}, parameters: {plain: {get_param: pin}}}
  written:
    type: OS::Heat::Stack
    properties:
      template:
        str_replace:
          params: {XX: {get_param: [document, inner, 0]}}
          template: |
            heat_template_version: wallaby
            description: XX
            parameters: {plain: {type: string, default: XX}}
            resources: {v: {type: OS::Heat::Value, properties: {value: XX}, metadata: {note: XX}}}
  echoed:
    type: OS::Nova::Server
    condition: {get_param: breaks}
    depends_on: [network, jobs, provider, group, scaling, chain, remote, written]
    properties:
      name: refused
      image: cirros
      flavor: m1.tiny
      networks: [{allocate_network: none}]
      metadata: {given: {get_param: given}, token: {get_attr: [handle, token]}}
      user_data_format: RAW
      user_data:  # In Base64 it is longer than the part of an error that is kept.
        list_join: ["=", [{get_attr: [joined, value]}, {get_attr: [key, private_key]}]]
outputs:
  joined: {value: {get_attr: [joined, value]}}
  broken: {value: {str_split: [",", {get_attr: [joined, value]}, 99]}}
