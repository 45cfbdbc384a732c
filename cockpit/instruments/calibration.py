"""How well someone's stated probabilities match what happened."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

FEWEST = 5
_BINS = 5
# A lean is named only if it is this large, and too large for chance.
_LEAST_LEAN, _STANDARD_ERRORS = 0.05, 2


class Forecast(NamedTuple):
    """`happened` is None until it is settled."""

    thread_id: str
    lock: str
    probability: float
    happened: bool | None


class Bin(NamedTuple):
    low: float
    high: float
    predictions: int
    stated: float
    observed: float


@dataclass(frozen=True)
class Calibration:
    """With too few settled forecasts there are no figures, and `message` says so."""

    name: str
    forecasts: Sequence[Forecast]
    message: str
    brier: float | None = None
    # Mean confidence in the side that was favoured, less how often that side won.
    bias: float | None = None
    lean: str | None = None
    bins: list[Bin] = field(default_factory=list)

    @property
    def settled(self) -> int:
        return sum(one.happened is not None for one in self.forecasts)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "locked": len(self.forecasts),
            "settled": self.settled,
            "brier": self.brier,
            "overconfidence_bias": self.bias,
            "lean": self.lean,
            "reliability": [one._asdict() for one in self.bins],
            "message": self.message,
            "predictions": [one._asdict() for one in self.forecasts],
        }


def calibrate(name: str, forecasts: Sequence[Forecast]) -> Calibration:
    pairs = [(one.probability, float(one.happened)) for one in forecasts if one.happened is not None]
    if len(pairs) < FEWEST:
        lack = f"Too little data: {len(pairs)} of the {FEWEST} settled predictions that it takes."
        return Calibration(name, forecasts, lack)
    brier = fmean((stated - outcome) ** 2 for stated, outcome in pairs)
    sure = fmean(max(stated, 1 - stated) for stated, _ in pairs)
    right = fmean(0.5 if stated == 0.5 else outcome if stated > 0.5 else 1 - outcome for stated, outcome in pairs)
    error = math.sqrt(sum(stated * (1 - stated) for stated, _ in pairs if stated != 0.5)) / len(pairs)
    clear = abs(sure - right) > max(_LEAST_LEAN, _STANDARD_ERRORS * error)
    lean = "no clear lean" if not clear else "overconfident" if sure > right else "underconfident"
    message = f"{lean.capitalize()}: {sure:.0%} sure on average, and right {right:.0%} of the time."
    return Calibration(name, forecasts, message, round(brier, 6), round(sure - right, 6), lean, _bins(pairs))


def _bins(pairs: list[tuple[float, float]]) -> list[Bin]:
    grouped: dict[int, list[tuple[float, float]]] = {}
    for pair in sorted(pairs):
        grouped.setdefault(min(_BINS - 1, int(pair[0] * _BINS)), []).append(pair)
    return [
        Bin(place / _BINS, (place + 1) / _BINS, len(some), *(round(fmean(side), 6) for side in zip(*some, strict=True)))
        for place, some in grouped.items()
    ]
