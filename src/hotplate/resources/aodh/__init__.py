"""Aodh's types."""

TYPES = {
    "AWS::CloudWatch::Alarm": "cloud_watch:CloudWatchAlarm",
    "OS::Aodh::Alarm": "threshold:ThresholdAlarm",
    "OS::Aodh::CompositeAlarm": "composite:CompositeAlarm",
    "OS::Aodh::EventAlarm": "event:EventAlarm",
    "OS::Aodh::GnocchiAggregationByMetricsAlarm": "gnocchi:ByMetricsAlarm",
    "OS::Aodh::GnocchiAggregationByResourcesAlarm": "gnocchi:ByResourcesAlarm",
    "OS::Aodh::GnocchiResourcesAlarm": "gnocchi:ResourceAlarm",
    "OS::Aodh::LBMemberHealthAlarm": "member_health:MemberHealthAlarm",
    "OS::Aodh::PrometheusAlarm": "prometheus:PrometheusAlarm",
}
