"""Sending one SIGKILL at its moment."""

import threading

from tests.kills.moments import Kind


class Trigger:
    """With no moment it never fires. `writes` is the operation's growing list."""

    def __init__(self, moment, process, writes):
        self.moment, self._process, self._writes = moment, process, writes
        self._earlier = len(writes)
        self._lock, self._timer, self._is_off = threading.Lock(), None, False
        self.has_fired, self.writes_before, self.in_flight = False, 0, []

    def around(self, number, send):
        """Carry out a write with `send`, and return the reply that the process may have."""
        with self._lock:
            is_due = self.moment and 0 < self.moment.write <= number
            is_due = is_due and not (self._timer or self._is_off)
            if is_due:
                self._timer = threading.Timer(self.moment.delay_s, self._fire)
        if not is_due:
            return send()
        if self.moment.kind is Kind.UNSENT:
            self._fire()
            return None
        self._timer.start()
        reply = send()
        if self.moment.kind is Kind.SENT:
            self._fire()  # The cloud may have been quicker than in the rehearsal.
        return reply

    def recovery_has_begun(self):
        self._timer = threading.Timer(self.moment.delay_s, self._fire)
        self._timer.start()

    def switch_off(self):
        with self._lock:
            self._is_off = True
            if self._timer:
                self._timer.cancel()

    def _fire(self):
        with self._lock:
            if self._is_off or self._process.poll() is not None:
                return
            self._is_off = self.has_fired = True
            self._process.kill()
            self.writes_before = len(self._writes)
            own = self._writes[self._earlier :]
            self.in_flight = [write.label for write in own if write.was_sent and not write.ended]
