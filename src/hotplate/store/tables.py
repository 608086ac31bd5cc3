"""The schema. A column whose name starts with `sealed` holds encrypted JSON.

A change here, or to the shape of that JSON, needs a migration: see tests/store/formats.
"""

from __future__ import annotations

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
)

from hotplate.store.text import Text

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")

data_keys = Table(
    "data_keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("salt", LargeBinary, nullable=False),
    Column("wrapped", LargeBinary, nullable=False),
    Column("mark", Text, nullable=False),  # Tells one key from another, however it is wrapped.
)

# What the servers on many hosts must agree on, such as a generated token.
shared_secrets = Table(
    "shared_secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
)

engines = Table(
    "engines",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
)

# Templates and other files: immutable, and addressed by a keyed hash of their content.
files = Table(
    "files",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
)

revision_files = Table(
    "revision_files",
    metadata,
    Column("revision_id", ForeignKey("revisions.id"), primary_key=True),
    Column("digest", ForeignKey("files.digest"), primary_key=True, index=True),
)

# Credentials with which a server acts for a user: a Keystone trust, or failing that a token.
delegations = Table(
    "delegations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("condemned", Boolean, nullable=False),  # Its trust may have been deleted.
    Column("sealed", LargeBinary, nullable=False),
)

roots = Table(
    "roots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, index=True),
    Column("live_name", Text),  # Null once deleted, which frees the name.
    Column("project_id", Text, nullable=False, index=True),
    Column("user_id", Text, nullable=False),
    Column("user_name", Text, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("revision_id", ForeignKey("revisions.id"), nullable=False),
    Column("good_revision_id", ForeignKey("revisions.id")),
    Column("delegation_id", ForeignKey("delegations.id"), index=True),
    Column("converged", Boolean, nullable=False),
    Column("suspended", Boolean, nullable=False),
    Column("timeout_mins", BigInteger),
    Column("rollback", Boolean, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("protected", JSON, nullable=False),
    Column("sealed_binding", LargeBinary),
    Column("sealed_good_summary", LargeBinary),
    UniqueConstraint("live_name", "project_id", name="uq_roots_live_name"),
)

# A root's tags again, where a query can filter on them.
stack_tags = Table(
    "stack_tags",
    metadata,
    Column("root_id", ForeignKey("roots.id"), primary_key=True),
    Column("tag", Text, primary_key=True),
)

stacks = Table(
    "stacks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("parent_id", ForeignKey("stacks.id"), index=True),
    Column("path", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("changed_at", Double),
    Column("deleted_at", Double),
    Column("sealed_reason", LargeBinary, nullable=False),
    Column("sealed_summary", LargeBinary, nullable=False),
    Column("sealed_outputs", LargeBinary, nullable=False),
    # Of a nested stack: the revision that last reached it, and which of its files it is made from.
    Column("revision_id", ForeignKey("revisions.id"), index=True),
    Column("sealed_template", LargeBinary),
)

operations = Table(
    "operations",
    metadata,
    Column("root_id", ForeignKey("roots.id"), primary_key=True),
    Column("generation", Integer, primary_key=True),
    Column("action", Text, nullable=False),
    Column("revision_id", ForeignKey("revisions.id"), index=True),
    Column("snapshot_id", Text),
    Column("undoable", Boolean, nullable=False),
    Column("rollback", Boolean, nullable=False),
    Column("cancelled", Boolean, nullable=False),
    Column("observes", Boolean, nullable=False),
    Column("forced", Boolean, nullable=False),
    Column("undoes_moves_from", Integer),  # A generation, until a job has taken the operation.
    Column("approved", JSON(none_as_null=True)),
    Column("timeout_s", Double, nullable=False),
    Column("requested_at", Double, nullable=False),
    Column("deadline", Double),
    Column("ended_at", Double),
    Column("status", Text, nullable=False, index=True),
    Column("sealed_reason", LargeBinary, nullable=False),
    Column("sealed_adoption", LargeBinary),
    Column("sealed_stalls", LargeBinary),
)

# The resources that users have moved, so that going back to an earlier revision can move them back.
moves = Table(
    "moves",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("generation", Integer, nullable=False),  # Of the last operation before it.
    Column("old_path", Text, nullable=False),
    Column("new_path", Text, nullable=False),
    Column("moved_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

# Actions that wait for the running operation to end.
queued_actions = Table(
    "queued_actions",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("action", Text, nullable=False),
    Column("snapshot_id", Text),
    Column("delegation_id", ForeignKey("delegations.id")),
    sqlite_autoincrement=True,
)

# Signals to scaling policies, until they have been carried out.
scalings = Table(
    "scalings",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("path", Text, nullable=False),
    Column("received_at", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("revision_id", ForeignKey("revisions.id"), nullable=False),
    Column("action", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

instances = Table(
    "instances",
    metadata,
    Column("id", Text, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False),
    Column("stack_id", ForeignKey("stacks.id"), nullable=False, index=True),
    Column("path", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("current", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Index("ix_instances_resource", "root_id", "path"),
)

# The ids that creates returned to a job that had lost its epoch. Append-only, and not fenced.
receipts = Table(
    "receipts",
    metadata,
    Column("instance_id", Text, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("sealed", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("root_id", ForeignKey("roots.id"), nullable=False, index=True),
    Column("stack_id", ForeignKey("stacks.id"), nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("path", Text, nullable=False),
    Column("part", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("instance_id", Text),
    Column("action", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("sealed_properties", LargeBinary),
    sqlite_autoincrement=True,
)

# The hooks that the running operation has reached. Users clear them, outside the fence.
hooks = Table(
    "hooks",
    metadata,
    Column("root_id", ForeignKey("roots.id"), primary_key=True),
    Column("path", Text, primary_key=True),
    Column("hook", Text, primary_key=True),
    Column("event_number", ForeignKey("events.number"), nullable=False),
    Column("cleared", Boolean, nullable=False),
)

# The inbox. Anyone may add to it at any time, so it is outside the fence.
signals = Table(
    "signals",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column(
        "instance_id", ForeignKey("instances.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("received_at", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# Rows of the project, not of a stack. Only a job's own writes to them are fenced.
software_configs = Table(
    "software_configs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Text, nullable=False, index=True),
    Column("created_at", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

software_deployments = Table(
    "software_deployments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Text, nullable=False),
    Column("server_id", Text, nullable=False),
    Column("config_id", ForeignKey("software_configs.id"), nullable=False, index=True),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double),
    Column("awaited_by", Text, index=True),  # The root whose operation waits for its answer.
    Column("sealed", LargeBinary, nullable=False),
    Index("ix_software_deployments_server", "project_id", "server_id"),
)
