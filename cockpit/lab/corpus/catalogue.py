"""What is in the lab's corpus. The ledger keeps every version's text, so that an old citation still resolves."""

from collections import Counter
from typing import Literal, get_args

from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from corpus.documents import Document
from corpus.quote_bank import bank_entries

Category = Literal["document", "transcript", "quote-bank", "distillation", "metaprompt", "raw-response"]
FILE_CATEGORIES: tuple[str, ...] = get_args(Category)
_KEPT_CHARACTERS = 32 * 2**20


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
    # Never "transcript": which file is that follows from the whole catalogue.
    category: str = "document"
    tags: list[str] = []
    model: str = ""
    passages: int = 0
    # Of the file's bytes, so that an unchanged PDF is not read again.
    fingerprint: str = ""
    # The lab folder that could see the file. No other can tell that it has gone.
    instance: str = ""


class FolderAdded(Body):
    """`sync` looks here for new files, and labels them so."""

    KIND = "corpus.folder"
    source: str
    category: str = ""
    tags: list[str] = []
    model: str = ""


class SourcesRemoved(Body):
    """Files and folders. Those that only `vanished` return when they are found again."""

    KIND = "corpus.removed"
    sources: list[str]
    vanished: bool = False


class Catalogue(Fold):
    READS = (DocumentAdded, FolderAdded, SourcesRemoved)

    def __init__(self) -> None:
        super().__init__()
        self.current: dict[str, DocumentAdded] = {}
        self.versions: dict[str, DocumentAdded] = {}
        self.folders: dict[str, FolderAdded] = {}
        self.unwanted: set[str] = set()
        # By source, the events that added it.
        self.added_by: dict[str, list[int]] = {}
        # By source, the event after which its passages are indexed anew.
        self.changed: dict[str, int] = {}
        self.transcript: DocumentAdded | None = None
        self._transcripts: list[tuple[int, DocumentAdded | None]] = []
        self._loaded: dict[tuple[str, str], Document] = {}
        self._characters = 0

    def apply(self, event: Event, body: DocumentAdded | FolderAdded | SourcesRemoved) -> None:
        if isinstance(body, SourcesRemoved):
            for source in body.sources:
                self.current.pop(source, None)
                self.folders.pop(source, None)
                self.changed[source] = event.seq
            self.unwanted.update(() if body.vanished else body.sources)
            if self.transcript and self.transcript.source in body.sources:
                self._speak_from(event.seq, None)
            return
        self.unwanted.discard(body.source)
        self.added_by.setdefault(body.source, []).append(event.seq)
        if isinstance(body, FolderAdded):
            self.folders[body.source] = body
            return
        self.current[body.source] = self.versions[body.version] = body
        self.changed[body.source] = event.seq
        if body.transcript or (body.source == self.transcript.source if self.transcript else body.spoken):
            self._speak_from(event.seq, body if body.sections else None)

    def category_of(self, added: DocumentAdded) -> str:
        return "transcript" if added is self.transcript else added.category

    def transcripts_for(self, written_at: int) -> list[DocumentAdded]:
        """What a `§n` that was written at this event may mean: the transcript of that time, then today's.

        With 0, for a time that is not known, it may mean any, and today's comes first.
        """
        known = [(seq, added) for seq, added in self._transcripts if added]
        before = [added for seq, added in self._transcripts if seq < written_at]
        if not written_at:
            then = [added for _, added in reversed(known)]
        elif before and before[-1]:
            then = [before[-1]]
        else:
            then = [added for seq, added in known if seq > written_at][:1]
        return list({added.version: added for added in (*then, self.transcript) if added}.values())

    def has_passage(self, anchor: str) -> bool:
        version, _, line = anchor.partition("#L")
        return version in self.versions and 1 <= int(line.partition(".")[0]) <= self.versions[version].lines

    def load(self, lab: Lab, added: DocumentAdded) -> Document:
        """Some are kept, since citations come in bunches."""
        if (key := (added.source, added.version)) not in self._loaded:
            if self._characters > _KEPT_CHARACTERS:
                self._loaded, self._characters = {}, 0
            self._loaded[key] = read(lab, added)
            self._characters += len(self._loaded[key].text)
        return self._loaded[key]

    def _speak_from(self, seq: int, transcript: DocumentAdded | None) -> None:
        if self.transcript:
            self.changed[self.transcript.source] = seq
        self.transcript = transcript
        self._transcripts.append((seq, transcript))


def tag_counts(lab: Lab) -> Counter[str]:
    """How many passages have each tag."""
    counts: Counter[str] = Counter()
    for added in lab.ledger.fold(Catalogue).current.values():
        counts.update(dict.fromkeys(added.tags, added.passages))
        entries = bank_entries(read(lab, added).text) if added.category == "quote-bank" else []
        counts.update(tag for entry in entries for tag in dict.fromkeys(entry.tags) if tag not in added.tags)
    return counts


def read(lab: Lab, added: DocumentAdded) -> Document:
    """A redacted text is empty, and a censored one keeps the name that it is cited by."""
    event = lab.ledger.get(added.text_seq)
    return Document(added.source, event.body(DocumentText).text if event and not event.redacted else "", added.version)
