"""What a resource type is written against. Only the names exported here are public."""

from hotplate.claims import Claim
from hotplate.cloud.client import Cloud, Service
from hotplate.cloud.errors import CloudError
from hotplate.sdk.constraints import Format, Length, OneOf, Range
from hotplate.sdk.context import Context
from hotplate.sdk.observation import Observation, State
from hotplate.sdk.properties import Invalid, Properties, prop
from hotplate.sdk.resource import (
    Attribute,
    Change,
    Link,
    LocalType,
    Lookup,
    MakePart,
    ResourceError,
    ResourceType,
)
from hotplate.template import coerce as convert

__all__ = [
    "Attribute",
    "Change",
    "Claim",
    "Cloud",
    "CloudError",
    "Context",
    "Format",
    "Invalid",
    "Length",
    "Link",
    "LocalType",
    "Lookup",
    "MakePart",
    "Observation",
    "OneOf",
    "Properties",
    "Range",
    "ResourceError",
    "ResourceType",
    "Service",
    "State",
    "convert",
    "prop",
]
