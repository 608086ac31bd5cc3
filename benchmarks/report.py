"""Medians, held against their targets, as a Markdown table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import median

Timings = Mapping[str, float]


def medians(runs: int, run: Callable[[], Timings]) -> dict[str, float]:
    found = defaultdict(list)
    for _ in range(runs):
        for step, figure in run().items():
            found[step].append(figure)
    return {step: median(figures) for step, figures in found.items()}


def demand(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"A wrong outcome: {what}")


class Report:
    def __init__(self) -> None:
        self.misses = 0
        print("| Measure | Hotplate | Beside | Ratio | Target | |\n|---|---|---|---|---|---|")

    def faster(
        self, measure: str, own_s: float, peer: str, peer_s: float | None, times: float | None
    ) -> None:
        target = f"{times:g}x" if times else ""
        if peer_s is None:
            self._row(measure, _time(own_s), f"{peer} did not run", "", target, None)
            return
        ratio, beside = peer_s / own_s, f"{peer} {_time(peer_s)}"
        is_met = ratio >= times if times else None
        shown = f"{ratio:.1f}x" if times else ""
        self._row(measure, _time(own_s), beside, shown, target and f"at least {target}", is_met)

    def within(self, measure: str, own_s: float, base: str, base_s: float, times: float) -> None:
        ratio, beside = own_s / base_s, f"{base} {_time(base_s)}"
        row = (measure, _time(own_s), beside, f"{ratio:.2f}", f"at most {times:g}")
        self._row(*row, ratio <= times)

    def under(self, measure: str, figure: float, unit: str, limit: float, beside: str = "") -> None:
        shown = f"{figure:,.0f}" if figure >= 10 or figure == int(figure) else f"{figure:.2f}"
        target = f"under {limit:,g}{unit}" if limit else "none"
        self._row(measure, shown + unit, beside, "", target, figure < limit or figure == limit == 0)

    def _row(self, *cells: str | bool | None) -> None:
        *texts, is_met = cells
        self.misses += is_met is False
        verdict = {True: "met", False: "**missed**"}.get(is_met, "")
        print("|", " | ".join(map(str, [*texts, verdict])), "|", flush=True)


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
