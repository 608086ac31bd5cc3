"""When to kill. Moments are drawn against the writes of an undisturbed run of the operation."""

import enum
from dataclasses import dataclass

_LONGEST_RECOVERY_DELAY_S = 2
_RECOVERY_CHANCE = 0.25


class Kind(enum.StrEnum):
    TIMED = "at a random time"
    SENT = "between a write and its reply"
    UNSENT = "before a write reached the cloud"
    RECOVERY = "as a recovery began"


_WEIGHTS = {Kind.TIMED: 5, Kind.SENT: 4, Kind.UNSENT: 1}


@dataclass(frozen=True)
class Moment:
    """So long after the start of the operation's write of that number, or of a recovery.

    Counting writes keeps the moments spread although a recovery may wait for half a minute.
    """

    kind: Kind
    write: int
    delay_s: float


def draw(rng, rehearsed, count):
    """Return the moments in order. `rehearsed` has the operation's writes, with their times."""
    recoveries = sum(rng.random() < _RECOVERY_CHANCE for _ in range(count - 1))
    moments = [_one(rng, rehearsed) for _ in range(count - recoveries)]
    moments.sort(key=lambda moment: (moment.write, moment.delay_s))
    longest_s = min(_LONGEST_RECOVERY_DELAY_S, _duration(rehearsed) / 10)
    for _ in range(recoveries):
        moment = Moment(Kind.RECOVERY, 0, rng.uniform(0, longest_s))
        moments.insert(rng.randint(1, len(moments)), moment)
    return moments


def _one(rng, rehearsed):
    (kind,) = rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    share = rng.random()
    if kind is Kind.TIMED:
        time = rehearsed[0].started + share * _duration(rehearsed)
        begun = [write for write in rehearsed if write.started <= time]
        return Moment(kind, len(begun), time - begun[-1].started)
    index = rng.randrange(len(rehearsed))
    write = rehearsed[index]
    return Moment(kind, index + 1, share * (write.ended - write.started) * (kind is Kind.SENT))


def _duration(writes):
    return max(write.ended for write in writes) - writes[0].started
