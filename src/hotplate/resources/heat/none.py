"""OS::Heat::None."""

from __future__ import annotations

import uuid

from hotplate.sdk import LocalType, Properties


class AnyProperties(Properties):
    accepts_anything = True


class Nothing(LocalType[AnyProperties]):
    """Does nothing. It takes any properties, and every attribute is null.

    Map a type to it in the resource registry to switch that type off.
    """

    name = "OS::Heat::None"
    open_attributes = True
    properties = AnyProperties

    async def create(self) -> str:
        return str(uuid.UUID(int=self.context.random.getrandbits(128), version=4))
