"""How a server's guest fetches its deployments, for both kinds of server."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from hotplate.sdk import Context, Invalid, Length, OneOf, Properties, prop


class SwiftData(Properties):
    container: str | None = prop("The Swift container.", Length(min=1))
    object: str | None = prop("The Swift object.", Length(min=1))


class Polling(Properties):
    first_collectors: ClassVar[tuple[str, ...]] = ()

    software_config_transport: str = prop(
        "Whether os-collect-config fetches the deployments with its cfn or its heat collector. "
        "POLL_TEMP_URL and ZAQAR_MESSAGE are refused.",
        OneOf(["POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL", "ZAQAR_MESSAGE"]),
        default="POLL_SERVER_CFN",
        update=True,
    )
    deployment_swift_data: SwiftData = prop(
        "Where POLL_TEMP_URL would keep deployments. It is refused.", default={}, update=True
    )

    @property
    def takes_deployments(self) -> bool:
        return True

    def check(self) -> Iterator[Invalid]:
        if self.deployment_swift_data.plain():
            yield Invalid("deployment_swift_data is not supported.", ("deployment_swift_data",))
        if self.software_config_transport in ("POLL_TEMP_URL", "ZAQAR_MESSAGE"):
            yield Invalid(
                "The transports POLL_TEMP_URL and ZAQAR_MESSAGE are not supported.",
                ("software_config_transport",),
            )


def check_target(resource: str, props: Properties) -> str | None:
    """Return why no deployment could ever reach a resource, if none could."""
    if isinstance(props, Polling) and not props.takes_deployments:
        return (
            f"Resource {resource}'s property user_data_format should be set to SOFTWARE_CONFIG "
            "since there are software deployments on it."
        )
    return None


def settings(context: Context, props: Polling) -> dict[str, Any]:
    """Return os-collect-config's settings."""
    if not props.takes_deployments:
        return {}
    credential = context.credential()
    if props.software_config_transport == "POLL_SERVER_HEAT":
        collector = "heat"
        own = {
            "auth_url": credential.auth_url,
            "user_id": credential.key,
            "password": credential.secret,
            "project_id": credential.project_id,
            "region_name": credential.region,
            "stack_id": credential.stack,
            "resource_name": credential.resource,
        }
    else:
        collector = "cfn"
        own = {
            "metadata_url": credential.cfn_url,
            "access_key_id": credential.key,
            "secret_access_key": credential.secret,
            "stack_name": credential.stack_name,
            "path": f"{credential.resource}.Metadata",
        }
    return {collector: own, "collectors": [*props.first_collectors, collector, "local"]}


async def metadata(context: Context, props: Polling) -> dict[str, Any]:
    if not props.takes_deployments:
        return {}
    server_id = context.physical_id
    deployments = await context.deployments.configs_for(server_id) if server_id else []
    return {"os-collect-config": settings(context, props), "deployments": deployments}
