"""OS::Heat::DeployedServer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.common.markers import marker_as_uuid
from hotplate.resources.software import feed, polling
from hotplate.sdk import Attribute, Change, Claim, Invalid, Link, LocalType, MakePart, prop


class DeployedServerProperties(polling.Polling):
    name: str | None = prop("The name. Without one, a unique name is made up.", update=True)
    metadata: dict[str, Any] | None = prop("It is refused.", update=True, hidden=True)

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        if self.metadata:
            message = "The property metadata has no effect. Put metadata beside properties."
            yield Invalid(message, ("metadata",))


class DeployedServer(LocalType[DeployedServerProperties]):
    """Stands for a machine that something else made, so that deployments can name it. Give the
    machine's os-collect-config the settings in the attribute os_collect_config.
    """

    name = "OS::Heat::DeployedServer"
    kind = "heat.deployed_server"
    properties = DeployedServerProperties
    attributes = {
        "name": Attribute("Its name.", "string"),
        "os_collect_config": Attribute("The settings for os-collect-config.", "map", secret=True),
    }

    @classmethod
    def expects_guests(cls, props: DeployedServerProperties) -> bool:
        return not props.polls_swift

    @classmethod
    def more_services(cls, props: DeployedServerProperties) -> list[str]:
        return ["swift"] if props.polls_swift else []

    @classmethod
    def expand(cls, props: DeployedServerProperties, part: MakePart) -> Mapping[str, Any]:
        return polling.expand(props, part)

    @classmethod
    def needs(cls, props: DeployedServerProperties) -> Iterable[Link]:
        return polling.needs(props)

    @classmethod
    def claims(cls, props: DeployedServerProperties) -> Iterable[Claim]:
        return polling.claims(props)

    async def prepare(self) -> None:
        await feed.prepare(self.context, self.props)

    async def create(self) -> str:
        self.context.credential()  # That fixes its URL.
        return marker_as_uuid(self.context)

    async def finish(self) -> None:
        await feed.publish(self.context)

    async def update(self, change: Change[DeployedServerProperties]) -> None:
        await feed.move(self.context, self.props, change)

    async def delete(self) -> None:
        await feed.remove(self.context)

    def export(self) -> dict[str, Any]:
        return feed.export(self.context)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        await feed.adopt(self.context, self.props, data)
        return self.id

    async def metadata(self) -> Mapping[str, Any]:
        return await polling.metadata(self.context, self.props)

    async def attribute(self, name: str) -> Any:
        if name == "os_collect_config":
            return polling.settings(self.context, self.props)
        return self.props.name or self.context.default_name if name == "name" else None
