"""What guests' routes share."""

from __future__ import annotations

from fastapi import Request

from hotplate.api.bodies import read_json
from hotplate.api.errors import ApiError
from hotplate.problems import NotSupported
from hotplate.service.guests import Guest, Guests

MOST_SIGNAL_BYTES = 1024 * 1024
MOST_FORM_BYTES = 16 * 1024  # All that is read from somebody who has not proved anything yet.


def guests_of(request: Request) -> Guests:
    guests: Guests = request.app.state.guests
    return guests


async def take_signal(request: Request, guest: Guest) -> None:
    try:
        await guest.signal(await read_json(request, MOST_SIGNAL_BYTES))
    except NotSupported as error:
        raise ApiError(400, "ResourceActionNotSupported", str(error)) from None
