"""The simulator's checks can fail: without any one safeguard, it finds a violation."""

import copy

import pytest

from hotplate.engine import creation, handover, removal
from hotplate.engine.context import InstanceContext
from hotplate.records import Phase
from hotplate.store import queries
from hotplate.store.journal import Journal
from tests.simulation.story import run_seed

MOST_SEEDS = 200


def without_marker_lookup(patch):
    settle = InstanceContext.settle

    async def nothing():
        return None

    def settle_blindly(context, what, sent_at, look):
        return settle(context, what, sent_at, nothing if what == "a create" else look)

    patch.setattr(InstanceContext, "settle", settle_blindly)


def without_late_sweep(patch):
    look_for = creation._look_for

    async def look_only_once(run, instance, found_as):
        if instance.phase is not Phase.ABANDONED:
            await look_for(run, instance, found_as)

    patch.setattr(creation, "_look_for", look_only_once)


def without_epoch_fence(patch):
    news_for = queries.news_for
    patch.setattr(Journal, "_check_epoch", lambda journal, tx: None)
    patch.setattr(
        queries,
        "news_for",
        lambda tx, root, number: news_for(tx, queries.root(tx, root.id), number),
    )


def without_recorded_edges(patch):
    deleted_before = removal.deleted_before

    def in_no_order(unwanted, nests):
        unwanted = list(map(copy.copy, unwanted))
        for instance in unwanted:
            instance.uses = set()
        return deleted_before(unwanted, nests)

    patch.setattr(removal, "deleted_before", in_no_order)


def without_handover(patch):
    async def only_announce(run, graph, node, desired, chosen):
        handover.announce_claims(run, desired, chosen)

    patch.setattr(handover, "free_claims", only_announce)


@pytest.mark.parametrize(
    ("switch_off", "first_seed"),  # Where the search starts. That only saves time.
    [
        (without_marker_lookup, 3),
        (without_late_sweep, 156),
        (without_epoch_fence, 12),
        (without_recorded_edges, 92),
        (without_handover, 6),
    ],
)
def test_the_simulator_notices_a_missing_safeguard(switch_off, first_seed, monkeypatch):
    with monkeypatch.context() as patch:
        switch_off(patch)
        seeds = range(first_seed, first_seed + MOST_SEEDS)
        outcomes = ((seed, run_seed(seed).violation) for seed in seeds)
        # An exception might only mean that the patch does not fit.
        broken = (one for one in outcomes if one[1] and one[1].promise != "no internal error")
        seed, violation = next(broken, (None, None))

    assert violation
    print(f"Seed {seed}: {violation}")
    assert run_seed(seed).violation is None
