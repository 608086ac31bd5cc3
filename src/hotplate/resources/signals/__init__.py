"""Types that wait for guests, and that let guests in."""

TYPES = {
    "AWS::CloudFormation::WaitCondition": "conditions:CfnWaitCondition",
    "AWS::CloudFormation::WaitConditionHandle": "handles:CfnHandle",
    "AWS::IAM::AccessKey": "access:AccessKey",
    "AWS::IAM::User": "access:User",
    "OS::Heat::AccessPolicy": "access:AccessPolicy",
    "OS::Heat::SwiftSignal": "conditions:SwiftSignal",
    "OS::Heat::SwiftSignalHandle": "handles:SwiftHandle",
    "OS::Heat::UpdateWaitConditionHandle": "handles:UpdateHandle",
    "OS::Heat::WaitCondition": "conditions:WaitCondition",
    "OS::Heat::WaitConditionHandle": "handles:HeatHandle",
}
