"""What publishing keeps of a thread: its kills, its findings and its open anomalies."""

import re
from collections.abc import Iterator
from typing import Literal

from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.memory import operations
from cockpit.memory.drafts import read_note
from cockpit.memory.events import Lesson, Note, Reviewed, Source
from cockpit.memory.state import Memory
from cockpit.protocol.anchors import evidence_cited, texts_of
from cockpit.protocol.artifact import Item, as_text
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.phrases import clip
from cockpit.protocol.schema import ANOMALIES, ASSUMPTIONS, HYPOTHESES, TESTS
from cockpit.threads.memory import catalogue
from cockpit.threads.state import ThreadState

_PART_CHARACTERS = 600
_MOST_SOURCES = 20


def keep(lab: Lab, state: ThreadState, actor: str) -> list[Memory]:
    """Called as a version is published. Returns the new memories.

    What is unchanged is not kept twice, what has changed supersedes its earlier memory, and what no longer stands is
    retired.
    """
    version, kept = state.versions[-1], []
    with lab.ledger.transaction():
        known = operations.memories(lab).all.values()
        earlier = {one.lesson.item: one for one in known if one.lesson and one.thread == state.id and not one.origin}
        for note, lesson in _lessons(state, version.number):
            old = earlier.pop(lesson.item, None)
            if old and old.text == note.text and not _was_dropped(old):
                continue
            note.supersedes = [old.id] if old else []
            source = Source(via="publish", seq=version.seq)
            kept.append(operations.capture(lab, actor, note, thread=state.id, source=source, lesson=lesson))
        for old in earlier.values():
            if old.holds():
                dropped = Reviewed(memory=old.id, decision="retire", reason=f"It is not in v{version.number}.")
                lab.ledger.append(dropped, actor=COCKPIT, thread=state.id)
    return kept


def _was_dropped(memory: Memory) -> bool:
    """By a publication. What the operator has rejected or retired is not brought back by publishing it again."""
    return memory.review is not None and memory.review.by == COCKPIT


def _lessons(state: ThreadState, version: int) -> Iterator[tuple[Note, Lesson]]:
    for item in state.artifact.in_order():
        if not (said := _said(state, item)):
            continue
        # Every thread has its own EV-001, and this will be read in another.
        kind, text = said[0], re.sub(r"\b(?=EV-\d)", f"{state.id}'s ", said[1])
        lesson = Lesson(kind=kind, item=item.id, version=version, question=_part(state.opened.question))
        if item.section is HYPOTHESES:
            known = catalogue.describe(state, item)._asdict()
            shared = ("claim", "mechanism", "domain", "test", "test_name", "reason")
            lesson = lesson.model_copy(update={name: known[name] for name in shared})
        cited = evidence_cited("\n".join([*texts_of(item), item.text("kill_reason")]))
        sources = [f"{state.id} {one}" for one in (*filter(None, [lesson.test]), *cited)][:_MOST_SOURCES]
        yield read_note({"type": "insight", "text": text, "evidence": sources, "items": [item.id]}), lesson


def _said(state: ThreadState, item: Item) -> tuple[Literal["kill", "finding", "anomaly"], str] | None:
    status, main = state_of(item), _part(item.text(item.section.main))
    if item.section is HYPOTHESES and item.killed and not item.text("same_as"):
        killed = catalogue.describe(state, item)
        return "kill", f'The hypothesis "{_part(killed.claim)}" was {_part(killed.fate)}.'
    if item.killed:
        return None
    if item.section is HYPOTHESES and status == "validated":
        test = state.artifact.items.get(item.text("test_used"))
        by = f" by {test.id} ({test.title})" if test else ""
        return "finding", f'The hypothesis "{main}" was validated{by}.' + _more("Mechanism", item.text("mechanism"))
    if item.section is TESTS and status in ("passed", "failed") and not item.strings("undermined_by"):
        result = item.text("result") or as_text(item.mapping("last_run").get("summary"))
        result = result or "; ".join(dict.fromkeys(map(as_text, item.mapping("actual_outcomes").values())))
        return ("finding", f'The test "{item.title}" was run.' + _more("Result", result)) if result.strip() else None
    if item.section is ASSUMPTIONS and status in ("verified", "falsified"):
        outcome = "held when checked" if status == "verified" else "was falsified"
        return "finding", f'The assumption "{main}" {outcome}.' + _more("Evidence", item.text("evidence"))
    if item.section is ANOMALIES and status != "resolved":
        return "anomaly", f"Unexplained: {main}."
    return None


def _more(label: str, text: str) -> str:
    return f" {label}: {_part(text)}." if text.strip() else ""


def _part(text: str) -> str:
    words = " ".join(text[: 2 * _PART_CHARACTERS].split()).rstrip(".")
    return clip(words, _PART_CHARACTERS)
