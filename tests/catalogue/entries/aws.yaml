# CloudFormation's types.

.vpc: &vpc
  vpc: {type: AWS::EC2::VPC}
.subnet: &subnet
  <<: *vpc
  subnet:
    type: AWS::EC2::Subnet
    properties: {VpcId: {get_resource: vpc}, CidrBlock: 10.62.0.0/24}
.table: &table {type: AWS::EC2::RouteTable, properties: {VpcId: {get_resource: vpc}}}
.instance: &instance
  type: AWS::EC2::Instance
  properties: &boot {ImageId: $IMAGE, InstanceType: $FLAVOR, SubnetId: {get_resource: subnet}}
.public: &public
  <<: *subnet
  table: *table
  route:
    type: AWS::EC2::SubnetRouteTableAssociation
    properties: {RouteTableId: {get_resource: table}, SubnetId: {get_resource: subnet}}
  way_out: {type: AWS::EC2::VPCGatewayAttachment, properties: {VpcId: {get_resource: vpc}}}
.interface: &interface
  type: AWS::EC2::NetworkInterface
  properties: {SubnetId: {get_resource: subnet}}
.launch: &launch
  launch:
    type: AWS::AutoScaling::LaunchConfiguration
    properties: {ImageId: $IMAGE, InstanceType: $FLAVOR}
.group: &group
  AvailabilityZones: []
  LaunchConfigurationName: {get_resource: launch}

.unimplemented: &unimplemented Heat declares it, and refuses it as not implemented.
.by_name: &by_name It may be a name too, and must exist.
.checked: &checked It is checked before the cloud is asked.
.needed: &needed A device can only be made from a snapshot.
.harmless: &harmless No new object is needed for it.
.empty: &empty An empty list, to which drift can add.

AWS::EC2::Instance:
  beside: *subnet
  properties: {<<: *boot, Tags: [{Key: a, Value: blue}]}
  changed: {Tags: [{Key: a, Value: green}], InstanceType: $OTHER_FLAVOR}
  replacing: {UserData: other}
  differences:
    "property BlockDeviceMappings.Ebs.Iops: missing": *unimplemented
    "property BlockDeviceMappings.Ebs.SnapshotId: required": *needed
    "property BlockDeviceMappings.Ebs.VolumeType: missing": *unimplemented
    "property BlockDeviceMappings.Ebs: required": *needed
    "property BlockDeviceMappings.NoDevice: missing": *unimplemented
    "property BlockDeviceMappings.VirtualName: missing": *unimplemented
    "property DisableApiTermination: missing": *unimplemented
    "property KernelId: missing": *unimplemented
    "property LaunchConfigurationName: added": Hidden. Groups set it on their members.
    "property Monitoring: missing": *unimplemented
    "property PlacementGroupName: missing": *unimplemented
    "property PrivateIpAddress: missing": *unimplemented
    "property RamDiskId: missing": *unimplemented
    "property SecurityGroupIds: constraints": *by_name
    "property SecurityGroups: constraints": *by_name
    "property SourceDestCheck: missing": *unimplemented
    "property SubnetId: constraints": *by_name
    "property Tenancy: missing": *unimplemented
AWS::EC2::Volume:
  properties: {AvailabilityZone: nova, Size: 1, Tags: [{Key: a, Value: blue}]}
  changed: {Tags: [{Key: a, Value: green}]}
  differences:
    "property Size: updated in place": *harmless
    "property Tags: updated in place": *harmless
AWS::EC2::VolumeAttachment:
  beside:
    <<: *subnet
    server: *instance
    disk: {type: AWS::EC2::Volume, properties: {AvailabilityZone: nova, Size: 1}}
  properties: {InstanceId: {get_resource: server}, VolumeId: {get_resource: disk}, Device: /dev/vdb}
  replacing: {Device: /dev/vdc}
  differences:
    "property Device: constraints": The type checks the same pattern itself.
    "property InstanceId: constraints": Not looked up, so that a broken server can be deleted first.
AWS::EC2::SecurityGroup:
  properties: {GroupDescription: blue, SecurityGroupIngress: [{IpProtocol: icmp, FromPort: -1}]}
  changed:
    SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 0, ToPort: 80, CidrIp: "::/0"}]
    SecurityGroupEgress: [{IpProtocol: -1, SourceSecurityGroupName: default}]
  replacing: {GroupDescription: green}
  differences:
    "property SecurityGroupEgress: default": *empty
    "property SecurityGroupEgress.CidrIp: constraints": *checked
    "property SecurityGroupEgress.SourceSecurityGroupId: constraints": *by_name
    "property SecurityGroupEgress.SourceSecurityGroupName: constraints": *by_name
    "property SecurityGroupEgress.SourceSecurityGroupOwnerId: missing": *unimplemented
    "property SecurityGroupIngress: default": *empty
    "property SecurityGroupIngress.CidrIp: constraints": *checked
    "property SecurityGroupIngress.SourceSecurityGroupId: constraints": *by_name
    "property SecurityGroupIngress.SourceSecurityGroupName: constraints": *by_name
    "property SecurityGroupIngress.SourceSecurityGroupOwnerId: missing": *unimplemented
