"""Shorthand that has a second meaning. Such a reading can clear a calculation, but never fault one."""

import re
from collections.abc import Iterator

_SPELLINGS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        # Half an hour, and not one over two hours.
        (r"(?<![\w.^/])(\d+/\d+)(?= ?[^\W\d])", r"(\1)"),
        # A share that is turned into a percentage by hand.
        (r"([*×x] ?100)(?= ?[=≈~] ?-?[\d.,]+ ?%)", r"\1%"),
        (r"(?<=\d)m\b(?![/^])", " min"),
        (r"(?<=\d)B\b(?!/)", " billion"),
        (r"(?<=\d)T\b", " trillion"),
        (r"(?<=\d) in\b(?! [a-z])", " inch"),
        (r"(?<=\d)[ \xa0\u2009\u202f](?=\d{3}\b)", ","),
        (r"(?<=\d)M(?= ?[*×/=≈])", " molar"),
        # A price for each million tokens.
        (r"(?:/ ?|\bper )(M|K|million|thousand) (?=[a-z])", r"/ 1\1 "),
    )
]
_DATA = re.compile(r"(?<=[\d ])[mgt]b\b")


def other_readings(calculation: str) -> Iterator[str]:
    """With each piece of shorthand respelled alone, and then with all of them."""
    each, every = [_DATA.sub(_upper, calculation)], _DATA.sub(_upper, calculation)
    for pattern, meaning in _SPELLINGS:
        each.append(pattern.sub(meaning, calculation))
        every = pattern.sub(meaning, every)
    return (text for text in dict.fromkeys([*each, every]) if text != calculation)


def _upper(found: re.Match[str]) -> str:
    return found[0].upper()
