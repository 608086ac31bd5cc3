"""Types whose object signals other resources, as an alarm does a scaling policy."""

from __future__ import annotations

import re
from typing import TypeVar
from urllib.parse import unquote

from hotplate.sdk.properties import Properties
from hotplate.sdk.resource import ResourceType

P = TypeVar("P", bound=Properties)

TARGET_PARAMETER = "Target"
"""Of a signed URL. Its value is a stack's id, a slash and a resource's name."""

_SIGNAL_URL = re.compile(
    r"(?P<api>.+)/stacks/[^/]+/(?P<stack>[^/]+)/resources/(?P<name>[^/]+)/signal"
)


class RelayType(ResourceType[P]):
    """Its credential can signal any resource of the project, so it must give out only URLs."""

    def relay_url(self, signal_url: str) -> str | None:
        """Return a URL that needs no token in place of a resource's `signal_url`, which does.

        Like that one it goes on working when the resource is replaced, and it ends with this
        object. The answer is None for a URL that does not lead to this Hotplate and project.
        """
        credential, named = self.context.credential(), _SIGNAL_URL.fullmatch(signal_url)
        # An older resource keeps the address that Hotplate had then.
        if named and (named["api"] == credential.heat_url or self._is_in_tree(named["stack"])):
            target = f"{named['stack']}/{unquote(named['name'])}"
            return credential.signed_url("signal", **{TARGET_PARAMETER: target})
        return None

    def _is_in_tree(self, stack_id: str) -> bool:
        return stack_id == self.context.stack_id or self.context.peer(stack_id) is not None
