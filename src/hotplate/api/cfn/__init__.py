"""CloudFormation's query API, as Heat's `heat-api-cfn` has it. It only translates."""
