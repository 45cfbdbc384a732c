"""The bounded slice of a group that a member is given, and the rung of the budget ladder that it takes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cockpit.errors import CockpitError
from cockpit.workgroup.events import KIB, Json, Policy
from cockpit.workgroup.group import Entry
from cockpit.workgroup.positions import gist, positions
from cockpit.workgroup.view import View

MIN_BUDGET, MAX_BUDGET = 4 * KIB, 1024 * KIB
# In the order in which they are filled.
PINNED = ("positions", "conflicts", "disagreements", "members")
_WORTH = {
    **dict.fromkeys(("CURRENT_BEST_MODEL", "SCOPE_WARNING", "QUESTION_OPENED", "HANDOFF_READY"), 4.0),
    **dict.fromkeys(("FACT_CONFIRMED", "LOCAL_DECISION", "HYPOTHESIS", "HYPOTHESIS_REJECTED"), 3.0),
    **dict.fromkeys(("QUESTION_RESOLVED", "ARTIFACT_PUBLISHED"), 2.0),
}
# What is left of an entry's worth once it has ended, or if it lies outside the reader's scopes.
_ENDED, _ELSEWHERE = 0.05, 0.25
# An entry that this many others have followed is worth a quarter of a new one.
_AGE = 200
_MISSES = 16
_NAMED = 20
_ENCODE = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# What a face may print as an escape of six bytes.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def size_of(data: object) -> int:
    """At least the bytes that it takes as printed JSON, with the comma or newline after it."""
    text = _ENCODE(data)
    if text.isascii() and "\x7f" not in text:
        return len(text) + 2
    return len(text.encode(errors="backslashreplace")) + 5 * len(_ESCAPED.findall(text)) + 2


@dataclass(slots=True)
class _Piece:
    section: str
    data: Json
    size: int
    worth: float = 0
    number: int = 0


@dataclass
class _Filled:
    budget: int
    pieces: list[_Piece] = field(default_factory=list)
    coverage: float = 1
    pinned_fit: bool = True


@dataclass
class Context:
    data: Json
    # Of the entries that it holds, conflicts included.
    numbers: list[int]


def rungs(policy: Policy, limit: int | None) -> list[int]:
    if limit is None or limit >= policy.ladder[-1]:
        return policy.ladder
    check_budget(limit)
    return [rung for rung in policy.ladder if rung < limit] + [limit]


def check_budget(size: int) -> int:
    if not MIN_BUDGET <= size <= MAX_BUDGET:
        raise CockpitError("BAD_BUDGET", f"{size} bytes can't be a budget. Give one from 4KB to 1MB.")
    return size


def build(view: View, policy: Policy, *, limit: int | None = None, head: Json | None = None) -> Context:
    """Takes the smallest rung that holds all that is pinned and either covers enough or gains little by doubling."""
    packer = _Packer(view, head or {}, ladder := rungs(policy, limit))
    tried = [packer.fill(ladder[0])]
    for rung in ladder[1:]:
        if tried[-1].pinned_fit and tried[-1].coverage >= policy.coverage:
            return packer.finish(tried[-1], tried, "covered")
        tried.append(packer.fill(rung))
        if tried[-2].pinned_fit and tried[-1].coverage - tried[-2].coverage < policy.min_gain:
            return packer.finish(tried[-2], tried, "little_gain")
    covered = tried[-1].pinned_fit and tried[-1].coverage >= policy.coverage
    return packer.finish(tried[-1], tried, "covered" if covered else "top_rung")


class _Packer:
    """Entries are written out and measured only as a rung reaches them."""

    def __init__(self, view: View, head: Json, ladder: Sequence[int]) -> None:
        self._view, found = view, positions(view)
        self._head = head | {"thread_id": view.thread, "view_version": view.version, "state": view.state}
        self._head["blind"] = view.blind is not None
        self._conflicts = found.conflicts
        self._pinned = {
            "positions": [_piece("positions", card.to_json(view)) for card in found.cards],
            "conflicts": [_piece("conflicts", one.to_json(), number=one.body.version) for one in found.conflicts],
            "disagreements": [_piece("disagreements", one.to_json(view)) for one in found.disagreements],
            "members": [
                _piece("members", {"name": one.name, "role": one.role, "scopes": [*one.scopes], "expires": one.expires})
                for one in view.members.values()
                if one.active
            ],
        }
        self._ranked, self._repeats = _rank(view, {one.body.version for one in found.conflicts})
        self._total = sum(worth for worth, _ in self._ranked)
        self._measured: list[_Piece] = []
        # The frame at its largest: everything left out, and every rung tried.
        widest = [_Filled(MAX_BUDGET, coverage=0.1234)] * len(ladder)
        self._frame = size_of(self._assemble(widest[0], widest, "little_gain")) + _NAMED * len(str(view.latest))

    def fill(self, budget: int) -> _Filled:
        filled, room = _Filled(budget), budget - self._frame
        for piece in (piece for section in PINNED for piece in self._pinned[section]):
            if piece.size <= room:
                filled.pieces.append(piece)
                room -= piece.size
            else:
                filled.pinned_fit = False
        misses, worth = 0, 0.0
        for index, (value, number) in enumerate(self._ranked):
            if index == len(self._measured):
                self._measured.append(_piece("entries", self._view.show(self._view.entries[number]), value, number))
            piece = self._measured[index]
            if piece.size <= room and filled.pinned_fit:
                filled.pieces.append(piece)
                room, worth = room - piece.size, worth + value
            elif (misses := misses + 1) == _MISSES:
                break
        filled.coverage = worth / self._total if misses else 1
        return filled

    def finish(self, filled: _Filled, tried: Sequence[_Filled], reason: str) -> Context:
        return Context(self._assemble(filled, tried, reason), sorted(one.number for one in filled.pieces if one.number))

    def _assemble(self, filled: _Filled, tried: Sequence[_Filled], reason: str) -> Json:
        sections: dict[str, list[Json]] = {name: [] for name in (*PINNED, "entries")}
        for piece in sorted(filled.pieces, key=lambda one: one.number if one.section == "entries" else 0):
            sections[piece.section].append(piece.data)
        given, entries = {piece.number for piece in filled.pieces}, self._view.entries
        wanted = (*(one.body.version for one in self._conflicts), *(number for _, number in self._ranked))
        left_out = [number for number in (*wanted, *self._repeats) if number not in given]
        budget = {
            "bytes": filled.budget,
            "reason": reason,
            "coverage": round(filled.coverage, 4),
            "tried": [{"bytes": one.budget, "coverage": round(one.coverage, 4)} for one in tried],
        }
        omitted = {
            "entries": len(left_out),
            "repeats": len(self._repeats),
            "by_type": dict(sorted(Counter([entries[number].body.type for number in left_out]).items())),
            "next": [entries[number].id for number in left_out[:_NAMED]],
            **{name: len(self._pinned[name]) - len(sections[name]) for name in PINNED},
        }
        return self._head | sections | {"omitted": omitted, "budget": budget}


def _piece(section: str, data: Json, worth: float = 0, number: int = 0) -> _Piece:
    return _Piece(section, data, size_of(data), worth, number)


def _rank(view: View, pinned: set[int]) -> tuple[list[tuple[float, int]], list[int]]:
    """Each entry's worth and number, best first; and the entries that only repeat a later one."""
    ranked, repeats, said = [], [], set()
    ended, reader = view.ended, view.reader
    newest_first: Iterable[tuple[int, Entry]] = reversed(list(view.entries.items()))
    for age, (number, entry) in enumerate(newest_first):
        if number in pinned:
            continue
        body = entry.body
        worth = _WORTH.get(body.type, 1.0) / (1 + age / _AGE) ** 2
        if number in ended:
            worth *= _ENDED
        elif not (body.resolves or body.supersedes):
            key = (gist(body.text), body.type, entry.author, body.scope, body.about, body.evidence)
            if key in said:
                repeats.append(number)
                continue
            said.add(key)
        if reader.scopes and body.scope and not reader.covers(body.scope):
            worth *= _ELSEWHERE
        ranked.append((worth, number))
    ranked.sort(reverse=True)
    return ranked, repeats
