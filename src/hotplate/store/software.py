"""Software configs and deployments. They are rows of a project, whichever stack made them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Row,
    and_,
    bindparam,
    delete,
    insert,
    or_,
    select,
    tuple_,
    update,
)

from hotplate.clock import utc_text
from hotplate.problems import WrongState
from hotplate.records import Tenant
from hotplate.store import tables
from hotplate.store.database import Transaction
from hotplate.store.queries import visible

_configs, _deployments = tables.software_configs, tables.software_deployments
_AWAITED = select(_deployments).where(_deployments.c.awaited_by == bindparam("root"))


class ConfigInUse(WrongState):
    def __init__(self, config_id: str) -> None:
        super().__init__(
            f"Software config with id {config_id} can not be deleted as it is referenced."
        )


@dataclass(frozen=True, slots=True)
class Config:
    id: str
    project_id: str
    created_at: float
    content: Mapping[str, Any]  # Its name, group, config, inputs, outputs and options.

    def brief(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.content["name"],
            "group": self.content["group"],
            "creation_time": utc_text(self.created_at),
        }

    def document(self) -> dict[str, Any]:
        """Return it as the API shows it, which is also how a server's metadata lists it."""
        inputs = [
            {key: value for key, value in one.items() if value or key != "replace_on_change"}
            for one in self.content["inputs"]
        ]
        whole = {key: self.content[key] for key in ("config", "outputs", "options")}
        return self.brief() | whole | {"inputs": inputs}


@dataclass(frozen=True, slots=True)
class Deployment:
    id: str
    project_id: str
    server_id: str
    config_id: str
    created_at: float
    updated_at: float | None
    state: Mapping[str, Any]  # Its action, status, status_reason, input_values and output_values.
    awaited_by: str | None = None  # The root whose operation waits for its answer.


def add_config(tx: Transaction, config: Config) -> None:
    row = {"id": config.id, "project_id": config.project_id, "created_at": config.created_at}
    tx.connection.execute(insert(_configs).values(**row, sealed=tx.sealer.seal(config.content)))


def config(tx: Transaction, tenant: Tenant, config_id: str) -> Config | None:
    query = select(_configs).where(_configs.c.id == config_id, _seen(_configs.c.project_id, tenant))
    row = tx.connection.execute(query).first()
    return _config(tx, row) if row else None


def configs(
    tx: Transaction, tenant: Tenant, after: Config | None, limit: int | None
) -> list[Config]:
    """The newest come first."""
    query = select(_configs).where(_seen(_configs.c.project_id, tenant))
    if after:
        query = query.where(
            tuple_(_configs.c.created_at, _configs.c.id) < (after.created_at, after.id)
        )
    query = query.order_by(_configs.c.created_at.desc(), _configs.c.id.desc()).limit(limit)
    return [_config(tx, row) for row in tx.connection.execute(query)]


def delete_config(tx: Transaction, project_id: str, config_id: str) -> None:
    """Raises ConfigInUse. It is no error if there is none."""
    which = and_(_configs.c.id == config_id, _configs.c.project_id == project_id)
    deployed = select(_configs.c.id).join(_deployments, _deployments.c.config_id == _configs.c.id)
    if tx.connection.execute(deployed.where(which).limit(1)).first():
        raise ConfigInUse(config_id)
    tx.connection.execute(delete(_configs).where(which))


def add_deployment(tx: Transaction, deployment: Deployment) -> None:
    tx.connection.execute(insert(_deployments).values(_deployment_row(tx, deployment)))


def change_deployment(tx: Transaction, deployment: Deployment) -> None:
    statement = update(_deployments).where(_deployments.c.id == deployment.id)
    tx.connection.execute(statement.values(_deployment_row(tx, deployment)))


def deployment(tx: Transaction, tenant: Tenant, deployment_id: str) -> Deployment | None:
    query = select(_deployments).where(_deployments.c.id == deployment_id)
    row = tx.connection.execute(query.where(_seen(_deployments.c.project_id, tenant))).first()
    return _deployment(tx, row) if row else None


def deployments(tx: Transaction, tenant: Tenant, server_id: str | None) -> list[Deployment]:
    """The oldest come first."""
    query = select(_deployments).where(_seen(_deployments.c.project_id, tenant))
    if server_id is not None:
        query = query.where(_deployments.c.server_id == server_id)
    query = query.order_by(_deployments.c.created_at, _deployments.c.id)
    return [_deployment(tx, row) for row in tx.connection.execute(query)]


def awaited_by(tx: Transaction, root_id: str) -> list[Deployment]:
    return [_deployment(tx, row) for row in tx.connection.execute(_AWAITED, {"root": root_id})]


def deployed_to(tx: Transaction, tenant: Tenant, server_id: str) -> list[Config]:
    """Return the configs by name, which is the order in which a guest applies them."""
    query = (
        select(_configs)
        .join(_deployments, _deployments.c.config_id == _configs.c.id)
        .where(_deployments.c.server_id == server_id, _seen(_deployments.c.project_id, tenant))
        .order_by(_deployments.c.created_at, _deployments.c.id)
    )
    found = [_config(tx, row) for row in tx.connection.execute(query)]
    return sorted(found, key=lambda config: config.content["name"] or "")


def delete_deployment(tx: Transaction, deployment_id: str) -> None:
    tx.connection.execute(delete(_deployments).where(_deployments.c.id == deployment_id))


def _seen(project_id: ColumnElement[str], tenant: Tenant) -> ColumnElement[bool]:
    """An administrator sees every project's, but not the local command line's."""
    own = visible(project_id, tenant)
    return or_(own, project_id != "") if tenant.is_admin else own


def _config(tx: Transaction, row: Row[Any]) -> Config:
    return Config(row.id, row.project_id, row.created_at, tx.sealer.open(row.sealed))


def _deployment(tx: Transaction, row: Row[Any]) -> Deployment:
    columns = {name: value for name, value in row._asdict().items() if name != "sealed"}
    return Deployment(**columns, state=tx.sealer.open(row.sealed))


def _deployment_row(tx: Transaction, deployment: Deployment) -> dict[str, Any]:
    names = [column.name for column in _deployments.columns if column.name != "sealed"]
    row = {name: getattr(deployment, name) for name in names}
    return row | {"sealed": tx.sealer.seal(deployment.state)}
