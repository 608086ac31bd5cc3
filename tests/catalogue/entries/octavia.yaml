# Octavia's types, and their older names.

.subnet: &subnet
  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.0.0/24}
.balancer: &balancer
  <<: *subnet
  lb: {type: OS::Octavia::LoadBalancer, properties: &on_subnet {vip_subnet: {get_resource: subnet}}}
.listener: &listener
  <<: *balancer
  listener:
    type: OS::Octavia::Listener
    properties: &port_80 {loadbalancer: {get_resource: lb}, protocol: HTTP, protocol_port: 80}
.pool: &pool
  <<: *balancer
  pool:
    type: OS::Octavia::Pool
    properties: &spare {loadbalancer: {get_resource: lb}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
.policy: &policy
  <<: *listener
  policy:
    type: OS::Octavia::L7Policy
    properties: &reject {listener: {get_resource: listener}, action: REJECT}

OS::Octavia::LoadBalancer:
  beside: *subnet
  properties: {<<: *on_subnet, vip_address: 10.61.0.200}
  changed: {name: green, description: Green, admin_state_up: false}
  replacing: {provider: amphora}
OS::Octavia::Listener:
  beside: *pool
  properties:
    <<: *port_80
    protocol: TERMINATED_HTTPS
    default_tls_container_ref: https://barbican.invalid/v1/secrets/1
  changed:
    name: green
    description: Green
    admin_state_up: false
    default_pool: {get_resource: pool}
    connection_limit: 5
    allowed_cidrs: [192.0.2.9/24, 10.0.0.0/8]
    default_tls_container_ref: https://barbican.invalid/v1/secrets/2
    sni_container_refs: [https://barbican.invalid/v1/secrets/3]
  replacing: {protocol: HTTP, default_tls_container_ref: ""}
  differences:
    "property allowed_cidrs: constraints": The same check is made on the properties as a whole.
OS::Octavia::Pool:
  beside: *listener
  properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  changed:
    name: green
    description: Green
    admin_state_up: false
    lb_algorithm: SOURCE_IP
    session_persistence: {type: APP_COOKIE, cookie_name: visit}
    tls_enabled: true
  replacing: {protocol: PROXY}
  differences:
    "attribute listeners: type": Heat declares a string, and gives a list too.
OS::Octavia::PoolMember:
  beside: *pool
  properties: &member {pool: {get_resource: pool}, address: 10.61.0.9, protocol_port: 80}
  changed: {weight: 0, admin_state_up: false, tags: [b, a]}
  replacing: {subnet: {get_resource: subnet}, monitor_address: 10.61.0.10, monitor_port: 81}
OS::Octavia::HealthMonitor:
  beside: *pool
  properties: &monitor {pool: {get_resource: pool}, type: HTTP, delay: 5, timeout: 3, max_retries: 2}
  changed:
    delay: 6
    timeout: 4
    max_retries: 3
    max_retries_down: 5
    http_method: HEAD
    url_path: /health
    expected_codes: 200-204
    admin_state_up: false
  replacing: {type: TCP}
  differences:
    "property max_retries_down: added": Octavia has it, and a sample in heat-templates uses it.
OS::Octavia::L7Policy:
  beside: {<<: [*listener, *pool]}
  properties: {<<: *reject, action: REDIRECT_TO_URL, redirect_url: "https://example.org/"}
  changed:
    name: green
    description: Green
    admin_state_up: false
    action: REDIRECT_TO_POOL
    redirect_url: null
    redirect_pool: {get_resource: pool}
    position: 3
OS::Octavia::L7Rule:
  beside: *policy
  properties: &rule {l7policy: {get_resource: policy}, type: PATH, compare_type: REGEX, value: ^/a}
  changed:
    {type: HEADER, key: X-Colour, compare_type: EQUAL_TO, value: green, invert: true, admin_state_up: false}

.old: &old
  changed: {admin_state_up: false}
  sandbox_only: Only its newer name, which has the same code, was tried there.
.old_balancer: &old_balancer
  lb: {type: OS::Neutron::LBaaS::LoadBalancer, properties: &private {vip_subnet: private-subnet}}
.old_listener: &old_listener
  <<: *old_balancer
  listener: {type: OS::Neutron::LBaaS::Listener, properties: *port_80}
.old_pool: &old_pool
  <<: *old_balancer
  pool: {type: OS::Neutron::LBaaS::Pool, properties: *spare}

OS::Neutron::LBaaS::LoadBalancer: {<<: *old, properties: *private}
OS::Neutron::LBaaS::Listener: {<<: *old, beside: *old_balancer, properties: *port_80}
OS::Neutron::LBaaS::Pool: {<<: *old, beside: *old_balancer, properties: *spare}
OS::Neutron::LBaaS::PoolMember: {<<: *old, beside: *old_pool, properties: *member}
OS::Neutron::LBaaS::HealthMonitor: {<<: *old, beside: *old_pool, properties: *monitor}
OS::Neutron::LBaaS::L7Policy: {<<: *old, beside: *old_listener, properties: *reject}
OS::Neutron::LBaaS::L7Rule:
  <<: *old
  beside: {<<: *old_listener, policy: {type: OS::Neutron::LBaaS::L7Policy, properties: *reject}}
  properties: *rule