AWS::EC2::EIP:
  beside: {<<: *public, server: *instance}
  changed: {InstanceId: {get_resource: server}}
  shows_drift: false  # An association may have bound one that names no instance.
  differences:
    "attribute floating_ip_address: added": Hidden. It is what a reference gives.
AWS::EC2::EIPAssociation:
  beside: {<<: *public, one: *interface, other: *interface, address: {type: AWS::EC2::EIP}}
  properties: {EIP: {get_resource: address}, NetworkInterfaceId: {get_resource: one}}
  changed: {NetworkInterfaceId: {get_resource: other}}
  shows_drift: false  # One that leads elsewhere is gone.
  differences:
    "property NetworkInterfaceId: constraints": *by_name
AWS::EC2::NetworkInterface:
  beside: {<<: *subnet, group: {type: AWS::EC2::SecurityGroup, properties: {GroupDescription: a}}}
  properties: {SubnetId: {get_resource: subnet}, PrivateIpAddress: 10.62.0.9, GroupSet: []}
  changed: {GroupSet: [{get_resource: group}]}
  replacing: {Description: green}
  differences:
    "property GroupSet: constraints": *by_name
    "property PrivateIpAddress: constraints": *checked
    "property SourceDestCheck: missing": *unimplemented
    "property Tags: missing": *unimplemented
AWS::EC2::VPC:
  properties: {CidrBlock: 10.62.0.0/16}
  changed: {CidrBlock: 10.62.0.0/17}
  differences:
    "property CidrBlock: constraints": *checked
    "property CidrBlock: updated in place": *harmless
    "property InstanceTenancy: missing": *unimplemented
    "property MainRouter: added": Hidden. It holds the id of the VPC's helper.
    "property Tags: missing": *unimplemented
AWS::EC2::Subnet:
  beside: *vpc
  properties: {VpcId: {get_resource: vpc}, CidrBlock: 10.62.0.0/24}
  replacing: {CidrBlock: 10.62.0.0/25}
  differences:
    "property CidrBlock: constraints": *checked
    "property Tags: missing": *unimplemented
    "property VpcId: constraints": *by_name
AWS::EC2::RouteTable:
  beside: {<<: *vpc, other: {type: OS::Neutron::Net}}
  properties: {VpcId: {get_resource: vpc}}
  replacing: {VpcId: {get_resource: other}}
  differences:
    "property Tags: missing": *unimplemented
    "property VpcId: constraints": *by_name
AWS::EC2::SubnetRouteTableAssociation:
  beside: {<<: *subnet, table: *table, other: *table}
  properties: {RouteTableId: {get_resource: table}, SubnetId: {get_resource: subnet}}
  replacing: {RouteTableId: {get_resource: other}}
  differences:
    "property RouteTableId: constraints": *by_name
AWS::EC2::InternetGateway:
  differences:
    "property Tags: missing": *unimplemented
AWS::EC2::VPCGatewayAttachment:
  beside: {<<: *vpc, table: *table, gateway: {type: AWS::EC2::InternetGateway}}
  properties: {VpcId: {get_resource: vpc}}
  changed: {InternetGatewayId: {get_resource: gateway}}
  shows_drift: false
  differences:
    "property VpcId: constraints": *by_name
    "property VpnGatewayId: missing": *unimplemented

OS::Heat::InstanceGroup:
  beside: *launch
  properties: {<<: *group, Size: 1}
  changed: {Size: 0}
  shows_drift: false
  differences:
    "property Size: constraints": *checked
AWS::AutoScaling::AutoScalingGroup:
  beside: *launch
  properties: {<<: *group, MinSize: 0, MaxSize: 1}
  changed: {MinSize: 1, MaxSize: 2, DesiredCapacity: 1, Cooldown: 5}
  replacing: {Tags: [{Key: a, Value: b}]}
  shows_drift: false
  differences:
    "property HealthCheckGracePeriod: missing": *unimplemented
    "property HealthCheckType: missing": *unimplemented
    "property MaxSize: constraints": *checked
    "property MinSize: constraints": *checked
    "property VPCZoneIdentifier: constraints": *by_name
AWS::AutoScaling::ScalingPolicy:
  properties: {AutoScalingGroupName: group, AdjustmentType: ExactCapacity, ScalingAdjustment: 1}
  changed:
    {AdjustmentType: PercentChangeInCapacity, ScalingAdjustment: 50, MinAdjustmentStep: 1, Cooldown: 5}
  replacing: {AutoScalingGroupName: other}
AWS::AutoScaling::LaunchConfiguration:
  properties: {ImageId: $IMAGE, InstanceType: $FLAVOR}
  replacing: {InstanceType: $OTHER_FLAVOR}
  differences:
    "property BlockDeviceMappings.Ebs.Iops: missing": *unimplemented
    "property BlockDeviceMappings.Ebs.SnapshotId: required": *needed
    "property BlockDeviceMappings.Ebs.VolumeType: missing": *unimplemented
    "property BlockDeviceMappings.Ebs: required": *needed
    "property BlockDeviceMappings.NoDevice: missing": *unimplemented
    "property BlockDeviceMappings.VirtualName: missing": *unimplemented
    "property KernelId: missing": *unimplemented
    "property RamDiskId: missing": *unimplemented
    "property SecurityGroups: constraints": A group is looked up by name, so a missing one is refused early.
