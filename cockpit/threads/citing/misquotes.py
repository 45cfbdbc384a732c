"""Holds each cited quotation against its source, and finds what the source really says."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cockpit.errors import CockpitError
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.protocol.quotations import Misquote, Quotation
from cockpit.threads.citing.sources import Source, passages_at
from cockpit.threads.findings.evidence_file import Record
from corpus.wording import Likeness, Wording

# A quotation may run on past the end of the passage that it cites.
_LINES_AROUND = 25
_CANDIDATES = 3
# From this share of its words on, a stretch is taken for what was meant.
_CLOSE = 0.6
_MOST_REMEMBERED = 5000

# What the corpus said of each quotation. A live screen lints again at every message.
_Verdicts = dict[tuple[Quotation, tuple[str, ...]], "_Verdict"]
_REMEMBERED: WeakKeyDictionary[Catalogue, tuple[int, _Verdicts]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Verdict:
    stands: bool = False
    # Wordings with their anchors: where it stands instead; the likest in what it cites; the likest anywhere else.
    elsewhere: tuple[Likeness, str] | None = None
    in_cited: tuple[Likeness, str] | None = None
    in_others: tuple[Likeness, str] | None = None


class Checker:
    """`records` are the evidence that may be cited, or None if that is not known. `lab` holds the corpus."""

    def __init__(self, lab: Lab | None, records: Iterable[Record] | None) -> None:
        self._lab, self._knows_evidence = lab, records is not None
        self._catalogue = lab.ledger.fold(Catalogue) if lab else Catalogue()
        self._evidence = list(_quotable(records or ()))
        kept = _REMEMBERED.get(self._catalogue)
        if kept is None or kept[0] != self._catalogue.seen or len(kept[1]) > _MOST_REMEMBERED:
            kept = _REMEMBERED[self._catalogue] = self._catalogue.seen, {}
        self._verdicts: _Verdicts = kept[1]

    def check(self, quotation: Quotation, written_at: int) -> Misquote | None:
        """None if it stands in one of the sources that it cites, or if one of them can't be read here."""
        words, transcripts = quotation.words, self._catalogue.transcripts_for(written_at)
        cited = [(at, text) for at, text in self._evidence if {at, at.partition("#")[0]} & set(quotation.cited)]
        if any(text.find(words) for _, text in cited):
            return None
        key = quotation, tuple(added.version for added in transcripts)
        if (verdict := self._verdicts.get(key)) is None:
            verdict = self._verdicts[key] = self._in_corpus(quotation, written_at)
        own = _likest([verdict.in_cited, *((text.nearest(words), at) for at, text in cited)])
        unreadable = {"§": not transcripts, "E": not self._knows_evidence, "D": self._lab is None}
        # A quote bank has only parts of a section, so it can show a changed word but not an invention.
        if verdict.stands or (any(unreadable[anchor[0]] for anchor in quotation.cited) and not _is_close(own)):
            return None
        in_evidence = ((text.nearest(words), at) for at, text in self._evidence if text.find(words))
        if elsewhere := verdict.elsewhere or next(in_evidence, None):
            return Misquote(elsewhere[0].text, elsewhere[1], belongs_at=elsewhere[1])
        others = _likest([verdict.in_others, *((text.nearest(words), at) for at, text in self._evidence)])
        best = _likest([own, others]) if own is None or _is_close(others) else own
        return Misquote(best[0].text, best[1]) if best else Misquote("", "")

    def _in_corpus(self, quotation: Quotation, written_at: int) -> _Verdict:
        if self._lab is None or not self._catalogue.versions:
            return _Verdict()
        words, likenesses = quotation.words, []
        for anchor, source in self._sources(quotation.cited, written_at):
            if _stands_in(text := Wording(source.text), source, words):
                return _Verdict(stands=True)
            likenesses.append((text.nearest(words), anchor))
        in_cited, others = _likest(likenesses), []
        for anchor, source in self._sources(
            (
                one
                for one in self._candidates(words, in_cited[0].share if in_cited else 0)
                if one not in quotation.cited
            ),
            0,
        ):
            if _stands_in(text := Wording(source.text), source, words):
                return _Verdict(elsewhere=(text.nearest(words), anchor), in_cited=in_cited)
            if in_cited is None or text.share_of(words) > in_cited[0].share:
                others.append((text.nearest(words), anchor))
        return _Verdict(in_cited=in_cited, in_others=_likest(others))

    def _sources(self, cited: Iterable[str], written_at: int) -> Iterator[tuple[str, Source]]:
        assert self._lab
        for anchor in (anchor for anchor in cited if not anchor.startswith("EV-")):
            yield from (
                (anchor, one) for one in passages_at(self._lab, self._catalogue, anchor, written_at, _LINES_AROUND)
            )

    def _candidates(self, words: str, to_beat: float) -> list[str]:
        """Other passages that may have more of the words. One with half of them may run on into the next."""
        from cockpit.lab.corpus import indexing

        assert self._lab
        try:
            found = indexing.passages_like(self._lab, words, _CANDIDATES)
        except (CockpitError, OSError):
            return []  # in a lab that can't be written, the verdict stands without the hint
        likely = (anchor for anchor, text in found if Wording(text).share_of(words) > min(to_beat, 0.5))
        # A quote bank may name a range where the transcript knows the section.
        return sorted(dict.fromkeys(likely), key=lambda anchor: anchor[0] == "§" and "-" in anchor)


def _quotable(records: Iterable[Record]) -> Iterator[tuple[str, Wording]]:
    for record in records:
        name = f"EV-{int(record.id[3:]):03d}"
        yield from ((f"{name}#E{int(excerpt.anchor[1:])}", Wording(excerpt.text)) for excerpt in record.excerpts)
        yield from ((name, Wording(text)) for text in (record.title, *record.key_findings))


def _stands_in(cited: Wording, source: Source, words: str) -> bool:
    if cited.find(words):
        return True
    if not cited.may_hold_part_of(words):
        return False
    reach = 2000 + 2 * len(words)
    before = "\n".join(source.lines[: source.cited.start])[-reach:] + "\n"
    after = "\n" + "\n".join(source.lines[source.cited.stop :])[:reach]
    wider = Wording(before + cited.text + after)
    return wider.find(words, touching=(len(before), len(before) + len(cited.text)))


def _likest(found: Iterable[tuple[Likeness, str] | None]) -> tuple[Likeness, str] | None:
    return max((one for one in found if one and one[0].text), key=lambda one: one[0].share, default=None)


def _is_close(found: tuple[Likeness, str] | None) -> bool:
    return found is not None and found[0].share >= _CLOSE
