"""Internal. A simulated OpenStack that speaks the real HTTP APIs.

`Sandbox`, `Reply`, `Guest` and `hotplate.sandbox.server` are all that other packages use.
"""

from hotplate.sandbox.box import Sandbox
from hotplate.sandbox.nova.guests import Guest
from hotplate.sandbox.web import Reply

__all__ = ["Guest", "Reply", "Sandbox"]
