"""Every template that can stand alone, up, up again and down on a sandbox."""

import multiprocessing
import re
from collections import Counter

from hotplate.engine.catalog import Catalog
from hotplate.problems import BadInput
from hotplate.simulation.trial import Trial
from hotplate.template.sources import from_disk, gather
from tests.corpus.inventing import corrected, under_a_parent, with_invented_values

_LEAST_COMPLETE = 0.9
_NEEDS_ADMIN = r"HTTP 403|administrator"


def check(folder, verdicts):
    """One can stand alone if Heat finds it valid with no environment."""
    names = [name for name, is_valid in verdicts.items() if is_valid]
    with multiprocessing.Pool() as pool:
        outcomes = pool.map(_try, [folder / name for name in names], chunksize=4)
    counts = Counter()
    for name, (kind, causes) in zip(names, outcomes, strict=True):
        counts[kind] += 1
        if causes:
            print(
                f"{kind}: {name}",
                *(cause.replace(f"{folder}/", "") for cause in causes),
                sep="\n    ",
            )
    for kind, count in sorted(counts.items()):
        print(f"{count:>5}  {kind}")
    complete = sum(count for kind, count in counts.items() if kind.startswith("complete"))
    print(f"{complete} of {len(names)} are complete ({complete / len(names):.1%}).")
    return complete >= _LEAST_COMPLETE * len(names) and not counts["leaks"]


def _try(path):
    sources = with_invented_values(gather(str(path), [], {}, from_disk()))
    kind, causes = _trial(sources, is_admin=False)
    while kind == "refused" and (better := corrected(sources, causes[0])):
        sources = better
        kind, causes = _trial(sources, is_admin=False)
    if kind in ("refused", "fails") and re.search(_NEEDS_ADMIN, causes[0]):
        kind, causes = _trial(sources, is_admin=True)
        return kind + " as the administrator" * (kind == "complete"), causes
    if kind == "fails" and (parent := under_a_parent(sources)):
        kind, causes = _trial(parent, is_admin=False)
        return kind + " under a parent that makes what it needs" * (kind == "complete"), causes
    return kind, causes


def _trial(sources, *, is_admin):
    trial = Trial(sources, Catalog(), 0, is_admin=is_admin)
    try:
        trial.run()
    except BadInput as error:
        return "refused", [str(one) for one in error.problems if one.severity == "error"][:1]
    for kind, word in (("leak", "leaks"), ("failure", "fails")):
        if causes := [one.message for one in trial.findings if one.kind == kind]:
            return word, causes
    return "complete", []
