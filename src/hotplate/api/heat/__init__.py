"""Heat's routes, bodies and error types."""

# The modules of this package that have a `router`. Of two routes that match, the earlier wins.
ROUTERS = [
    "about",
    "stack_lists",
    "previews",
    "redirects",
    "stacks",
    "resources",
    "events",
    "actions",
    "snapshots",
    "exports",
    "validation",
    "templates",
    "template_versions",
    "resource_types",
    "software",
]
