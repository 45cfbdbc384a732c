"""Fits memories into a budget of tokens, and says what did not fit."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from cockpit.errors import CockpitError
from cockpit.memory.state import Memory

MIN_BUDGET = 200
_BYTES_A_TOKEN = 4
_LISTED_IDS = 12
# A shorter piece of an entry is not worth its room.
_LEAST_PIECE_BYTES = 160
_CUT = " […]"
_POSING = re.compile(r"\[(?=\W{0,9}verified)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    section: str
    id: str
    line: str
    memory: Memory | None = None


@dataclass
class Context:
    budget: int
    text: str = ""
    shown: list[Entry] = field(default_factory=list)
    # Ids of entries that are shown only in part.
    cut: list[str] = field(default_factory=list)
    omitted: list[Entry] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "budget": self.budget,
            "tokens": tokens(self.text),
            "included": [
                {"id": one.id, "section": one.section, "cut": one.id in self.cut, "text": one.line}
                | ({"status": one.memory.status(), "verified": one.memory.status() == "active"} if one.memory else {})
                for one in self.shown
            ],
            "omitted": [{"id": one.id, "section": one.section} for one in self.omitted],
        }


def tokens(text: str) -> int:
    """An estimate, since each CLI's model counts in its own way."""
    return -(-_size(text) // _BYTES_A_TOKEN)


def line(memory: Memory, now: str | None = None) -> str:
    note = memory.note
    facts = [memory.standing(now), memory.label]
    if note.priority != "normal":
        facts.append(f"{note.priority} priority")
    if memory.assigned_to:
        facts.append(f"for {memory.assigned_to}")
    facts.append(memory.provenance)
    if note.confidence is not None:
        facts.append(f"confidence {note.confidence:g}")
    evidence = f" Evidence: {'; '.join(note.evidence)}." if note.evidence else ""
    last = next((act for act in reversed(memory.history) if act.note and memory.task_status), None)
    progress = f" Last note, from {last.by}: {last.note}" if last else ""
    return labelled(memory.id, facts, f"{note.text}{evidence}{progress}")


def labelled(name: str, facts: Sequence[str], text: str) -> str:
    """One line, its standing first, so that no text can pose as another entry or as verified."""
    return " ".join(f"{name} [{'; '.join(facts)}] {_POSING.sub('[its author says: ', text)}".split())


def entries(section: str, found: Iterable[Memory], now: str) -> list[Entry]:
    return [Entry(section, memory.id, line(memory, now), memory) for memory in found]


def fit(preamble: str, wanted: Sequence[Entry], budget: int) -> Context:
    """`wanted` is in order of need. The whole text, with its account of what is missing, is within the budget."""
    if budget < MIN_BUDGET:
        raise CockpitError("BAD_BUDGET", f"A budget of {budget} tokens holds nothing. Give {MIN_BUDGET} or more.")
    first: dict[str, Entry] = {}
    for entry in wanted:
        first.setdefault(entry.id, entry)
    room, context = budget * _BYTES_A_TOKEN, Context(budget)
    spare = room - _size(preamble)
    while first:
        context = _pack(list(first.values()), spare, budget)
        context.text = _render(preamble, context)
        if (over := _size(context.text) - room) <= 0 or not context.shown:
            break
        spare -= over
    return context


def _pack(wanted: list[Entry], spare: int, budget: int) -> Context:
    context, sections = Context(budget), set()
    # No entry may crowd out all that follow it.
    most = spare if sum(_size(entry.line) + 3 for entry in wanted) <= spare - 200 or len(wanted) == 1 else spare // 2
    for entry in wanted:
        overhead = len("\n- ") + (0 if entry.section in sections else _size(f"\n\n## {entry.section}\n"))
        room = min(spare - overhead, most)
        if _size(entry.line) > room:
            if room < _LEAST_PIECE_BYTES or context.omitted:
                context.omitted.append(entry)
                continue
            piece = entry.line.encode(errors="replace")[: room - _size(_CUT)].decode(errors="ignore")
            entry = Entry(entry.section, entry.id, piece + _CUT, entry.memory)
            context.cut.append(entry.id)
        context.shown.append(entry)
        sections.add(entry.section)
        spare -= overhead + _size(entry.line)
    return context


def _render(preamble: str, context: Context) -> str:
    sections: dict[str, list[str]] = {}
    for entry in context.shown:
        sections.setdefault(entry.section, []).append(f"- {entry.line}")
    parts = [preamble, *(f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items())]
    account = [f"Cut short: {_some(context.cut)}."] if context.cut else []
    if context.omitted:
        counts = Counter(entry.section for entry in context.omitted)
        where = f", under {context.omitted[0].section}" if len(counts) == 1 else ""
        account.append(f"Left out for room: {len(context.omitted)}{where} ({_some([e.id for e in context.omitted])}).")
    if account:
        parts.append(" ".join([*account, "`cockpit memory show ID` prints any of them."]))
    return "\n\n".join(filter(None, parts))


def _some(ids: Sequence[str]) -> str:
    return ", ".join(one[:24] for one in ids[:_LISTED_IDS]) + (", …" if len(ids) > _LISTED_IDS else "")


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
