"""How far a pass rate can be trusted. SciPy has these too, but takes a second to import."""

from __future__ import annotations

import math

SIGNIFICANCE = 0.05
_Z = 1.959963984540054  # the normal quantile for a two-sided 95% interval
_TIE = 1e-9  # tables whose log-probabilities differ by less are equally likely


def wilson(passes: int, runs: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a pass rate."""
    centre = passes + _Z**2 / 2
    spread = _Z * math.sqrt(passes * (runs - passes) / runs + _Z**2 / 4)
    low, high = ((centre + side * spread) / (runs + _Z**2) for side in (-1, 1))
    return 0.0 if passes == 0 else low, 1.0 if passes == runs else high


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def fisher(passes_a: int, runs_a: int, passes_b: int, runs_b: int) -> float:
    """The two-sided p-value of Fisher's exact test for two pass rates."""
    passes = passes_a + passes_b
    whole = _log_choose(runs_a + runs_b, passes)
    tables = {
        a: _log_choose(runs_a, a) + _log_choose(runs_b, passes - a) - whole
        for a in range(max(0, passes - runs_b), min(runs_a, passes) + 1)
    }
    seen = tables[passes_a] + _TIE
    return min(1.0, math.fsum(math.exp(table) for table in tables.values() if table <= seen))


def smallest_p(runs_a: int, runs_b: int) -> float:
    """The p-value of the starkest outcome: all of one sample pass and none of the other."""
    return fisher(runs_a, runs_a, 0, runs_b)


def is_significant(p: float) -> bool:
    # Exactly 1/20 occurs with small samples, and rounding must not decide it.
    return p < SIGNIFICANCE - _TIE
