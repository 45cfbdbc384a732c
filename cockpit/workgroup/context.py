"""The bounded slice of a group that a member is given, and the rung of the budget ladder that it takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from math import fsum

from cockpit.errors import CockpitError
from cockpit.workgroup.entry import Entry, briefs, size_of
from cockpit.workgroup.events import KIB, Json, Policy
from cockpit.workgroup.positions import positions
from cockpit.workgroup.view import View

MIN_BUDGET, MAX_BUDGET = 4 * KIB, 1024 * KIB
_WORTH = {
    **dict.fromkeys(("CURRENT_BEST_MODEL", "SCOPE_WARNING", "QUESTION_OPENED", "HANDOFF_READY"), 4.0),
    **dict.fromkeys(("FACT_CONFIRMED", "LOCAL_DECISION", "HYPOTHESIS", "HYPOTHESIS_REJECTED"), 3.0),
    **dict.fromkeys(("QUESTION_RESOLVED", "ARTIFACT_PUBLISHED"), 2.0),
}
# What is left of an entry's worth once it has ended, or if it lies outside the reader's scopes.
_ENDED, _ELSEWHERE = 0.05, 0.25
# An entry that this many others have followed is worth a quarter of a new one.
_AGE = 100
# A rung is full once this many entries have failed to fit.
_MISSES = 16
_NAMED = 20


@dataclass
class Context:
    data: Json
    # Of the entries that it holds, conflicts included.
    numbers: list[int]


@dataclass
class _Filled:
    budget: int
    # By section, the places of what fits.
    pinned: dict[str, list[int]]
    entries: list[int] = field(default_factory=list)
    coverage: float = 0.0
    all_pinned: bool = True


def check_budget(size: int) -> int:
    if not MIN_BUDGET <= size <= MAX_BUDGET:
        raise CockpitError("BAD_BUDGET", f"{size} bytes can't be a budget. Give one from 4KB to 1MB.")
    return size


def build(view: View, policy: Policy, head: Json, limit: int | None = None) -> Context:
    """Takes the smallest rung that holds all that is pinned, and either covers enough or gains little by doubling."""
    ladder = policy.ladder
    if limit is not None and limit < ladder[-1]:
        ladder = [rung for rung in ladder if rung < limit] + [check_budget(limit)]
    packer = _Packer(view, head, len(ladder))
    tried: list[_Filled] = []
    for rung in ladder:
        tried.append(filled := packer.fill(rung))
        if len(tried) > 1 and tried[-2].all_pinned and filled.coverage - tried[-2].coverage < policy.min_gain:
            return packer.finish(tried[-2], tried, "little_gain")
        if filled.all_pinned and filled.coverage >= policy.coverage:
            return packer.finish(filled, tried, "covered")
    return packer.finish(tried[-1], tried, "top_rung")


class _Packer:
    def __init__(self, view: View, head: Json, rungs: int) -> None:
        self._view, found = view, positions(view)
        self._head = head | {"thread_id": view.thread, "view_version": view.version, "state": view.state}
        self._head["blind"] = view.blind is not None
        self._conflicts = found.conflicts
        members = [one for one in view.members.values() if one.active]
        # In the order in which they are filled.
        self._pinned = {
            "positions": [card.to_json(view) for card in found.cards],
            "conflicts": briefs(found.conflicts),
            "disagreements": [one.to_json(view) for one in found.disagreements],
            "members": [{"name": m.name, "role": m.role, "scopes": [*m.scopes], "expires": m.expires} for m in members],
        }
        self._sizes = {
            name: [one.size for one in found.conflicts] if name == "conflicts" else [*map(size_of, section)]
            for name, section in self._pinned.items()
        }
        self._entries, self._repeats = _candidates(view)
        self._worths = _worths(view, self._entries)
        self._ranking = sorted(range(len(self._entries)), key=self._worths.__getitem__, reverse=True)
        self._total = fsum(self._worths)
        self._types = Counter([entry.type for entry in view.entries.values()])
        # The frame at its largest: everything left out, and every rung tried.
        bare = _Filled(MAX_BUDGET, {name: [] for name in self._pinned}, coverage=0.1234)
        self._frame = size_of(self.finish(bare, [bare] * rungs, "little_gain").data) + _NAMED * len(str(view.latest))
        self._ending = len(f', "superseded_by": "WG-{view.latest}"')

    def fill(self, budget: int) -> _Filled:
        filled, room = _Filled(budget, {name: [] for name in self._pinned}), budget - self._frame
        for name, sizes in self._sizes.items():
            for place, size in enumerate(sizes):
                if size <= room:
                    filled.pinned[name].append(place)
                    room -= size
                else:
                    filled.all_pinned = False
        if not filled.all_pinned:
            return filled
        misses, ended = 0, self._view.ended
        for place in self._ranking:
            entry = self._entries[place]
            if (size := entry.size + self._ending if entry.number in ended else entry.size) <= room:
                filled.entries.append(place)
                room -= size
            elif (misses := misses + 1) == _MISSES:
                break
        filled.coverage = fsum(map(self._worths.__getitem__, filled.entries)) / self._total if misses else 1.0
        return filled

    def finish(self, filled: _Filled, tried: Sequence[_Filled], reason: str) -> Context:
        sections = {name: [self._pinned[name][place] for place in places] for name, places in filled.pinned.items()}
        entries = [self._entries[place] for place in sorted(filled.entries, reverse=True)]
        given = entries + [self._conflicts[place] for place in filled.pinned["conflicts"]]
        numbers = {entry.number for entry in given}
        wanted = chain(self._conflicts, map(self._entries.__getitem__, self._ranking))
        omitted = {
            "entries": len(self._view.entries) - len(given),
            "repeats": self._repeats,
            "by_type": dict(sorted((self._types - Counter([entry.type for entry in given])).items())),
            "next": [*islice((entry.id for entry in wanted if entry.number not in numbers), _NAMED)],
            **{name: len(section) - len(sections[name]) for name, section in self._pinned.items()},
        }
        rungs = [{"bytes": one.budget, "coverage": round(one.coverage, 4)} for one in (filled, *tried)]
        budget = rungs[0] | {"reason": reason, "tried": rungs[1:]}
        rest = {"entries": self._view.show(entries), "omitted": omitted, "budget": budget}
        return Context(self._head | sections | rest, sorted(numbers))


def _candidates(view: View) -> tuple[list[Entry], int]:
    """Newest first, without the open conflicts; and how many were dropped as mere repeats of a later entry."""
    ended = view.ended
    others = [entry for entry in view.standing if entry.type != "CONFLICT_RECORDED"]
    distinct = {entry.echo: entry for entry in others}
    kept = [*distinct.values(), *(view.entries[number] for number in ended if number in view.entries)]
    return sorted(kept, reverse=True), len(others) - len(distinct)


def _worths(view: View, entries: Sequence[Entry]) -> list[float]:
    worth, reader, ended = _WORTH.get, view.reader, view.ended
    worths = [worth(entry.type, 1.0) / (age * age) for age, entry in enumerate(entries, _AGE)]
    if ended:
        worths = [value * _ENDED if one.number in ended else value for value, one in zip(worths, entries, strict=True)]
    if reader.scopes:
        away = {scope for scope in {entry.scope for entry in entries} if scope and not reader.covers(scope)}
        worths = [
            value * _ELSEWHERE if one.scope in away else value for value, one in zip(worths, entries, strict=True)
        ]
    return worths
