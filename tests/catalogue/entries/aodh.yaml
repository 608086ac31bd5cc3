.differences: &differences
  "property enabled: default": &as_text Heat spells the same default as text.
  "property repeat_actions: default": *as_text
  "property alarm_queues: constraints": &zaqar Any queue is refused, because it needs Zaqar.
  "property ok_queues: constraints": *zaqar
  "property insufficient_data_queues: constraints": *zaqar
.conditions: &conditions
  "property query.field: required": &mandatory Aodh refuses a rule without it.
  "property query.value: required": *mandatory
.gnocchi_differences: &gnocchi_differences
  <<: *differences
  "property aggregation_method: required": *mandatory

.changed: &changed
  description: green
  enabled: false
  severity: critical
  repeat_actions: false
  alarm_actions: [http://127.0.0.1:9/alarm, trust+http://127.0.0.1:9/alarm]
  ok_actions: [http://127.0.0.1:9/ok]
  insufficient_data_actions: [http://127.0.0.1:9/none]
.replacing: &replacing
  time_constraints: [{name: nightly, start: 0 23 * * *, duration: 3600, timezone: Europe/Paris}]
.gnocchi: &gnocchi {aggregation_method: mean, threshold: 80}
.gnocchi_changed: &gnocchi_changed
  <<: *changed
  aggregation_method: max
  threshold: 0.5
  granularity: 300
  evaluation_periods: 3
  comparison_operator: lt
.old: &old Today's Aodh has no threshold alarms.

OS::Aodh::Alarm:
  properties: {meter_name: cpu_util, threshold: 80}
  changed:
    <<: *changed
    threshold: 20
    statistic: max
    period: 300
    evaluation_periods: 3
    comparison_operator: lt
    query: [{field: resource_id, value: web}]
    matching_metadata: {metadata.user_metadata.stack: blue}
  replacing: {meter_name: memory}
  sandbox_only: *old
  differences: {<<: [*differences, *conditions]}
AWS::CloudWatch::Alarm:
  properties:
    MetricName: cpu_util
    Statistic: Average
    Period: 60
    EvaluationPeriods: 1
    Threshold: 80
    ComparisonOperator: GreaterThanThreshold
  changed:
    AlarmDescription: green
    MetricName: MemoryUtilization
    Namespace: system/linux
    Dimensions: [{Name: AutoScalingGroupName, Value: web}]
    Statistic: Maximum
    Period: 300
    EvaluationPeriods: 3
    Threshold: "0.5"
    ComparisonOperator: LessThanThreshold
    AlarmActions: [http://127.0.0.1:9/alarm]
    OKActions: [http://127.0.0.1:9/ok]
    InsufficientDataActions: [http://127.0.0.1:9/none]
  sandbox_only: *old
  differences:
    "property Units: constraints": Any unit is refused, because Aodh converts none.
OS::Aodh::CompositeAlarm:
  properties:
    composite_rule:
      operator: or
      rules:
        - &busy {<<: *gnocchi, type: gnocchi_aggregation_by_metrics_threshold, metrics: [cpu]}
        - &full {<<: *busy, metrics: [memory]}
  changed:
    <<: *changed
    composite_rule: {operator: and, rules: [*busy, {or: [*full, {<<: *busy, threshold: 1}]}]}
  replacing: *replacing
  differences: *differences
OS::Aodh::EventAlarm:
  changed:
    <<: *changed
    event_type: compute.instance.update
    query: [{field: traits.state, value: error}, {field: traits.vcpus, op: gt, value: 2, type: integer}]
  replacing: *replacing
  differences: {<<: [*differences, *conditions]}
OS::Aodh::GnocchiResourcesAlarm:
  properties: {<<: *gnocchi, metric: cpu, resource_id: web, resource_type: instance}
  changed: {<<: *gnocchi_changed, metric: memory, resource_id: db, resource_type: generic}
  replacing: *replacing
  differences: *gnocchi_differences
OS::Aodh::GnocchiAggregationByMetricsAlarm:
  properties: {<<: *gnocchi, metrics: [cpu]}
  changed: {<<: *gnocchi_changed, metrics: [cpu, memory]}
  replacing: *replacing
  differences: *gnocchi_differences
OS::Aodh::GnocchiAggregationByResourcesAlarm:
  properties: {<<: *gnocchi, metric: cpu, resource_type: instance, query: '{"=":{"server_group":"a"}}'}
  changed:
    <<: *gnocchi_changed
    metric: memory
    resource_type: generic
    query: '{"and": [{"=": {"server_group": "b"}}, {"=": {"ended_at": null}}]}'
  replacing: *replacing
  differences: *gnocchi_differences
OS::Aodh::PrometheusAlarm:
  properties: {query: up, threshold: 1}
  changed: {<<: *changed, query: "rate(cpu[5m])", threshold: 0.8, comparison_operator: gt}
  replacing: *replacing
  differences: *differences
OS::Aodh::LBMemberHealthAlarm:
  beside:
    net: {type: OS::Neutron::Net}
    subnet:
      type: OS::Neutron::Subnet
      properties: {network: {get_resource: net}, cidr: 10.61.0.0/24}
    balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
    pool: &pool
      type: OS::Octavia::Pool
      properties: {loadbalancer: {get_resource: balancer}, protocol: TCP, lb_algorithm: ROUND_ROBIN}
    other: *pool
  properties: {pool: {get_resource: pool}, stack: {get_param: OS::stack_id}, autoscaling_group_id: a}
  changed:
    <<: *changed
    alarm_actions: [trust+heat://]
    pool: {get_resource: other}
    autoscaling_group_id: b
  replacing: {stack: other}
  differences:
    <<: *differences
    "property pool: constraints": Heat looks the pool up too, but declares no constraint.
