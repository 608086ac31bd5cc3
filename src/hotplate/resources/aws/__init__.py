"""Types from CloudFormation, and those of Heat's own that are their counterparts."""

TYPES = {
    "AWS::AutoScaling::AutoScalingGroup": "groups:AutoScalingGroup",
    "AWS::AutoScaling::LaunchConfiguration": "launch_configuration:LaunchConfiguration",
    "AWS::AutoScaling::ScalingPolicy": "scaling_policy:ScalingPolicy",
    "AWS::CloudFormation::Stack": "stacks:CfnStack",
    "AWS::EC2::EIP": "addresses:EIP",
    "AWS::EC2::EIPAssociation": "addresses:EIPAssociation",
    "AWS::EC2::Instance": "instance:Instance",
    "AWS::EC2::InternetGateway": "gateways:InternetGateway",
    "AWS::EC2::NetworkInterface": "network_interface:NetworkInterface",
    "AWS::EC2::RouteTable": "route_tables:RouteTable",
    "AWS::EC2::SecurityGroup": "security_group:SecurityGroup",
    "AWS::EC2::Subnet": "vpc:Subnet",
    "AWS::EC2::SubnetRouteTableAssociation": "route_tables:SubnetRouteTableAssociation",
    "AWS::EC2::VPC": "vpc:VPC",
    "AWS::EC2::VPCGatewayAttachment": "gateways:VPCGatewayAttachment",
    "AWS::EC2::Volume": "volumes:Volume",
    "AWS::EC2::VolumeAttachment": "volumes:VolumeAttachment",
    "Hotplate::WayBackToMainRouter": "route_tables:WayBack",
    "OS::Heat::InstanceGroup": "groups:InstanceGroup",
    "OS::Heat::Stack": "stacks:HeatStack",
}
