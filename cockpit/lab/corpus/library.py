"""Adding files to the lab's corpus, removing them, and following their changes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab import hosts
from cockpit.lab.corpus import indexing
from cockpit.lab.corpus.catalogue import Catalogue, DocumentAdded, DocumentText, FolderAdded, SourcesRemoved
from cockpit.lab.corpus.indexing import Progress, quietly
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_operator
from corpus.documents import Document
from corpus.errors import Unreadable
from corpus.files import as_document, fingerprint, read_file, source_name, walk
from corpus.quote_bank import bank_entries, tag_named

# One commit for many files is quick; a short one keeps no agent's mail waiting.
_FILES_A_COMMIT, _CHARACTERS_A_COMMIT = 100, 4 * 2**20
# The names that Brenner Bot's own files have.
_NAMED_AS = {"distillation": "distillation", "metaprompt": "metaprompt", "_responses/": "raw-response"}
_MODELS = {"gpt": "gpt", "codex": "gpt", "opus": "opus", "claude": "opus", "gemini": "gemini"}


@dataclass(frozen=True)
class Labels:
    """What is left empty is kept from the file's last version, or else guessed."""

    category: str = ""
    tags: Sequence[str] = ()
    model: str = ""


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    transcript: str | None = None
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> str:
        removed = f"removed {len(self.removed)}, " * bool(self.removed)
        return f"Added {len(self.added)}, unchanged {len(self.unchanged)}, {removed}skipped {len(self.skipped)}."


def model_named(written: str) -> str:
    """Brenner Bot's name for a family of models, where there is one."""
    return next((_MODELS[word] for word in re.findall("[a-z]+", written.lower()) if word in _MODELS), written.lower())


def add(
    lab: Lab,
    paths: Sequence[Path],
    actor: str,
    *,
    transcript: Path | None = None,
    labels: Labels | None = None,
    progress: Progress = quietly,
) -> Changes:
    """A file that can't be read is skipped, with the reason, and the rest are added."""
    if missing := next((path for path in (*paths, transcript) if path and not os.path.lexists(path)), None):
        raise CockpitError("UNREADABLE", f"{missing} does not exist. Check the path.")
    if transcript:
        # An agent must not choose what its own quotations are held against.
        check_operator(actor, "name the transcript")
    if transcript and transcript.is_dir():
        raise CockpitError("NOT_A_TRANSCRIPT", f"{transcript} is a folder. Give --transcript one file.")
    given = labels or Labels()
    given = Labels(given.category, list(dict.fromkeys(map(tag_named, given.tags))), model_named(given.model))
    changes, named = Changes(), source_name(transcript) if transcript else ""
    files = list(walk([*filter(None, [transcript]), *paths]))
    _take(lab, files, actor, changes, lambda _: given, named, progress)
    with lab.ledger.transaction():
        for source in (source_name(path) for path in paths if path.is_dir()):
            folder = FolderAdded(source=source, category=given.category, tags=list(given.tags), model=given.model)
            known = lab.ledger.fold(Catalogue).folders.get(source)
            is_new = known is None or not _was_added_here(lab, lab.ledger.fold(Catalogue), source)
            if is_new or (known != folder and (given.category or given.tags or given.model)):
                lab.ledger.append(folder, actor=actor)
    return _finish(lab, changes, progress)


