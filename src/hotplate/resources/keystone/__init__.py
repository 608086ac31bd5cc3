"""Keystone's types."""

TYPES = {
    "OS::Keystone::Domain": "projects:Domain",
    "OS::Keystone::Endpoint": "catalog:Endpoint",
    "OS::Keystone::Group": "users:Group",
    "OS::Keystone::GroupRoleAssignment": "roles:GroupRoleAssignment",
    "OS::Keystone::Project": "projects:Project",
    "OS::Keystone::Region": "catalog:Region",
    "OS::Keystone::Role": "roles:Role",
    "OS::Keystone::Service": "catalog:Service",
    "OS::Keystone::User": "users:User",
    "OS::Keystone::UserRoleAssignment": "roles:UserRoleAssignment",
}
