"""Carries memories between labs, as JSON Lines: a header, then a memory a line."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cockpit.errors import CockpitError, NewerFormat, Refused
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_name
from cockpit.lab.tomlfile import describe
from cockpit.ledger.canonical import canonical_json
from cockpit.ledger.events import sha256_hex
from cockpit.memory.drafts import moment, read_note
from cockpit.memory.events import Imported, Lesson, Note, Origin, Part, Reviewed, Source, TaskMoved, TaskStatus
from cockpit.memory.operations import Decision, memories
from cockpit.memory.state import Memories, Memory
from cockpit.protocol.schema import short_id
from corpus.decoding import unix_lines

FORMAT, VERSION = "cockpit-memories", 1
_AGAIN = "Run `cockpit memory export` again."


class Carried(Part):
    """One line. In `note.supersedes` and `replaces`, other memories go by uid."""

    uid: str
    note: Note
    origin: Origin
    source: Source
    lesson: Lesson | None = None
    replaces: list[str] = []
    decision: Decision | None = None
    reason: str = ""
    task_status: TaskStatus | None = None


@dataclass
class Arrival:
    added: list[str] = field(default_factory=list)
    # Known already, and since rejected, retired or moved on in the lab that made them.
    updated: list[str] = field(default_factory=list)
    known: int = 0


def export(lab: Lab, chosen: Sequence[Memory]) -> str:
    """Those that no longer hold travel too, so that a lab which has them learns of it."""
    known, lab_id = memories(lab), lab.ledger.keyring().lab_id
    lines: list[dict[str, Any]] = [{"format": FORMAT, "version": VERSION, "count": len(chosen)}]
    for memory in sorted(chosen, key=lambda one: one.seq):
        content = _carried(lab, lab_id, known, memory).model_dump()
        lines.append(content | {"sha256": sha256_hex(canonical_json(content))})
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def check_replaceable(path: Path) -> None:
    """An export may replace an earlier one, but no other file."""
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if FORMAT.encode() not in file.read(200):
                raise Refused("FILE_EXISTS", f"{path} exists, and is not an export of memories. Name another file.")


def take(lab: Lab, actor: str, path: Path, *, keep_promotions: bool = False) -> Arrival:
    """All or nothing. What another lab verified arrives unverified, unless the operator says to keep its promotion."""
    if keep_promotions and actor != OPERATOR:
        raise Refused("OPERATOR_ONLY", "Only the operator can promote. Import without --keep-promotions.")
    arrival, carried = Arrival(), list(_read(path))
    with lab.ledger.transaction():
        for one in carried:
            known = memories(lab)
            if (memory := known.by_uid.get(one.uid)) is None:
                memory = _add(lab, actor, known, one)
                arrival.added.append(memory.id)
                _catch_up(lab, actor, memory, one, keep_promotions)
            elif memory.origin and actor == OPERATOR and _catch_up(lab, actor, memory, one, keep_promotions):
                arrival.updated.append(memory.id)
            else:
                arrival.known += 1
    return arrival


def _carried(lab: Lab, lab_id: str, known: Memories, memory: Memory) -> Carried:
    def uids(ids: Sequence[str]) -> list[str]:
        return [known.all[one].body.uid for one in ids if one in known.all]

    record = lab.ledger.store.get(memory.seq)
    origin = memory.origin or Origin(
        lab=lab_id,
        lab_name=lab.root.name,
        id=memory.id,
        author=memory.author,
        time=memory.time,
        thread=memory.thread,
        event=sha256_hex(record.envelope) if record else "",
        promoted_by=memory.review.by if memory.review and memory.decision == "promote" else "",
    )
    note = memory.note.model_copy(
        update={"supersedes": uids(memory.note.supersedes), "assigned_to": memory.assigned_to}
    )
    replaced = [one for one in memory.note.supersedes if one in known.all and memory in known.all[one].successors]
    return Carried.model_validate(
        {
            "uid": memory.body.uid,
            "note": note,
            "origin": origin,
            "source": Source(via=memory.body.source.via),
            "lesson": memory.lesson,
            "replaces": uids(replaced),
            "decision": memory.decision or None,
            "reason": memory.review.note if memory.review else "",
            "task_status": memory.task_status,
        }
    )


def _add(lab: Lab, actor: str, known: Memories, one: Carried) -> Memory:
    older = [known.by_uid[uid] for uid in one.note.supersedes if uid in known.by_uid]
    # A file can't unseat what was made or verified here; that waits for a promotion.
    replaced = [old for old in older if old.body.uid in one.replaces and old.origin and old.decision != "promote"]
    body = Imported(
        uid=one.uid,
        note=one.note.model_copy(update={"supersedes": [old.id for old in older]}),
        source=Source(via=one.source.via),
        lesson=one.lesson,
        replaces=[old.id for old in replaced if actor in (OPERATOR, old.recorded_by)],
        origin=one.origin,
    )
    event = lab.ledger.append(body, actor=actor)
    return memories(lab).all[f"M{event.seq}"]


def _catch_up(lab: Lab, actor: str, memory: Memory, one: Carried, keep_promotions: bool) -> bool:
    """A review that was made here stands."""
    before = lab.ledger.head()
    if one.decision and not memory.review and (keep_promotions or one.decision != "promote"):
        reason = " ".join(f"As in the lab that it came from. {one.reason}".split())
        lab.ledger.append(Reviewed(memory=memory.id, decision=one.decision, reason=reason), actor=actor)
    if one.task_status and memory.task_status == "pending" != one.task_status:
        lab.ledger.append(TaskMoved(memory=memory.id, status=one.task_status), actor=actor)
    return lab.ledger.head() > before


def _read(path: Path) -> Iterator[Carried]:
    text = read_text(path, 256 * MIB, "an export of memories")
    lines = [(number, line) for number, line in enumerate(unix_lines(text).split("\n"), 1) if line.strip()]
    header = _object(path, *lines[0]) if lines else {}
    if header.get("format") != FORMAT or type(header.get("version")) is not int:
        raise CockpitError("BAD_EXPORT", f"{path} is not an export of memories. `cockpit memory export` writes one.")
    if header["version"] > VERSION:
        raise NewerFormat(str(path), header["version"], VERSION)
    if header.get("count") != len(lines) - 1:
        cause = f"{path} should hold {header.get('count')!r:.20} memories, and holds {len(lines) - 1}."
        raise CockpitError("BAD_EXPORT", f"{cause} {_AGAIN}")
    for number, line in lines[1:]:
        content = _object(path, number, line)
        try:
            if content.pop("sha256", None) != sha256_hex(canonical_json(content)):
                raise CockpitError("BAD_EXPORT", "It was changed after it was exported.")
            yield _checked(Carried.model_validate(content))
        except ValidationError as error:
            location, problem = describe(error, Carried)
            cause = f"{path}, line {number}: {'.'.join(map(str, location))} {problem}."
            raise CockpitError("BAD_EXPORT", f"{cause} {_AGAIN}") from error
        except (CockpitError, ValueError) as error:
            raise CockpitError("BAD_EXPORT", f"{path}, line {number}: {error} {_AGAIN}") from error


def _checked(one: Carried) -> Carried:
    """By the rules for a memory that is made here. The origin is shown beside the standing, so it holds only names."""
    origin = one.origin
    one.note, one.uid = read_note(one.note.model_dump()), str(uuid.UUID(one.uid))
    origin.author = check_name(origin.author, "an author")
    origin.thread = origin.thread and check_name(origin.thread, "a thread")
    origin.lab, origin.lab_name = (re.sub(r"[^\w.-]+", "-", name)[:80] for name in (origin.lab, origin.lab_name))
    origin.time = moment(origin.time, "time") or ""
    if one.lesson and short_id(one.lesson.item) != one.lesson.item:
        raise CockpitError("BAD_EXPORT", f"{one.lesson.item[:40]!r} is not an item's id.")
    return one


def _object(path: Path, number: int, line: str) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise CockpitError("BAD_EXPORT", f"{path}, line {number}, is not a JSON object. {_AGAIN}")
    return found
