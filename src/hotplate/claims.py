"""Internal. Claims: what only one instance can hold at a time."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Claim:
    """A claim on a whole object has its type's `kind` and its id: ("neutron.port", id)."""

    kind: str
    key: str

    shareable: bool = field(default=False, compare=False)
    """Several may want it at once, and the cloud decides (as with a multi-attach volume). One who
    no longer wants it still gives it up before a newcomer takes it."""

    span: tuple[int, int] | None = None
    """The first and last of a range within the key, such as a CIDR's addresses on a network."""

    def collides_with(self, other: Claim) -> bool:
        if (self.kind, self.key) != (other.kind, other.key):
            return False
        if self.span is None or other.span is None:
            return True
        return self.span[0] <= other.span[1] and other.span[0] <= self.span[1]

    def __str__(self) -> str:
        noun = self.kind.rpartition(".")[2].replace("_", " ")
        return f"{noun} {'within ' if self.span else ''}{self.key}"
