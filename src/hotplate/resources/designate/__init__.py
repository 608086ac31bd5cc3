"""Designate's resource types."""

TYPES = {
    "OS::Designate::Domain": "zone:Domain",
    "OS::Designate::Record": "record_set:Record",
    "OS::Designate::RecordSet": "record_set:RecordSet",
    "OS::Designate::Zone": "zone:Zone",
}
