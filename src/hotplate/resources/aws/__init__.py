"""Types from CloudFormation, and OS::Heat::Stack beside its counterpart."""

TYPES = {
    "AWS::AutoScaling::LaunchConfiguration": "launch_configuration:LaunchConfiguration",
    "AWS::CloudFormation::Stack": "stacks:CfnStack",
    "OS::Heat::Stack": "stacks:HeatStack",
}
