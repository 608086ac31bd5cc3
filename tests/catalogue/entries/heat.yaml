# The types that Hotplate keeps itself.

.value: &value {type: OS::Heat::Value, properties: {value: 1}}
.server: &server
  server:
    type: OS::Nova::Server
    properties:
      image: $IMAGE
      flavor: $FLAVOR
      networks: [{allocate_network: none}]
      user_data_format: SOFTWARE_CONFIG
.script: &script
  <<: *server
  config: {type: OS::Heat::SoftwareConfig, properties: {config: "true"}}
.structured: &structured
  <<: *server
  config: {type: OS::Heat::StructuredConfig, properties: {config: {a: b}}}
.child: &child
  child.yaml: |
    heat_template_version: wallaby
    parameters: {x: {type: string, default: a}}
    resources: {v: {type: OS::Heat::Value, properties: {value: {get_param: x}}}}

OS::Heat::None:
OS::Heat::Value:
  properties: {value: 1}
  changed: {value: 2}
OS::Heat::RandomString:
  replacing: {length: 8}
OS::Heat::Delay:
  changed: {min_wait: 1}
OS::Heat::TestResource:
  changed: {value: other}
  differences:
    "property constraint_prop_secs: constraints": Heat's only makes validation sleep.
OS::Heat::SoftwareConfig:
  properties: {config: one}
  replacing: {config: two}
OS::Heat::StructuredConfig:
  properties: {config: {a: 1}}
  replacing: {config: {a: 2}}
  differences:
    "attribute config: type": Declared with the type that its value has, as it does in Heat.
OS::Heat::CloudConfig:
  properties: {cloud_config: {a: 1}}
  replacing: {cloud_config: {a: 2}}
OS::Heat::MultipartMime:
  properties: {parts: [{config: one}]}
  replacing: {parts: [{config: two}]}
OS::Heat::SoftwareComponent:
  properties: {configs: [{config: one, tool: script}]}
  replacing: {configs: [{config: two, tool: script}]}
  differences:
    "attribute config: type": Declared with the type that its value has, as it does in Heat.
OS::Heat::DeployedServer:
  changed: {name: green}
OS::Heat::SoftwareDeployment:
  beside: *script
  properties: &deployment
    {server: {get_resource: server}, config: {get_resource: config}, signal_transport: NO_SIGNAL}
  changed: {input_values: {a: b}}
OS::Heat::StructuredDeployment:
  beside: *structured
  properties: *deployment
  changed: {input_values: {a: b}}
OS::Heat::SoftwareDeploymentGroup:
  beside: *script
  properties: &deployments
    servers: {one: {get_resource: server}}
    config: {get_resource: config}
    signal_transport: NO_SIGNAL
  changed: {input_values: {a: b}}
OS::Heat::StructuredDeploymentGroup:
  beside: *structured
  properties: *deployments
  changed: {input_values: {a: b}}
OS::Heat::ResourceGroup:
  properties: {count: 1, resource_def: *value}
  changed: {count: 2}
OS::Heat::ResourceChain:
  properties: {resources: [OS::Heat::None]}
  changed: {resources: [OS::Heat::None, OS::Heat::None]}
OS::Heat::AutoScalingGroup:
  properties: &group {min_size: 1, max_size: 3, resource: *value}
  changed: {desired_capacity: 2}
OS::Heat::ScalingPolicy:
  beside: {group: {type: OS::Heat::AutoScalingGroup, properties: *group}}
  properties:
    auto_scaling_group_id: {get_resource: group}
    adjustment_type: change_in_capacity
    scaling_adjustment: 1
  changed: {scaling_adjustment: 2}
OS::Heat::Stack:
  files: *child
  properties: {template: {get_file: child.yaml}}
  changed: {parameters: {x: b}}
  differences:
    "property context: default": An empty map means the same as none.
    "property timeout: constraints": A negative time-out has no meaning.
AWS::CloudFormation::Stack:
  files: *child
  properties: {TemplateURL: child.yaml}
  changed: {Parameters: {x: b}}
  differences:
    "property TimeoutInMinutes: constraints": A negative time-out has no meaning.
OS::Heat::WaitConditionHandle:
  replacing: {signal_transport: CFN_SIGNAL}
OS::Heat::UpdateWaitConditionHandle:
  differences:
    "attribute url: added": It is what a reference to it gives.
AWS::CloudFormation::WaitConditionHandle:
  differences:
    "attribute url: added": It is what a reference to it gives.
OS::Heat::WaitCondition:
  sandbox_only: &no_guest The lab runs no guest that could report.
  beside:
    handle: {type: OS::Heat::WaitConditionHandle}
    server:
      type: OS::Nova::Server
      properties:
        image: $IMAGE
        flavor: $FLAVOR
        networks: [{allocate_network: none}]
        user_data: {get_attr: [handle, curl_cli]}
  properties: {handle: {get_resource: handle}, timeout: 60}
  changed: {count: 1}
AWS::CloudFormation::WaitCondition:
  sandbox_only: *no_guest
  beside:
    handle: {type: AWS::CloudFormation::WaitConditionHandle}
    server:
      type: OS::Nova::Server
      properties:
        image: $IMAGE
        flavor: $FLAVOR
        networks: [{allocate_network: none}]
        user_data: {get_resource: handle}
  properties: {Handle: {get_resource: handle}, Timeout: 60}
  changed: {Count: 1}
OS::Heat::AccessPolicy:
  beside: {thing: *value}
  properties: {AllowedResources: [thing]}
  replacing: {AllowedResources: []}
  differences:
    "attribute name: added": It is what a reference to it gives.
AWS::IAM::User:
AWS::IAM::AccessKey:
  beside: {user: {type: AWS::IAM::User}}
  properties: {UserName: {get_resource: user}}
  differences:
    "property Serial: missing": Heat declares it only to refuse it as not implemented.
    "property Status: missing": Heat declares it only to refuse it as not implemented.
