"""A thread's evidence pack: outside sources, with excerpts that items can cite as `EV-001#E1`."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event, timestamp
from cockpit.ledger.folds import Fold
from cockpit.protocol.anchors import evidence_cited
from cockpit.protocol.schema import short_id
from cockpit.threads.directory import open_state
from cockpit.threads.findings.evidence_file import PACK_VERSION, Excerpt, PackFile, Record, read_pack, render_record
from cockpit.threads.outputs import write_output

TYPES = (
    "paper",
    "preprint",
    "dataset",
    "experiment",
    "observation",
    "prior_session",
    "expert_opinion",
    "code_artifact",
)
ACCESS_METHODS = ("url", "doi", "file", "session", "manual")
RELATIONS = ("supports", "refutes", "informs")
_SCHEMES = {"doi": "doi", "http": "url", "https": "url", "file": "file", "session": "session"}


class PackOpened(Body):
    KIND = "evidence.opened"
    created_at: str
    next_id: int = 1


class EvidenceRecorded(Body):
    """A new record, or a record as it stands after an excerpt or a verification."""

    KIND = "evidence.recorded"
    record: Record


class Pack(Fold):
    READS = (PackOpened, EvidenceRecorded)

    def __init__(self) -> None:
        super().__init__()
        self.created_at = self.updated_at = ""
        self.next_id = 1
        self.records: dict[str, Record] = {}
        # By a record's id: the actor and `seq` of the event that added it.
        self.added: dict[str, tuple[str, int]] = {}

    def apply(self, event: Event, body: PackOpened | EvidenceRecorded) -> None:
        self.updated_at = event.time
        if isinstance(body, PackOpened):
            self.created_at, self.next_id = body.created_at, body.next_id
        else:
            self.records[body.record.id] = body.record
            self.added.setdefault(body.record.id, (event.actor, event.seq))
            self.next_id = max(self.next_id, int(body.record.id[3:]) + 1)

    def get(self, written: str) -> Record:
        if record := self.records.get(_proper_id(written)):
            return record
        fix = f"Use one of: {', '.join(self.records)}." if self.records else "Add one with `cockpit evidence add`."
        raise CockpitError("UNKNOWN_EVIDENCE", f"There is no evidence {written!r}. {fix}")


def pack(lab: Lab, thread: str) -> Pack:
    return lab.ledger.fold(Pack, thread)


def added_by(lab: Lab, thread: str, record: Record) -> str:
    return hosts.shown(lab, *pack(lab, thread).added[record.id])


def anchors(records: Iterable[Record]) -> set[str]:
    cited = [text for record in records for text in (record.id, *(f"{record.id}#{e.anchor}" for e in record.excerpts))]
    return set(evidence_cited(" ".join(cited)))


def to_json(lab: Lab, thread: str) -> dict[str, Any]:
    found = pack(lab, thread)
    own = {"version": PACK_VERSION, "thread_id": thread, "created_at": found.created_at, "updated_at": found.updated_at}
    return own | {"next_id": found.next_id, "records": [record.to_json() for record in found.records.values()]}


def file_text(lab: Lab, thread: str) -> str:
    return json.dumps(to_json(lab, thread), indent=2, ensure_ascii=False) + "\n"


def path_of(lab: Lab, thread: str) -> Path:
    return lab.artifacts(thread) / "evidence.json"


@contextmanager
def changing(lab: Lab, thread: str, actor: str, opened: PackOpened | None = None) -> Iterator[Pack]:
    """Opens the pack if need be, and afterwards writes evidence.json."""
    with lab.ledger.transaction():
        open_state(lab, thread)
        previous = file_text(lab, thread)
        if not pack(lab, thread).created_at:
            _open(lab, thread, actor, opened or PackOpened(created_at=timestamp()))
        yield pack(lab, thread)
        write_output(path_of(lab, thread), file_text(lab, thread), previous=previous)


def _open(lab: Lab, thread: str, actor: str, opened: PackOpened) -> None:
    """A pack that another tool left in the thread's folder is taken in, so that its ids keep their meaning."""
    found = read_pack(path_of(lab, thread)) if path_of(lab, thread).is_file() else PackFile(records=[])
    lab.ledger.append(opened, actor=actor, thread=thread)
    for record in found.records:
        _put(lab, thread, actor, record.model_copy(update={"id": _proper_id(record.id)}))


