"""The promises, and the few excuses for breaking one that docs/guarantees.md admits."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import select

from hotplate.records import Action, Operation, Phase, Status
from hotplate.simulation.faults import TRANSIENT
from hotplate.simulation.inventory import inventory_of
from hotplate.store import queries, revisions, rows, signals, tables
from tests.simulation import comparison
from tests.simulation.designs import BORROWED, MOST_SCALED
from tests.simulation.rollbacks import check_rollback
from tests.simulation.violation import Violation

_PATIENCE_S = 6 * 3600


@dataclass
class Run:
    operation: Operation
    design: object  # None for one that aims at nothing, or at no revision.
    ended_at: float | None


class Audit:
    def __init__(self, world, design_of):
        self._world, self._design_of = world, design_of
        self.found = inventory_of(world.sandbox)
        self.runs = []
        self.counts = Counter()
        self._judged, self._rested_at = 0, world.clock()
        self._kept = {}  # Volumes' ids, by path.
        self._acknowledged, self._signals = [], []
        self._cancels = set()  # The operations that one may have reached.
        self._to_undo = set()  # Those that are sure to have been asked to roll back.
        self._scalings = defaultdict(Counter)  # By root.
        self._meddled_at = None  # When the cloud was last changed behind the stack's back.
        self._late_writes, self._strays = 0, {}  # Creates that landed too late, by what they made.

    @property
    def last(self):
        return self.runs[-1].operation if self.runs else None

    @property
    def is_gone(self):
        last = self.last
        return not last or (last.action, last.status) == (Action.DELETE, Status.COMPLETE)

    @property
    def is_meddled_with(self):
        return self._meddled_at is not None

    def note_request(self, operation, action, design, *, rollback):
        self._acknowledged.append((_key(operation), action, design))
        if rollback and operation.action is not Action.ROLLBACK:  # It may have joined one.
            self._to_undo.add(_key(operation))

    def note_cancel(self, earlier, *, rollback, is_acknowledged):
        """It reached one of the operations that ran while it was being sent."""
        self.look()
        reached = [run.operation for run in self.runs[earlier:]]
        self._cancels.update(map(_key, reached))
        cancelled = [_key(one) for one in reached if one.cancelled]
        if is_acknowledged and not cancelled:
            raise Violation("no request is lost", "a cancel reached no operation")
        if not rollback:
            self._to_undo.difference_update(cancelled)
        elif is_acknowledged and len(cancelled) == 1:
            self._to_undo.update(cancelled)

    def note_signal(self, instance_id, sender):
        self._signals.append((instance_id, sender))

    def note_scaling(self, *, is_acknowledged):
        self._scalings[self.last.root_id]["sure" if is_acknowledged else "doubtful"] += 1

    def note_meddling(self, doomed_ids):
        self._meddled_at = self._world.clock()
        self.counts["fault: object removed behind its back"] += 1
        self._kept = {path: one for path, one in self._kept.items() if one not in doomed_ids}

    def look(self):
        """Catch up with the store."""
        known, self.runs = len(self.runs), self._world.store.read(self._read_runs)
        for run in self.runs[known:]:
            if run.operation.action is Action.DELETE:  # It drops the signals that wait.
                signals = self._scalings[run.operation.root_id]
                signals["doubtful"] += signals.pop("sure", 0)
            if not run.operation.action.queues:
                wanted = run.design.volumes if run.design else ()
                self._kept = {path: one for path, one in self._kept.items() if path in wanted}
        changes = [run for run in self.runs if not run.operation.action.queues]
        if changes and changes[-1].design:
            for one in self._instances():
                is_in_use = one.current and one.was_ready and one.phase is Phase.MADE
                is_whole = not (one.doubted or one.gone or self.is_meddled_with)
                if is_in_use and is_whole and one.path in changes[-1].design.volumes:
                    self._kept.setdefault(one.path, one.physical_id)

    async def rest(self):
        """Wait for all to come to rest, and then hold it against every promise."""
        world = self._world
        if not await world.rest(_PATIENCE_S):
            raise Violation("every operation ends", "one is still in progress after six hours")
        self._take_in_late_writes()
        self.look()
        if world.bugs:
            raise Violation("no internal error", *world.bugs)
        inventory = inventory_of(world.sandbox)
        if lost := [path for path, one in self._kept.items() if ("volume", one) not in inventory]:
            raise Violation("kept volumes are never deleted", *lost)
        ignoring = () if self.is_gone and not self._strays else (BORROWED,)
        if touched := list(comparison.changes(self.found, inventory, ignoring=ignoring)):
            raise Violation("others' objects are not touched", *touched)
        self._check_acknowledged()
        for index in range(self._judged, len(self.runs)):
            self._judge(index)
        self._judged, self._rested_at = len(self.runs), world.clock()
        self._check_cloud(inventory)

    def _take_in_late_writes(self):
        for late in self._world.network.late_writes[self._late_writes :]:
            self._late_writes += 1
            if late.made:
                self._strays[late.made] = late
            else:
                self._meddled_at = late.landed_at
                self.counts["writes that a paused process had already sent"] += 1
                self._excuse_loss_by(late.call)

    def _excuse_loss_by(self, call):
        """The flag came back on after the server's deletion had cleared it."""
        if b'"delete_on_termination":true' in (call.request.body or b"").replace(b" ", b""):
            inventory, volume_id = inventory_of(self._world.sandbox), call.path.rpartition("/")[2]
            if ("volume", volume_id) not in inventory and volume_id in self._kept.values():
                self._kept = {path: one for path, one in self._kept.items() if one != volume_id}
                self.counts["kept volumes lost to a paused process's late flag"] += 1

    def _check_acknowledged(self):
        runs = {_key(run.operation): run for run in self.runs}
        for key, action, design in self._acknowledged:
            run = runs.get(key)
            is_delete = run is not None and run.operation.action is Action.DELETE
            is_right = run and is_delete == (action is Action.DELETE)
            if not is_right or (design and run.design is not design):
                raise Violation("no request is lost", f"{action} is not operation {key[1]}")
        standing = {one.id for one in self._instances()}
        for instance_id, sender in self._signals:
            inbox = self._world.store.read(lambda tx, of=instance_id: signals.of_instance(tx, of))
            if instance_id in standing and sender not in str([one.body for one in inbox]):
                raise Violation("no signal is lost", sender)

    def _judge(self, index):
        run, world = self.runs[index], self._world
        operation = run.operation
        name = f"operation {operation.generation}, {operation.action}"
        world.trace.tell("store", f"{name}_{operation.status}: {operation.reason}")
        self.counts[f"operations that were {operation.status}"] += 1
        if "Unexpected " in operation.reason:
            raise Violation("no internal error", f"{name}: {operation.reason}")
        check_rollback(self.runs, index, was_asked_for=_key(operation) in self._to_undo)
        if operation.status is Status.COMPLETE:
            self._note_success(run)
            return
        is_overtaken = "overtaken" in operation.reason and index + 1 < len(self.runs)
        if operation.action is Action.SCALE and not is_overtaken:
            self._scalings[operation.root_id].update(sure=-1, doubtful=1)
        excuse = "overtaken" if is_overtaken else self._excuse(run, index)
        if not excuse:
            raise Violation("transient faults fail nothing", f"{name}: {operation.reason}")
        self.counts[f"failed: {excuse}"] += 1

    def _excuse(self, run, index):
        operation, since = run.operation, self._rested_at
        strikes = [one for one in self._world.strikes if since <= one.time <= run.ended_at]
        earlier = [one for one in self.runs[:index] if not one.operation.action.queues]
        is_blind = (run.design or operation.action.queues) and not self._repairs(run)
        at_each_create = Counter(
            one.where for one in strikes if one.where.startswith(("POST", "PUT"))
        )
        excuses = {
            "cancelled": operation.cancelled and _key(operation) in self._cancels,
            "its template has a server that fails": run.design
            and run.design.is_doomed
            and "lab_fail" in operation.reason,
            "a fault that is not transient": any(one.fault not in TRANSIENT for one in strikes),
            "the cloud was changed behind its back": self.is_meddled_with
            and (is_blind or self._meddled_at >= operation.requested_at),
            "scaling a stack that had failed": operation.action.queues
            and earlier[-1].operation.status is Status.FAILED,
            "five unanswered creates in a row": "Gave up after 5 tries" in operation.reason
            and max(at_each_create.values(), default=0) >= 5,
            "back to a smaller disk after an interrupted resize": "unconfirmed resize to m1.small"
            in operation.reason
            and any(one.operation.status is Status.FAILED for one in earlier),
            "what it overtook changed a resource after the plan": "did not foresee"
            in operation.reason
            and self._was_changed_meanwhile(operation, self.runs[index - 1].operation),
        }
        return next((excuse for excuse, applies in excuses.items() if applies), None)

    def _was_changed_meanwhile(self, operation, before):
        events = self._world.store.read(lambda tx: queries.events(tx, operation.root_id))
        return "overtaken" in before.reason and any(
            (event.action, event.status) == (Action.UPDATE, Status.IN_PROGRESS)
            and f" {event.path} would be replaced" in operation.reason
            and event.reason.endswith(" changed")
            and event.time > before.requested_at
            for event in events
        )

    def _repairs(self, run):
        is_thorough = run.operation.observes or run.operation.action is Action.DELETE
        return is_thorough and run.operation.requested_at > (self._meddled_at or 0) + 1

    def _note_success(self, run):
        operation = run.operation
        if self.is_meddled_with and self._repairs(run):
            self._meddled_at = None
        if not operation.action.queues:
            swept = [key for key, late in self._strays.items() if self._has_swept(run, late)]
            self._strays = {key: late for key, late in self._strays.items() if key not in swept}
            self.counts["creates that landed too late, and were swept"] += len(swept)

    def _has_swept(self, run, late):
        """The sweep comes after all of an operation's other writes."""
        sender = [one for one in self.runs if one.operation.requested_at <= late.sent_at][-1]
        if sender.operation.root_id != run.operation.root_id or not late.call.is_marked_create:
            return False
        return late.landed_at < run.operation.requested_at or any(
            late.landed_at < sent_at < run.ended_at
            and not any(key in call.path for key in self._strays)
            for sent_at, call in self._world.network.writes
        )

    def _check_cloud(self, inventory):
        changes = [run for run in self.runs if not run.operation.action.queues]
        if not changes or self.last.status is Status.FAILED:
            return
        operation, design = changes[-1].operation, changes[-1].design
        if operation.status is Status.FAILED or (design and self.is_meddled_with):
            return
        # An abandoned attempt may have learnt the id from a receipt, but has not adopted it.
        adopted = {one.physical_id for one in self._instances() if one.phase is not Phase.ABANDONED}
        unadopted = self._strays.keys() - adopted
        strays = {
            key
            for key, record in inventory.items()
            if any(_is_part_of(stray, key, record) for stray in unadopted)
        }
        self.counts["compared without a create that landed after the last sweep"] += bool(strays)
        inventory = {key: record for key, record in inventory.items() if key not in strays}
        wanted = list(design.wanted) if design else []
        if design and design.scaled:
            wanted += [design.scaled] * self._scaled_size(inventory, design)
        if wrong := list(comparison.differences(wanted, inventory, self.found)):
            raise Violation(
                "a complete stack matches the cloud" if design else "nothing leaks", *wrong
            )
        self.counts["complete stacks compared" if design else "deletes compared"] += 1

    def _scaled_size(self, inventory, design):
        """Return the size nearest to the cloud's that the signals allow."""
        size = sum(one.get("name") == design.scaled[1] for one in inventory.values())
        signals = self._scalings[self.last.root_id]
        least = 1 + signals["sure"]
        return min(max(size, least), least + signals["doubtful"], MOST_SCALED)

    def _instances(self):
        root_id = self.last.root_id if self.last else ""
        return self._world.store.read(lambda tx: queries.instances(tx, root_id))

    def _read_runs(self, tx):
        table, known = tables.operations, {_key(run.operation): run.design for run in self.runs}
        runs, found = [], tx.connection.execute(select(table)).all()
        # A request's time is from before it commits, so within a root it tells no order.
        begun_at = {row.root_id: row.requested_at for row in found if row.generation == 1}
        for row in sorted(found, key=lambda row: (begun_at[row.root_id], row.generation)):
            operation = rows.operation(tx.sealer, row)
            design = known.get(_key(operation))
            if operation.revision_id and not design:
                parameters = revisions.get(tx, operation.revision_id).parameters
                design = self._design_of(parameters["edition"])
            runs.append(Run(operation, design, row.ended_at))
        return runs


def _is_part_of(stray, key, record):
    """Whether it is the stray object itself, or something that the cloud made for that."""
    if key[0] == "keypair":
        return record["name"] == stray
    owners = [record.get(field) for field in ("id", "device_id", "security_group_id")]
    owners += [record["network_id"]] * (key[0] == "segment") if "network_id" in record else []
    if key[0] == "volume" and not record["name"]:
        owners += [one["server_id"] for one in record["attachments"]]
    return stray in owners


def _key(operation):
    return operation.root_id, operation.generation
