"""How far two runs of one question diverge. Items are paired by the words they share, which is a guess at meaning."""

import re
from typing import Any

from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.schema import HYPOTHESES, SECTIONS

# The share of their words that two items must have in common to count as one idea.
_ALIKE = 0.5


def divergence(original: Artifact, replayed: Artifact) -> dict[str, Any]:
    """`major` if other hypotheses survive, `moderate` if other items differ, `minor` if only wording does."""
    found: list[dict[str, Any]] = []
    for section in SECTIONS.values():
        for one, other in _pairs(original.section(section), replayed.section(section)):
            if severity := _severity(one, other, decisive=section is HYPOTHESES):
                ids = {"original": one and one.id, "replay": other and other.id}
                found.append({"severity": severity[0], "section": section.name, **ids, "detail": severity[1]})
    severities = {difference["severity"] for difference in found}
    worst = next((name for name in ("major", "moderate", "minor") if name in severities), "none")
    return {"severity": worst, "differences": found}


def counterpart(item: Item, original: Artifact, replayed: Artifact) -> Item | None:
    """The replay's item that `divergence` would hold against one of the original's."""
    pairs = _pairs(original.section(item.section), replayed.section(item.section))
    return next((other for one, other in pairs if one is item), None)


def _severity(one: Item | None, other: Item | None, *, decisive: bool) -> tuple[str, str] | None:
    if one is None or other is None:
        alone = one or other
        assert alone
        where = "the original" if one else "the replay"
        return "major" if decisive and not alone.killed else "moderate", f"only in {where}: {alone.title}"
    if one.killed != other.killed:
        return (
            "major" if decisive else "moderate",
            f"killed only in {'the original' if one.killed else 'the replay'}: {one.title}",
        )
    changed = [
        name
        for name, field in one.section.fields.items()
        if field.kind == "text" and _plain(one, name) != _plain(other, name)
    ]
    outcomes = [
        name
        for name in ("predictions", "expected_outcomes")
        if sorted(map(str, one.mapping(name).values())) != sorted(map(str, other.mapping(name).values()))
    ]
    return ("minor", f"{one.title} differs in {', '.join(changed + outcomes)}") if changed or outcomes else None


def _plain(item: Item, name: str) -> list[str]:
    """Without ids, which depend only on who answered first."""
    return re.findall(r"\w+", re.sub(r"\b[HPTAXC]\d+\b", "", item.text(name)).casefold())


def _pairs(ones: list[Item], others: list[Item]) -> list[tuple[Item | None, Item | None]]:
    words = {id(item): {*_plain(item, "name"), *_plain(item, item.section.main)} for item in (*ones, *others)}

    def likeness(pair: tuple[Item, Item]) -> float:
        first, second = words[id(pair[0])], words[id(pair[1])]
        return 2 * len(first & second) / (len(first) + len(second) or 1)

    pairs: list[tuple[Item | None, Item | None]] = []
    paired: set[int] = set()
    for pair in sorted(((one, other) for one in ones for other in others), key=likeness, reverse=True):
        if likeness(pair) >= _ALIKE and not paired & set(map(id, pair)):
            pairs.append(pair)
            paired.update(map(id, pair))
    pairs += [(one, None) for one in ones if id(one) not in paired]
    return pairs + [(None, other) for other in others if id(other) not in paired]