def sync(lab: Lab, actor: str, *, progress: Progress = quietly) -> Changes:
    """Take in what has changed in the added files and folders, and drop the files that are gone."""
    catalogue, changes = lab.ledger.fold(Catalogue), Changes()
    known = dict(catalogue.current)
    # A path that another host named is not opened here, or that host could have any file of this one's read out.
    own = {source for source in (*known, *catalogue.folders) if _was_added_here(lab, catalogue, source)}
    found = walk(Path(source) for source in (*known, *catalogue.folders) if source in own and os.path.exists(source))
    files = [path for path in found if source_name(path) in known or _is_wanted(catalogue, path)]

    def labels_for(path: Path) -> Labels:
        folder = None if source_name(path) in known else _folder_of(catalogue, path)
        return Labels(folder.category, folder.tags, folder.model) if folder else Labels()

    _take(lab, files, actor, changes, labels_for, "", progress)
    present = set(map(source_name, files))
    for source, added in known.items():
        if source not in own and source not in present:
            changes.unchanged.append(source)
        if source not in own or source in present or os.path.exists(source):
            continue
        folder = _folder_of(catalogue, Path(source))
        if added.instance in ("", lab.instance) and os.path.isdir(folder.source if folder else Path(source).parent):
            changes.removed.append(source)
        else:
            reason = "can't be reached from here, so its last version is kept. `cockpit corpus remove` drops it"
            changes.skipped.append({"source": source, "reason": reason})
    if changes.removed:
        lab.ledger.append(SourcesRemoved(sources=changes.removed, vanished=True), actor=actor)
    return _finish(lab, changes, progress)


def _was_added_here(lab: Lab, catalogue: Catalogue, source: str) -> bool:
    return any(hosts.is_own_word(lab, seq) for seq in reversed(list(catalogue.added_by[source])))


def remove(lab: Lab, names: Sequence[str], actor: str) -> list[str]:
    """Files and folders leave the search. Their texts stay in the ledger, for the citations that exist."""
    check_operator(actor, "remove a source")
    with lab.ledger.transaction():
        catalogue = lab.ledger.fold(Catalogue)
        places = [place for name in names for place in _places_named(catalogue, name)]
        within = [source for source in (*catalogue.current, *catalogue.folders) if _is_under(source, places)]
        removed = [source for source in within if source in catalogue.current]
        lab.ledger.append(SourcesRemoved(sources=list(dict.fromkeys([*within, *places]))), actor=actor)
    return removed


def document_named(lab: Lab, name: str) -> DocumentAdded:
    catalogue = lab.ledger.fold(Catalogue)
    if name in catalogue.versions:
        return catalogue.versions[name]
    if found := catalogue.current.get(_places_named(catalogue, name)[0]):
        return found
    raise CockpitError("UNKNOWN_DOCUMENT", f"{name} is a folder. `cockpit corpus list` shows its files.")


def _places_named(catalogue: Catalogue, name: str) -> list[str]:
    """By path, by version, or by the end of one file's path."""
    place = source_name(Path(os.path.expanduser(name)))
    if name and any(_is_under(source, [place]) for source in (*catalogue.current, *catalogue.folders)):
        return [place]
    if found := [source for source, added in catalogue.current.items() if added.version == name]:
        return found
    found = [source for source in catalogue.current if source.casefold().endswith(f"/{name.casefold()}")]
    if len(found) != 1:
        cause = f"could be any of {', '.join(found[:5])}" if found else "is not in the corpus"
        raise CockpitError("UNKNOWN_DOCUMENT", f"{name!r} {cause}. Give a path that `cockpit corpus list` shows.")
    return found


def _is_under(source: str, places: Iterable[str]) -> bool:
    return any(source == place or source.startswith(place.rstrip("/") + "/") for place in places)


def _folder_of(catalogue: Catalogue, path: Path) -> FolderAdded | None:
    return next(filter(None, (catalogue.folders.get(source_name(parent)) for parent in path.parents)), None)


def _is_wanted(catalogue: Catalogue, path: Path) -> bool:
    """The nearest place above it that was added or removed decides."""
    for source in map(source_name, (path, *path.parents)):
        if source in catalogue.unwanted or source in catalogue.folders:
            return source in catalogue.folders
    return False


