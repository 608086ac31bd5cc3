"""How a server's guest fetches its deployments, for both kinds of server."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.common.known import are_known
from hotplate.resources.swift import guest_container, spellings
from hotplate.sdk import Claim, Context, Invalid, Length, Link, MakePart, OneOf, Properties, prop

FEED = "feed"  # The key in a server's memo under which `feed` keeps its object's place.


class SwiftData(Properties):
    container: str | None = prop(
        "A container that exists, and has a TempURL key or an account with one. Without it, the "
        "server gets its own.",
        Length(min=1),
    )
    object: str | None = prop("The object to make. Without it, a name is made up.", Length(min=1))

    def check(self) -> Iterator[Invalid]:
        yield from spellings.check_container_name(self.container, "container")


class Polling(Properties):
    first_collectors: ClassVar[tuple[str, ...]] = ()

    software_config_transport: str = prop(
        "Whether os-collect-config fetches the deployments from Hotplate, with its cfn or its "
        "heat collector, or from Swift (POLL_TEMP_URL). ZAQAR_MESSAGE is refused.",
        OneOf(["POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL", "ZAQAR_MESSAGE"]),
        default="POLL_SERVER_CFN",
        update=True,
    )
    deployment_swift_data: SwiftData = prop(
        "Where POLL_TEMP_URL keeps the deployments.", default={}, update=True
    )

    @property
    def takes_deployments(self) -> bool:
        return True

    @property
    def polls_swift(self) -> bool:
        return self.software_config_transport == "POLL_TEMP_URL" and self.takes_deployments

    def check(self) -> Iterator[Invalid]:
        if self.software_config_transport == "ZAQAR_MESSAGE":
            message = "The transport ZAQAR_MESSAGE is not supported."
            yield Invalid(message, ("software_config_transport",))
        if self.plain()["deployment_swift_data"] and not self.polls_swift:
            yield Invalid(
                "deployment_swift_data has an effect only with POLL_TEMP_URL, on a server that "
                "takes deployments.",
                ("deployment_swift_data",),
            )


def expand(props: Polling, part: MakePart) -> Mapping[str, Any]:
    if not props.polls_swift or props.deployment_swift_data.given("container"):
        return {}
    container = guest_container.ask_for(part)
    return {"deployment_swift_data": props.deployment_swift_data.plain() | {"container": container}}


def needs(props: Polling) -> Iterator[Link]:
    if are_known(props, "deployment_swift_data") and props.deployment_swift_data.container:
        yield Link("swift.container", props.deployment_swift_data.container)


def claims(props: Polling) -> Iterator[Claim]:
    if are_known(props, "deployment_swift_data") and (data := props.deployment_swift_data).object:
        yield Claim("swift.object", f"{data.container}/{data.object}")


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
    if props.polls_swift:
        return dict(context.memo[FEED]["settings"] if FEED in context.memo else {})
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
    return settings_for(props, collector, own)


def settings_for(props: Polling, collector: str, own: Mapping[str, str]) -> dict[str, Any]:
    return {collector: own, "collectors": [*props.first_collectors, collector, "local"]}


async def metadata(context: Context, props: Polling) -> dict[str, Any]:
    if not props.takes_deployments:
        return {}
    server_id = context.physical_id
    deployments = await context.deployments.configs_for(server_id) if server_id else []
    return {"os-collect-config": settings(context, props), "deployments": deployments}
