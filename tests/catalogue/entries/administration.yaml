# Flavors, aggregates, quotas, volume types, images and Keystone's objects.

.projects: &projects
  project: {type: OS::Keystone::Project}
  other: {type: OS::Keystone::Project}
.roles: &roles
  project: {type: OS::Keystone::Project}
  role: {type: OS::Keystone::Role}
.in_project: &in_project {role: {get_resource: role}, project: {get_resource: project}}
.in_domain: &in_domain {role: {get_resource: role}, domain: default}
.type: &type
  type: {type: OS::Cinder::VolumeType, properties: {name: conformance-type, is_public: false}}
.image: &image
  location: http://127.0.0.1:9/disk.raw
  container_format: bare
  disk_format: raw
  tags: [b]
  os_distro: fedora
  extra_properties: {b: c}
.image_changes: &image_changes
  tags: [a, 1]
  architecture: x86_64
  os_distro: debian
  os_version: "13"
  kernel_id: 00000000-1111-4222-8333-444444444444
  ramdisk_id: 00000000-1111-4222-8333-444444444444
  extra_properties: {a/b: c, n: 1}

OS::Nova::Flavor:
  admin: true
  beside: *projects
  properties: {name: conformance-flavor, ram: 64, vcpus: 1, is_public: false, extra_specs: {a: b}}
  changed: {extra_specs: {n: 1}, tenants: [{get_resource: project}, {get_resource: other}]}
  replacing: {ram: 128, flavorid: conformance-id, swap: 1, ephemeral: 1, rxtx_factor: 2}
OS::Nova::HostAggregate:
  admin: true
  properties: {name: conformance-blue, availability_zone: conformance-a, metadata: {a: b}}
  changed: {name: conformance-green, availability_zone: conformance-b, metadata: {n: 1}}
  replacing: {availability_zone: null}
OS::Nova::Quota:
  admin: true
  beside: *projects
  properties: {project: {get_resource: project}, cores: 1}
  changed:
    cores: null
    instances: 2
    ram: 3
    key_pairs: 4
    metadata_items: -1
    server_groups: 5
    server_group_members: 6
    injected_files: 7
    injected_file_content_bytes: 8
    injected_file_path_bytes: 9
  replacing: {project: {get_resource: other}}

OS::Cinder::VolumeType:
  admin: true
  beside: *projects
  properties: {name: conformance-blue, metadata: {a: b}}
  changed:
    name: conformance-green
    description: Green
    is_public: false
    projects: [{get_resource: project}]
    metadata: {n: 1}
OS::Cinder::EncryptedVolumeType:
  admin: true
  beside:
    <<: *type
    other: {type: OS::Cinder::VolumeType, properties: {name: conformance-other, is_public: false}}
  properties: {volume_type: {get_resource: type}, provider: luks}
  changed: {provider: plain, control_location: back-end, cipher: aes-cbc-essiv, key_size: 256}
  replacing: {volume_type: {get_resource: other}}
OS::Cinder::QoSSpecs:
  admin: true
  properties: {specs: {read_iops_sec: 100}}
  changed: {specs: {write_iops_sec: 50, consumer: both}}
  replacing: {name: conformance-qos}
OS::Cinder::QoSAssociation:
  admin: true
  beside:
    <<: *type
    other: {type: OS::Cinder::VolumeType, properties: {name: conformance-other, is_public: false}}
    slow: {type: OS::Cinder::QoSSpecs, properties: {specs: {total_iops_sec: 1}}}
    fast: {type: OS::Cinder::QoSSpecs, properties: {specs: {total_iops_sec: 2}}}
  properties: {qos_specs: {get_resource: slow}, volume_types: [{get_resource: type}]}
  changed: {volume_types: [{get_resource: other}]}
  replacing: {qos_specs: {get_resource: fast}}
OS::Cinder::Quota:
  admin: true
  beside: *projects
  properties: {project: {get_resource: project}, volumes: 1}
  changed: {volumes: null, snapshots: 2, gigabytes: 3, backups: 4, backup_gigabytes: 5}
  replacing: {project: {get_resource: other}}

OS::Glance::WebImage:
  real_in: tests/cloud/test_glance.py
  properties: *image
  changed: {<<: *image_changes, visibility: shared, members: [somebody], active: false}
  replacing: {name: green, min_disk: 1, min_ram: 64}
  differences:
    "property kernel_id: constraints": The same pattern is checked, but not declared.
    "property ramdisk_id: constraints": The same pattern is checked, but not declared.
OS::Glance::Image:
  real_in: tests/cloud/test_glance.py
  properties: *image
  changed: *image_changes
  replacing: {name: green}

OS::Keystone::Domain:
  admin: true
  changed: {name: conformance-green, description: Green, enabled: false}
OS::Keystone::Project:
  admin: true
  beside: {parent: {type: OS::Keystone::Project}}
  properties: {name: conformance-blue}
  changed: {name: conformance-green, description: Green, enabled: false, tags: [b, a]}
  replacing: {parent: {get_resource: parent}}
OS::Keystone::User:
  admin: true
  beside: {<<: *roles, group: {type: OS::Keystone::Group}}
  properties: {roles: [*in_domain]}
  changed:
    name: conformance-green
    description: Green
    email: green@example.org
    password: a-password-for-the-kit
    enabled: false
    default_project: {get_resource: project}
    groups: [{get_resource: group}]
    roles: [*in_project]
OS::Keystone::Group:
  admin: true
  beside: *roles
  properties: {roles: [*in_domain]}
  changed: {name: conformance-green, description: Green, roles: [*in_project]}
OS::Keystone::Role:
  admin: true
  beside: {domain: {type: OS::Keystone::Domain}}
  properties: {name: conformance-blue}
  changed: {name: conformance-green}
  replacing: {domain: {get_resource: domain}}
OS::Keystone::UserRoleAssignment:
  admin: true
  beside: {<<: *roles, user: {type: OS::Keystone::User}, other: {type: OS::Keystone::User}}
  properties: {user: {get_resource: user}, roles: [*in_domain]}
  changed: {user: {get_resource: other}, roles: [*in_project, *in_domain]}
OS::Keystone::GroupRoleAssignment:
  admin: true
  beside: {<<: *roles, group: {type: OS::Keystone::Group}, other: {type: OS::Keystone::Group}}
  properties: {group: {get_resource: group}, roles: [*in_domain]}
  changed: {group: {get_resource: other}, roles: [*in_project, *in_domain]}
OS::Keystone::Region:
  admin: true
  beside: {parent: {type: OS::Keystone::Region}}
  changed: {description: Green, enabled: false, parent_region: {get_resource: parent}}
  replacing: {id: conformance region}
OS::Keystone::Service:
  admin: true
  properties: {type: conformance-blue}
  changed: {type: conformance-green, name: green, description: Green, enabled: false}
OS::Keystone::Endpoint:
  admin: true
  beside:
    service: {type: OS::Keystone::Service, properties: {type: conformance-blue}}
    other: {type: OS::Keystone::Service, properties: {type: conformance-green}}
    region: {type: OS::Keystone::Region}
  properties: {service: {get_resource: service}, interface: public, url: "http://127.0.0.1:9/blue"}
  changed:
    service: {get_resource: other}
    interface: internal
    url: http://127.0.0.1:9/green
    region: {get_resource: region}
    name: green
    enabled: false
