"""A simulated OpenStack that speaks the real HTTP APIs.

`Sandbox`, `Reply`, `Guest` and `hotplate.sandbox.server` are its interface; the rest is internal.
"""

from hotplate.sandbox.box import Sandbox
from hotplate.sandbox.nova.guests import Guest
from hotplate.sandbox.web import Reply

__all__ = ["Guest", "Reply", "Sandbox"]