def _take(
    lab: Lab,
    files: list[Path],
    actor: str,
    changes: Changes,
    labels_for: Callable[[Path], Labels],
    transcript: str,
    progress: Progress,
) -> None:
    catalogue = lab.ledger.fold(Catalogue)

    def fresh() -> Iterator[tuple[Document, DocumentAdded]]:
        for done, path in enumerate(files):
            progress("Reading", done, len(files))
            source = source_name(path)
            try:
                if found := _read(lab, catalogue, path, labels_for(path), source == transcript):
                    yield found
                else:
                    changes.unchanged.append(source)
            except Unreadable as error:
                if source == transcript:
                    raise CockpitError("NOT_A_TRANSCRIPT", f"{path} {error}.") from error
                changes.skipped.append({"source": source, "reason": str(error)})

    for batch in _batches(fresh()):
        with lab.ledger.transaction():
            for document, added in batch:
                (changes.added if _record(lab, document, added, actor) else changes.unchanged).append(added.source)


def _batches(found: Iterator[tuple[Document, DocumentAdded]]) -> Iterator[list[tuple[Document, DocumentAdded]]]:
    batch = []
    for pair in found:
        batch.append(pair)
        if len(batch) >= _FILES_A_COMMIT or sum(len(document.text) for document, _ in batch) >= _CHARACTERS_A_COMMIT:
            yield batch
            batch = []
    if batch:
        yield batch


def _read(
    lab: Lab, catalogue: Catalogue, path: Path, labels: Labels, named: bool
) -> tuple[Document, DocumentAdded] | None:
    """None if neither the file nor what is said of it has changed."""
    data, earlier = read_file(path), catalogue.current.get(source_name(path))
    digest = fingerprint(data)
    earlier = earlier if earlier and _was_added_here(lab, catalogue, earlier.source) else None
    if earlier and earlier.fingerprint == digest and not named and not (labels.category or labels.tags or labels.model):
        return None
    document = as_document(path, data)
    sections, spoken = document.numbered_sections()
    if sections and document.is_artifact():
        sections, spoken = [], False
    if named and not sections:
        cause = "is an artifact" if document.is_artifact() else "has no numbered sections"
        raise Unreadable(f"{cause}. A transcript has headings such as '## 58. Title'")
    bank, name = bank_entries(document.text), "/".join(path.parts[-2:]).lower()
    if labels.category == "quote-bank" and not bank:
        raise Unreadable("is no quote bank. An entry has a heading such as '## §58 — Title', then '>' lines")
    guessed = "quote-bank" if bank else next((kind for sign, kind in _NAMED_AS.items() if sign in name), "document")
    category = labels.category or (earlier.category if earlier and earlier.category != "document" else guessed)
    model = model_named(name) if category in ("raw-response", "distillation") else ""
    return document, DocumentAdded(
        source=document.source,
        version=document.version,
        title=document.title,
        text_seq=0,
        lines=len(document.lines),
        sections=sections,
        spoken=spoken and category == "document",
        transcript=named,
        category=category,
        tags=list(labels.tags or (earlier.tags if earlier else ())),
        model=labels.model or (earlier.model if earlier else model if model in _MODELS else ""),
        passages=len(bank) if category == "quote-bank" and bank else sum(1 for _ in document.passages()),
        fingerprint=digest,
        instance=lab.instance,
    )


def _record(lab: Lab, document: Document, added: DocumentAdded, actor: str) -> bool:
    catalogue = lab.ledger.fold(Catalogue)
    earlier, compared = catalogue.current.get(added.source), {"version", "category", "tags", "model"}
    same = earlier and earlier.model_dump(include=compared) == added.model_dump(include=compared)
    if (
        same
        and _was_added_here(lab, catalogue, added.source)
        and (not added.transcript or catalogue.transcript is earlier)
    ):
        return False
    added.spoken = added.spoken and actor == OPERATOR
    known = catalogue.versions.get(added.version)
    added.text_seq = known.text_seq if known else lab.ledger.append(DocumentText(text=document.text), actor=actor).seq
    lab.ledger.append(added, actor=actor)
    return True


def _finish(lab: Lab, changes: Changes, progress: Progress) -> Changes:
    chosen = lab.ledger.fold(Catalogue).transcript
    changes.transcript = chosen.source if chosen else None
    changes.warnings = indexing.refresh(lab, [indexing.DOCUMENTS], progress)
    return changes
