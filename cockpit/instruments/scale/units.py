"""What a word after a number means. pint is slow to load, so that waits for a word that only it can know."""

import re
from functools import cache, lru_cache
from typing import Any

from cockpit.instruments.scale.quantities import Quantity


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MULTIPLIERS = {"k": 1e3, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12, "dozen": 12}
# These multiply only when they touch their number: `10K` is ten thousand, and `10 K` is cold.
SUFFIXES = {"K": 1e3, "M": 1e6}
_COUNTED = words(
    "agent animal atom base batch bp build call cell click copy core cycle entry epoch error event example failure "
    "fetch file flop frame gene gpu hit host image instruction item iteration job key layer line lookup machine "
    "message miss molecule mouse neuron node nt object op operation packet param parameter patient person pixel "
    "process query read record replica req request retry row run sample server session shard step syscall task term "
    "test thread token transaction trial trip user visit worker write"
)
_PLURALS = {"people": "person", "mice": "mouse"}
# What people who measure computers mean by these, which is not what pint does.
_SPELLINGS = {"KB": "kB", "Kb": "kbit", "kb": "kbit", "Mb": "Mbit", "Gb": "Gbit", "Tb": "Tbit", "Kbps": "kbps"}
_SPELLINGS |= {"rps": "Hz", "qps": "Hz", "fps": "Hz", "tps": "Hz", "iops": "Hz", "rpm": "1/min", "mo": "month"}
_MONEY = {"$": 1, "usd": 1, "dollar": 1, "cent": 0.01}
_BASES = {"kb": 1e3, "Kb": 1e3, "kbp": 1e3, "Mb": 1e6, "Mbp": 1e6, "Gb": 1e9, "Gbp": 1e9}
_ABOUT_GENOMES = re.compile(r"(?<![a-z])(?:[kMG]?bp|nt|bases|genomes?)\b")
_PLAIN = ("radian", "count")
_LONGEST_WORD = 40


def singular(word: str) -> str:
    word = word.lower()
    forms = (_PLURALS.get(word, word), word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next((form for form in forms if form in _COUNTED), word.removesuffix("s") if len(word) > 3 else word)


def is_counted(word: str) -> bool:
    return singular(word) in _COUNTED and word not in ("nT", "Nt")


def noun(word: str) -> Quantity:
    return Quantity(1, nouns={singular(word): 1}, has_units=True)


def is_about_genomes(calculation: str) -> bool:
    """Then `Mb` is a megabase, and not a megabit."""
    return bool(_ABOUT_GENOMES.search(calculation))


@lru_cache(maxsize=4096)
def unit(word: str, genomes: bool = False) -> Quantity | None:
    """None for a counted thing, and for a word that is not known."""
    if genomes and word in _BASES:
        return Quantity(_BASES[word], nouns={"bp": 1}, has_units=True)
    if singular(word) in _MONEY:
        return Quantity(_MONEY[singular(word)], {"dollar": 1}, has_units=True)
    # pint reads a unit with Python's tokenizer, and fails an assertion at a letter that no name may hold.
    if is_counted(word) or not (word.isalpha() and word.isidentifier()) or len(word) > _LONGEST_WORD:
        return None
    spellings = (_SPELLINGS.get(word) or _SPELLINGS.get(word.lower() * (len(word) > 2)) or word, word.lower())
    return next(filter(None, map(_from_pint, spellings[: 1 + (len(word) > 3)])), None)


def _from_pint(name: str) -> Quantity | None:
    from pint.errors import PintError

    registry = _registry()
    try:
        zero, one = (registry.Quantity(number, name).to_root_units() for number in (0.0, 1.0))
    except (PintError, ValueError, TypeError, AttributeError):
        return None
    if zero.magnitude:  # a scale with an offset, as °C has, or a logarithmic one, can't be multiplied
        return None
    dimensions = {root: float(power) for root, power in one.unit_items() if root not in _PLAIN}
    doubt = f"“{name}” may be a temperature, which is not converted" if name in ("C", "F") else ""
    return Quantity(float(one.magnitude), dimensions, has_units=True, involves_data="bit" in dimensions, doubt=doubt)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
