# Each line that holds or uses a secret has a mistake.
heat_template_version: wallaby
parameters:
  given: {type: string, hidden: true, constraints: [{allowed_pattern: "[0-9]+"}]}
  pin: {type: number, hidden: true, constraints: [{range: {max: 1}}]}
  items: {type: number, hidden: true}
  document: {type: json, hidden: true}
  own: {type: string, hidden: true, default: $default, constraints: [{custom_constraint: ip_addr}]}
  chosen:
    type: string
    hidden: true
    default: other
    constraints: [{allowed_values: [$default], descripton: misspelt}]
resources:
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, admin_pass: $literal, flavour: m1.tiny}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      resource_def: {type: OS::Nova::Server, properties: {admin_pass: $literal, flavour: m1.tiny}}
  provider: {type: inner.yaml, properties: {plain: x, deep: $literal}, depends_on: nothing}
  network:
    type: OS::Neutron::Net
    properties: {shared: {get_param: own}, tags: {get_param: document}}
  keyed:
    type: OS::Neutron::Net
    properties: {map_merge: [{repeat: {for_each: {K: [{get_param: own}]}, template: {K: 1}}}]}
  typed:
    type: inner.yaml
    properties: {plain: x, more: {get_param: own}}
  written:
    type: OS::Heat::Stack
    properties:
      template:
        str_replace:
          params: {XX: {get_param: [document, inner, 0]}}
          template: |
            heat_template_version: wallaby
            resources:
              a: {type: OS::Neutron::Net, properties: {shared: XX}}
              b: {type: XX}
              c: {type: OS::Heat::None, depends_on: XX}
outputs:
  split: {value: {str_split: [",", {get_param: own}, 99]}}
  digest: {value: {digest: [{get_param: own}, text]}}
  yaql: {value: {yaql: {expression: int($$.data), data: {get_param: own}}}}
  url: {value: {make_url: {host: example.com, port: {get_param: own}}}}