def inherit(lab: Lab, thread: str, actor: str, parent: str, seq: int) -> None:
    """Copy another thread's pack, as it stood just after event `seq`."""
    if records := lab.ledger.fold_until(Pack, parent, seq).records:
        with changing(lab, thread, actor):
            for record in records.values():
                _put(lab, thread, actor, record)


def add(lab: Lab, thread: str, actor: str, **fields: Any) -> Record:
    """`fields` are those of Record; None means not given."""
    given = {name: value for name, value in fields.items() if value is not None}
    given |= {name: [short_id(one) or one for one in given[name]] for name in RELATIONS if name in given}
    given.setdefault("access_method", _SCHEMES.get(given.get("source", "").partition(":")[0].lower(), "manual"))
    with changing(lab, thread, actor) as found:
        record = Record(id=f"EV-{found.next_id:03d}", imported_at=timestamp(), imported_by=actor, **given)
        return _put(lab, thread, actor, record)


def add_excerpt(lab: Lab, thread: str, actor: str, evidence_id: str, **fields: Any) -> str:
    """Returns its anchor."""
    with changing(lab, thread, actor) as found:
        record = found.get(evidence_id)
        number = max((int(excerpt.anchor[1:]) for excerpt in record.excerpts), default=0) + 1
        excerpts = [*record.excerpts, Excerpt(anchor=f"E{number}", **fields)]
        _put(lab, thread, actor, record.model_copy(update={"excerpts": excerpts}))
    return f"{record.id}#E{number}"


def verify(lab: Lab, thread: str, actor: str, evidence_id: str, notes: str | None) -> Record:
    with changing(lab, thread, actor) as found:
        record = found.get(evidence_id)
        update = {"verified": True, "verification_notes": notes or record.verification_notes}
        return _put(lab, thread, actor, record.model_copy(update=update))


def import_pack(lab: Lab, thread: str, actor: str, path: Path) -> dict[str, str]:
    """Each record's id in the file, and its id here. An id changes only if another source already has it."""
    file = read_pack(path)
    opened = PackOpened(created_at=file.created_at or timestamp(), next_id=file.next_id)
    placed = {}
    with changing(lab, thread, actor, opened):
        spare = max([pack(lab, thread).next_id, *(int(record.id[3:]) + 1 for record in file.records)])
        for record in file.records:
            here = pack(lab, thread).records
            same = next((old for old in here.values() if _is_same_source(old, record)), None)
            record_id = same.id if same else _proper_id(record.id)
            if not same and record_id in here:
                record_id, spare = f"EV-{spare:03d}", spare + 1
            merged = _merged(same, record) if same else record.model_copy(update={"id": record_id})
            if not same or merged.to_json() != same.to_json():
                _put(lab, thread, actor, merged)
            placed[record.id] = record_id
    return placed


def summary(lab: Lab, thread: str) -> str:
    """The pack as Markdown. Empty if it has no records."""
    return "\n\n".join(map(render_record, pack(lab, thread).records.values()))


def _put(lab: Lab, thread: str, actor: str, record: Record) -> Record:
    lab.ledger.append(EvidenceRecorded(record=record), actor=actor, thread=thread)
    return record


def _is_same_source(one: Record, other: Record) -> bool:
    return (one.title, one.source, one.imported_at) == (other.title, other.source, other.imported_at)


def _merged(old: Record, new: Record) -> Record:
    """An excerpt that may have been cited is never replaced or dropped."""
    excerpts = list(old.excerpts)
    for excerpt in new.excerpts:
        if all(excerpt.text != kept.text for kept in excerpts):
            numbers = [int(kept.anchor[1:]) for kept in excerpts]
            taken = int(excerpt.anchor[1:]) in numbers
            excerpts.append(excerpt.model_copy(update={"anchor": f"E{max(numbers) + 1}"}) if taken else excerpt)
    verified = {
        "verified": old.verified or new.verified,
        "verification_notes": new.verification_notes or old.verification_notes,
    }
    return new.model_copy(update={"id": old.id, "excerpts": excerpts, **verified})


def _proper_id(written: str) -> str:
    found = re.fullmatch(r"(?:EV-?)?(\d{1,9})", written.strip(), re.IGNORECASE)
    return f"EV-{int(found[1]):03d}" if found else written
