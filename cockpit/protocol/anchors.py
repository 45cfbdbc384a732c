"""Citations: `§42` for the transcript, `EV-001#E1` for evidence, and the labels for what has no source."""

import re
from collections.abc import Iterator
from typing import Any

from cockpit.protocol.artifact import Item

_SECTION = re.compile(r"§[ \xa0]?(\d{1,9})(?: ?[-–] ?§? ?(\d{1,9})(?!\d))?")
_EVIDENCE = re.compile(r"\bEV-(\d{1,9})(?:#E(\d{1,9}))?")
# A passage of an added document: its version, then where the passage starts.
_PASSAGE = re.compile(r"\bD-[0-9a-f]{10}#L\d{1,9}(?:\.\d{1,9})?")
CITATION = "|".join(re.sub(r"\((?!\?)", "(?:", form.pattern) for form in (_SECTION, _EVIDENCE, _PASSAGE))
_LABEL = re.compile(r"^\s*+inference\b|\[(?:inference|axiomatic|synthesis|external:[^\]]{1,500})\]", re.IGNORECASE)


def may_cite(text: str) -> bool:
    """Most texts cite nothing, and this is the quick way to know it."""
    return "§" in text or "EV-" in text or "D-" in text


def sections_cited(text: str) -> list[tuple[int, int]]:
    """Each `§` citation as the first and last section of its range."""
    return [(int(first), int(last or first)) for first, last in _SECTION.findall(text)] if "§" in text else []


def evidence_cited(text: str) -> list[str]:
    found = _EVIDENCE.findall(text) if "EV-" in text else []
    return [f"EV-{int(record):03d}" + (f"#E{int(excerpt)}" if excerpt else "") for record, excerpt in found]


def passages_cited(text: str) -> list[str]:
    return _PASSAGE.findall(text) if "D-" in text else []


def citations(text: str) -> list[str]:
    """Each once, in its plain form."""
    sections = [f"§{first}" + f"-{last}" * (last > first) for first, last in sections_cited(text)]
    return list(dict.fromkeys([*sections, *evidence_cited(text), *passages_cited(text)]))


def count_sources(text: str) -> int:
    return len(sections_cited(text)) + len(evidence_cited(text)) + len(passages_cited(text))


def is_labelled(text: str) -> bool:
    return bool(_LABEL.search(text))


def is_anchor(text: str) -> bool:
    return is_labelled(text) or count_sources(text) > 0


def texts_of(item: Item) -> Iterator[str]:
    """Every string in an item's fields, at any depth."""
    return texts_in(item.fields)


def texts_in(held: Any) -> Iterator[str]:
    waiting = [held]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
