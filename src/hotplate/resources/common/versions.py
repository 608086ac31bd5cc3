"""Refusing what a cloud is too old for."""

from __future__ import annotations

from hotplate.sdk import Cloud, ResourceError


async def require(cloud: Cloud, service: str, microversion: str, feature: str) -> None:
    if not await cloud.service(service).supports(microversion):
        raise ResourceError(
            f"{feature} needs version {microversion} of {service.title()}'s API, "
            "and this cloud's is older."
        )
