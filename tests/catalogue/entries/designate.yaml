# Designate's types, and their older names.

.zone: &zone
  zone:
    type: OS::Designate::Zone
    properties: &primary {name: conformance.hotplate.example., email: a@example.org}

OS::Designate::Zone:
  properties: {<<: *primary, description: Blue}
  changed: {email: b@example.org, ttl: 60, description: null}
  replacing: {attributes: {tier: gold}}
  differences:
    "attribute serial: type": It is the number that Designate shows.
OS::Designate::RecordSet:
  beside: *zone
  properties: {zone: {get_resource: zone}, name: www, type: A, records: [192.0.2.1]}
  changed: {records: [192.0.2.3, 192.0.2.2], ttl: 60, description: Green}
  replacing: {name: www.conformance.hotplate.example., type: CNAME, records: [example.org.]}
OS::Designate::Domain: {properties: *primary, changed: {email: b@example.org}}
OS::Designate::Record:
  beside: *zone
  properties: {domain: {get_resource: zone}, type: MX, data: mail.example.org., priority: 10}
  changed: {priority: 20}
