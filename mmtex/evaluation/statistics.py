"""Summarising scores over splits and seeds."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.stats import t


def student_reach(deviation: float, count: int) -> float:
    """Half the width of the 95% interval of a mean, from its samples' deviation and number."""
    return float(t.ppf(0.975, count - 1)) * deviation / count**0.5


@dataclass(frozen=True)
class Spread:
    """A mean, and the sample standard deviation, which one score does not have."""

    mean: float
    std: float | None

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Spread":
        return cls(statistics.fmean(scores), statistics.stdev(scores) if len(scores) > 1 else None)

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.std is None else f" ± {self.std:.2f}")


@dataclass(frozen=True)
class Difference:
    """A mean paired difference, and its 95% Student's t interval if the differences vary."""

    mean: float
    interval: tuple[float, float] | None
    pairs: int

    @classmethod
    def of(cls, scores: Sequence[Sequence[float]], base: Sequence[Sequence[float]]) -> "Difference":
        """Compare two tables of scores, each with a row for a split and a column for a seed.

        Seeds on one split share its test images, so they are averaged and count as one pair,
        unless there is only one split.
        """
        rows = [
            [a - b for a, b in zip(*pair, strict=True)] for pair in zip(scores, base, strict=True)
        ]
        gaps = rows[0] if len(rows) == 1 else [statistics.fmean(row) for row in rows]
        spread = Spread.of(gaps)
        # Counts of images can differ alike by chance, and no width would claim certainty.
        rounding = 1e-6 * max(abs(score) for row in scores for score in row)
        if spread.std is None or spread.std <= rounding:
            return cls(spread.mean, None, len(gaps))
        reach = student_reach(spread.std, len(gaps))
        return cls(spread.mean, (spread.mean - reach, spread.mean + reach), len(gaps))

    def __str__(self) -> str:
        interval = " ({:+.2f} to {:+.2f})".format(*self.interval) if self.interval else ""
        return f"{self.mean:+.2f}{interval}"
