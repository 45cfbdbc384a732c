"""What a citation points at."""

from dataclasses import dataclass

from cockpit.errors import CockpitError
from cockpit.lab import library
from cockpit.lab.lab import Lab
from cockpit.protocol import anchors
from cockpit.threads import evidence

_LINES_AROUND = 150


@dataclass
class Source:
    """`cited` are the places in `lines` that the citation means."""

    title: str
    lines: list[str]
    cited: range


def citations_in(text: str) -> list[str]:
    sections = [f"§{first}" for first, _ in anchors.sections_cited(text)]
    return list(dict.fromkeys([*sections, *anchors.evidence_cited(text), *anchors.passages_cited(text)]))


def look_up(lab: Lab, thread: str, anchor: str) -> Source:
    if anchor.startswith("EV-"):
        return _evidence(lab, thread, anchor)
    catalogue = lab.ledger.fold(library.Catalogue)
    version, _, line = anchor.partition("#L")
    added = catalogue.transcript if anchor.startswith("§") else catalogue.versions.get(version)
    document = library.load(lab, added) if added else None
    passages = [
        passage
        for passage in (document.passages() if document else ())
        if anchor == f"§{passage.section}" or line.partition(".")[0] == str(passage.line)
    ]
    if document is None or not (passages or (line and catalogue.has_passage(anchor))):
        raise CockpitError(
            "UNKNOWN_ANCHOR", f"{anchor} is not in the corpus. Add its source with `cockpit corpus add`."
        )
    first = passages[0].line - 1 if passages else int(line.partition(".")[0]) - 1
    end = passages[-1].line + passages[-1].text.count("\n") if passages else first + 1
    start = max(0, first - _LINES_AROUND)
    return Source(
        document.title, document.text.split("\n")[start : end + _LINES_AROUND], range(first - start, end - start)
    )


def _evidence(lab: Lab, thread: str, anchor: str) -> Source:
    record_id, _, excerpt_id = anchor.partition("#")
    record = evidence.pack(lab, thread).get(record_id)
    if excerpt_id and all(excerpt.anchor != excerpt_id for excerpt in record.excerpts):
        raise CockpitError("UNKNOWN_ANCHOR", f"{record.id} has no excerpt {excerpt_id}. See `cockpit evidence render`.")
    lines = [record.title, f"{record.type}, {'verified' if record.verified else 'not verified'}: {record.source}"]
    lines += filter(None, [record.relevance, *record.key_findings])
    cited = range(1)
    for excerpt in record.excerpts:
        about = ", ".join(filter(None, ("verbatim" if excerpt.verbatim else "paraphrase", excerpt.location)))
        added = ["", f"{excerpt.anchor} ({about})", *excerpt.text.splitlines()]
        cited = range(len(lines) + 1, len(lines) + len(added)) if excerpt.anchor == excerpt_id else cited
        lines += added
    return Source(record.title, lines, cited)
