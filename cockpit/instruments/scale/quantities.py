"""A number with dimensions, and arithmetic on it. It is all in floats, so no operation can take long."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

Powers = Mapping[str, float]
_SYMBOLS = {"meter": "m", "second": "s", "gram": "g", "ampere": "A", "kelvin": "K", "mole": "mol", "dollar": "USD"}
_KINDS = {"meter": "length", "second": "time", "gram": "mass", "bit": "data", "kelvin": "temperature"}
_KINDS |= {"mole": "amount", "ampere": "current", "dollar": "money"}


class Incomputable(Exception):
    """The arithmetic has no answer that a float can hold."""


class Unlike(Exception):
    """Quantities were combined in a way that their dimensions forbid."""

    def __init__(self, message: str, *involved: "Quantity") -> None:
        super().__init__(message)
        self.involved = involved


@dataclass(frozen=True)
class Quantity:
    # In pint's root units.
    value: float
    dimensions: Powers = field(default_factory=dict)
    # Words that stood where a unit would: things that are counted, and words that nobody knows.
    nouns: Powers = field(default_factory=dict)
    approximate: bool = False
    # Some unit or noun was written, even if it has cancelled.
    has_units: bool = False
    involves_data: bool = False
    # Why this may not be what its author meant. Such a reading can confirm a result, but never fault one.
    doubt: str = ""

    def __post_init__(self) -> None:
        if not math.isfinite(self.value):
            raise Incomputable("a number is too large to compute with")

    def times(self, other: "Quantity") -> "Quantity":
        value = self.value * other.value
        if not value and self.value and other.value:
            raise Incomputable("a number is too small to compute with")
        return self._with(other, value, _sum(self.dimensions, other.dimensions), _sum(self.nouns, other.nouns))

    def over(self, other: "Quantity") -> "Quantity":
        return self.times(other.to_the(Quantity(-1)))

    def plus(self, other: "Quantity", sign: int) -> "Quantity":
        if self.dimensions != other.dimensions:
            raise Unlike(f"it adds {self.kind} to {other.kind}", self, other)
        return self._with(other, self.value + sign * other.value, self.dimensions, self.nouns or other.nouns)

    def to_the(self, power: "Quantity") -> "Quantity":
        if power.dimensions:
            raise Unlike(f"it has {power.kind} as an exponent", power)
        if not self.value and power.value < 0:
            raise Incomputable("it divides by zero")
        try:
            value = math.pow(self.value, power.value)
        except OverflowError as error:
            raise Incomputable("a number is too large to compute with") from error
        except ValueError as error:
            raise Incomputable("it takes a root of a negative number") from error
        if self.value and not value:
            raise Incomputable("a number is too small to compute with")
        return self._with(power, value, _scaled(self.dimensions, power.value), _scaled(self.nouns, power.value))

    @property
    def kind(self) -> str:
        return _written(self.dimensions, _KINDS) or "a plain number"

    def __str__(self) -> str:
        if self.dimensions.get("bit") == 1:
            return f"{figure(self.value / 8)} {_written(self.dimensions, _SYMBOLS | {'bit': 'B'})}"
        return f"{figure(self.value)} {_written(self.dimensions, _SYMBOLS)}".strip()

    def _with(self, other: "Quantity", value: float, dimensions: Powers, nouns: Powers) -> "Quantity":
        return Quantity(
            value,
            dimensions,
            nouns,
            self.approximate or other.approximate,
            self.has_units or other.has_units,
            self.involves_data or other.involves_data,
            self.doubt or other.doubt,
        )


def figure(value: float) -> str:
    return (
        f"{value:,.0f}" if 999.95 <= abs(value) < 1e9 else f"{value + 0:.4g}".replace("e+0", "e").replace("e-0", "e-")
    )


def _sum(first: Powers, second: Powers) -> Powers:
    total = {name: round(first.get(name, 0) + second.get(name, 0), 6) for name in (*first, *second)}
    return {name: power for name, power in total.items() if power}


def _scaled(powers: Powers, factor: float) -> Powers:
    if powers and abs(factor) * max(map(abs, powers.values())) > 1000:
        raise Incomputable("a unit is raised to too high a power")
    return _sum({name: power * factor for name, power in powers.items()}, {})


def _written(powers: Powers, names: Mapping[str, str]) -> str:
    def part(name: str, power: float) -> str:
        return names.get(name, name) + (f"^{power:g}" if power != 1 else "")

    above = "·".join(part(name, power) for name, power in sorted(powers.items()) if power > 0)
    below = "".join(f"/{part(name, -power)}" for name, power in sorted(powers.items()) if power < 0)
    return (above or "1" * bool(below)) + below
