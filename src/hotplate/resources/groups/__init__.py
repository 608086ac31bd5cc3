"""Types that make many resources from one definition."""

TYPES = {
    "OS::Heat::AutoScalingGroup": "auto_scaling_group:AutoScalingGroup",
    "OS::Heat::ResourceChain": "chain:ResourceChain",
    "OS::Heat::ResourceGroup": "resource_group:ResourceGroup",
    "OS::Heat::ScalingPolicy": "scaling_policy:ScalingPolicy",
}
