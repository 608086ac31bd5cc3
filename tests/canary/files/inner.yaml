heat_template_version: wallaby
parameters:
  plain: {type: string}
  more: {type: json, default: {}}
  deep: {type: string, hidden: true}
resources:
  v:
    type: OS::Heat::Value
    metadata: {resource_facade: metadata}
    properties: {value: [{get_param: plain}, {get_param: more}, {get_param: deep}]}
outputs:
  out: {value: {get_attr: [v, value]}}
