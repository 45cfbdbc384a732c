"""The lab's corpus. The ledger holds each document's text; the index is a cache over it."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.ledger import Fold
from corpus.documents import Document
from corpus.errors import Unreadable
from corpus.files import read_document, walk

if TYPE_CHECKING:
    from corpus.index import Hit, Index

CATEGORIES = ("all", "document", "transcript")


class DocumentText(Body):
    """An event of its own, so that folds never have to read it."""

    KIND = "corpus.text"
    text: str


class DocumentAdded(Body):
    KIND = "corpus.added"
    source: str
    version: str
    title: str
    text_seq: int
    lines: int
    sections: list[int] = []
    # It has the look of a transcript; it was named as the transcript.
    spoken: bool = False
    transcript: bool = False


class Catalogue(Fold):
    READS = (DocumentAdded,)

    def __init__(self) -> None:
        super().__init__()
        self.current: dict[str, tuple[int, DocumentAdded]] = {}
        self.versions: dict[str, DocumentAdded] = {}
        self.transcript: DocumentAdded | None = None

    def apply(self, event: Event, body: DocumentAdded) -> None:
        self.current[body.source] = event.seq, body
        self.versions[body.version] = body
        if body.transcript or (body.source == self.transcript.source if self.transcript else body.spoken):
            self.transcript = body if body.sections else None

    def has_passage(self, anchor: str) -> bool:
        version, _, line = anchor.partition("#L")
        return version in self.versions and 1 <= int(line.partition(".")[0]) <= self.versions[version].lines


@dataclass
class Added:
    added: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    transcript: str | None = None


def add(lab: Lab, paths: Sequence[Path], actor: str, *, transcript: Path | None = None) -> Added:
    """A file that can't be read is skipped, with the reason, and the rest are added."""
    if missing := next((path for path in (*paths, transcript) if path and not path.exists()), None):
        raise CockpitError("UNREADABLE", f"{missing} does not exist. Check the path.")
    if transcript and transcript.is_dir():
        raise CockpitError("NOT_A_TRANSCRIPT", f"{transcript} is a folder. Give --transcript one file.")
    result = Added()
    named = list(walk([transcript])) if transcript else []
    for path in walk([*named, *paths]):
        try:
            document = read_document(path)
        except Unreadable as error:
            if path in named:
                raise CockpitError("NOT_A_TRANSCRIPT", f"{path} {error}.") from error
            result.skipped.append({"source": str(path), "reason": str(error)})
        else:
            (result.added if _record(lab, document, actor, path in named) else result.unchanged).append(document.source)
    chosen = lab.ledger.fold(Catalogue).transcript
    result.transcript = chosen.source if chosen else None
    _index(lab)
    return result


def _record(lab: Lab, document: Document, actor: str, named: bool) -> bool:
    sections, spoken = ([], False) if document.is_artifact() else document.numbered_sections()
    if named and not sections:
        cause = "is an artifact" if document.is_artifact() else "has no numbered sections"
        fix = "A transcript has headings such as '## 58. Title'."
        raise CockpitError("NOT_A_TRANSCRIPT", f"{document.source} {cause}. {fix}")
    with lab.ledger.transaction():
        catalogue = lab.ledger.fold(Catalogue)
        _, earlier = catalogue.current.get(document.source, (0, None))
        if earlier and earlier.version == document.version and (not named or catalogue.transcript is earlier):
            return False
        known = catalogue.versions.get(document.version)
        added = DocumentAdded(
            source=document.source,
            version=document.version,
            title=document.title,
            text_seq=known.text_seq if known else lab.ledger.append(DocumentText(text=document.text), actor=actor).seq,
            lines=document.text.count("\n") + 1,
            sections=sections,
            spoken=spoken,
            transcript=named,
        )
        lab.ledger.append(added, actor=actor)
    return True


def search(lab: Lab, query: str, *, limit: int = 10, category: str = "all", unfinished: bool = False) -> list["Hit"]:
    """A hit in one of the transcript's sections has that section as its anchor."""
    transcript = lab.ledger.fold(Catalogue).transcript
    spoken_in = transcript.source if transcript else ""
    source = spoken_in if category == "transcript" else None
    try:
        hits = _index(lab).search(query, limit, source=source, unfinished=unfinished)
    except ValueError:
        hits = _index(lab, rebuild=True).search(query, limit, source=source, unfinished=unfinished)
    return [
        replace(hit, anchor=f"§{hit.section}") if hit.source == spoken_in and hit.section is not None else hit
        for hit in hits
    ]


def load(lab: Lab, added: DocumentAdded) -> Document:
    event = lab.ledger.get(added.text_seq)
    return Document(added.source, event.body(DocumentText).text if event else "")


def _index(lab: Lab, *, rebuild: bool = False) -> "Index":
    """The index, brought up to date with the ledger. A damaged one is made again."""
    from corpus.index import INDEX_VERSION

    folder = lab.cache / f"index-{INDEX_VERSION}"
    with locked(lab.run / "index.lock", seconds=600):
        if not rebuild:
            try:
                return _catch_up(lab, folder, int((folder / "seen").read_text()))
            except (ValueError, OSError):
                pass
        shutil.rmtree(folder, ignore_errors=True)
        return _catch_up(lab, folder, -1)


def _catch_up(lab: Lab, folder: Path, seen: int) -> "Index":
    from corpus.index import Index

    catalogue = lab.ledger.fold(Catalogue)
    if seen > catalogue.seen or (seen >= 0 and not (folder / "meta.json").exists()):
        raise ValueError("the index is not of this ledger")
    index = Index(folder)
    if seen < catalogue.seen:
        index.replace(load(lab, added) for seq, added in catalogue.current.values() if seq > seen)
        write_whole(folder / "seen", str(catalogue.seen))
    return index
