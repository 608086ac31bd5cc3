"""Which of a server's ports each entry of its `networks` keeps, however the entry is now spelled.

A network's port is made by Nova, and a subnet's is a helper. Without this, a change from the one
spelling to the other would swap the interface, and with it the address.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from hotplate.resources.neutron.spellings import canonical_ip
from hotplate.sdk import ResourceError

KEY = "hotplate_interfaces"
"""In the memo, and in the data that abandoning gives. Its value is JSON text."""


@dataclass(frozen=True, slots=True, eq=False)
class Seat:
    """A port that was made for the server."""

    network: str
    subnets: dict[str, str]  # By address.
    tag: str | None
    helper: str | None  # Its key, unless Nova made it.
    is_pinned: bool  # Whether its address was asked for.


@dataclass(frozen=True, slots=True)
class Request:
    """What an entry asks of a port."""

    network: str | None
    subnet: str | None
    fixed_ip: str | None
    tag: str | None
    helper: str | None  # The key of the helper that it would get on a new server.
    needs_helper: bool  # Whether it asks for more than a place.

    @property
    def is_loose(self) -> bool:
        return not (self.helper or self.fixed_ip)

    def addresses_of(self, seat: Seat) -> list[str]:
        return [
            address
            for address, subnet in seat.subnets.items()
            if self.subnet in (None, subnet)
            and (not self.fixed_ip or canonical_ip(self.fixed_ip) == address)
        ]

    def fits(self, seat: Seat) -> bool:
        return (
            self.tag == seat.tag
            and self.network in (None, seat.network)
            and bool(seat.helper or not self.needs_helper)
            and bool(self.addresses_of(seat) or not (self.subnet or self.fixed_ip))
        )


def written(seats: Sequence[Seat]) -> str:
    return json.dumps([asdict(seat) for seat in seats])


def read(memo: Mapping[str, Any]) -> list[Seat]:
    try:
        seats = [Seat(**fields) for fields in json.loads(memo.get(KEY, "[]"))]
        if all(isinstance(s.subnets, dict) and isinstance(s.helper, str | None) for s in seats):
            return seats
    except (ValueError, TypeError, RecursionError):
        pass
    raise ResourceError(f"{KEY} in its resource_data is not as abandoning a stack gives it.")


def assign(requests: Mapping[int, Request], seats: Sequence[Seat]) -> dict[int, Seat]:
    """Seat the entries, by their indexes. The choosiest go first, and the result is stable."""
    taken: dict[int, Seat] = {}

    def free(request: Request) -> list[Seat]:
        return [seat for seat in seats if seat not in taken.values() and request.fits(seat)]

    def seat_each(indexes: Sequence[int]) -> None:
        for index in indexes:
            if index not in taken and (found := free(requests[index])):
                taken[index] = found[0]

    by_key = {seat.helper: seat for seat in seats if seat.helper}
    taken |= {n: by_key[one.helper] for n, one in requests.items() if one.helper in by_key}
    seat_each([n for n, one in requests.items() if one.fixed_ip])

    choosy = [one for n, one in requests.items() if n not in taken and not one.is_loose]
    alike: dict[Request, list[int]] = defaultdict(list)
    for index, request in requests.items():
        if request.is_loose:
            alike[request].append(index)

    def rank(seat: Seat) -> tuple[bool, ...]:
        return bool(seat.helper), seat.is_pinned, any(one.fits(seat) for one in choosy)

    for request, indexes in alike.items():
        best = sorted(free(request), key=rank)[: len(indexes)]
        taken |= dict(zip(indexes, sorted(best, key=seats.index), strict=False))
    seat_each(list(requests))
    return taken
