"""What a resource type is written against. Only the names exported here are public."""

from hotplate.claims import Claim
from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.cloud.service import Service
from hotplate.sdk.constraints import Format, Length, OneOf, Range
from hotplate.sdk.context import Context
from hotplate.sdk.findings import Drift, Holder
from hotplate.sdk.guests import Credential, Received, Signal
from hotplate.sdk.nesting import Child, Existing, Member, Members, NestType, Situation, Template
from hotplate.sdk.observation import Observation, State
from hotplate.sdk.properties import Invalid, Properties, prop
from hotplate.sdk.relays import RelayType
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
from hotplate.sdk.rest import RestObject
from hotplate.sdk.scaling import Adjustment, Bounds, PolicyType, ScalableType
from hotplate.template import coerce as convert
from hotplate.template import select
from hotplate.values import is_known

__all__ = [
    "Adjustment",
    "Attribute",
    "Bounds",
    "Change",
    "Child",
    "Claim",
    "Cloud",
    "CloudError",
    "Context",
    "Credential",
    "Drift",
    "Existing",
    "Format",
    "Holder",
    "Invalid",
    "Length",
    "Link",
    "LocalType",
    "Lookup",
    "MakePart",
    "Member",
    "Members",
    "NestType",
    "Observation",
    "OneOf",
    "PolicyType",
    "Properties",
    "Range",
    "Received",
    "RelayType",
    "ResourceError",
    "ResourceType",
    "RestObject",
    "ScalableType",
    "Service",
    "Signal",
    "Situation",
    "State",
    "Template",
    "convert",
    "is_known",
    "prop",
    "select",
]
