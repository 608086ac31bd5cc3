"""The conformance kit: what every resource type must get right, to be run under pytest.

    @pytest.mark.parametrize("check", CHECKS)
    def test_conformance(check):
        check(Case(Widget, {"size": 1}, changed={"size": 2}))

Only the names exported here are public.
"""

from hotplate.testing.case import Case
from hotplate.testing.checks import CHECKS

__all__ = ["CHECKS", "Case"]
