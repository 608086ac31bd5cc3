"""What guests' routes share."""

from __future__ import annotations

from fastapi import Request

from hotplate.api.bodies import read_json
from hotplate.api.errors import ApiError
from hotplate.limits import variable
from hotplate.problems import NotSupported
from hotplate.service.guests import Guest, Guests

MOST_FORM_BYTES = 16 * 1024  # All that is read from somebody who has not proved anything yet.


def guests_of(request: Request) -> Guests:
    guests: Guests = request.app.state.guests
    return guests


async def take_signal(request: Request, guest: Guest) -> None:
    most_bytes = guest.guests.runtime.catalog.limits.signal_bytes
    try:
        await guest.signal(await read_json(request, most_bytes, variable("signal_bytes")))
    except NotSupported as error:
        raise ApiError(400, "ResourceActionNotSupported", str(error)) from None
