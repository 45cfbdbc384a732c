"""Rules about citations: that claims have them, and that they point at something."""

import re
from dataclasses import asdict

from cockpit.protocol import anchors
from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import excerpt
from cockpit.protocol.lint.engine import Findings, RuleSet, Subject
from cockpit.protocol.quotations import Misquote, Quotation, quotations_in
from cockpit.protocol.schema import HYPOTHESES, TESTS, Section, ids_in

rules = RuleSet()

_FORMS = "Use path:line, a commit, §42, EV-001#E1, a passage, 'inference', '[axiomatic]' or '[external: name]'."
_LOOSE_SECTION = re.compile(r"§ \d|\bsec(?:tion|\.) ?\d", re.IGNORECASE)
_QUOTATION = re.compile(r'"[^"\n]{20,600}+"|“[^“”\n]{20,600}+”')
_POTENCY_SECTION = 50
_LONGEST_SHOWN = 220


@rules.add("EP-P01", "Every cited § is a section of the transcript.", "Find the right one with `corpus search`.")
def _sections_exist(subject: Subject) -> Findings:
    if (current := subject.context.transcript) is None:
        return
    for item_id, text in subject.prose.items():
        for first, last in dict.fromkeys(anchors.sections_cited(text)):
            item = subject.artifact.items[item_id]
            times = {stamp.seq for stamp in (item.added, *item.sources.values())}
            known = {*current, *(number for seq in times for number in subject.context.sections_at(seq))}
            missing = next((n for n in (last, first) if n not in known), None)
            if missing is None:
                missing = next((n for n in range(first, last) if n not in known), None)
            if missing is not None:
                yield item_id, f"{item_id} cites §{missing}, which is not in the transcript"


@rules.add("IP-P03", "There is a transcript to check §n against.", "Run `cockpit corpus add --transcript FILE`.")
def _no_transcript(subject: Subject) -> Findings:
    if subject.context.transcript is None:
        yield None, "§n citations can't be checked: the corpus has no transcript"


@rules.add("EP-E01", "Every cited EV id is in the evidence pack.", "See `cockpit evidence list`, or add the record.")
def _evidence_exists(subject: Subject) -> Findings:
    if (known := subject.context.evidence) is None:
        return
    for item_id, text in subject.prose.items():
        for cited in dict.fromkeys(anchors.evidence_cited(text)):
            if cited not in known:
                yield item_id, f"{item_id} cites {cited}, which is not in the evidence pack"


@rules.add("IP-E02", "There is an evidence pack to check EV ids against.", "Put its evidence.json beside the file.")
def _no_evidence(subject: Subject) -> Findings:
    if subject.context.evidence is None and any(map(anchors.evidence_cited, subject.prose.values())):
        yield None, "EV citations can't be checked: there is no evidence pack"


@rules.add("EP-D01", "Every cited document passage is in the corpus.", "Find the right one with `corpus search`.")
def _passages_exist(subject: Subject) -> Findings:
    if (exists := subject.context.passage_exists) is None:
        return
    for item_id, text in subject.prose.items():
        for cited in dict.fromkeys(anchors.passages_cited(text)):
            if not exists(cited):
                yield item_id, f"{item_id} cites {cited}, which is not in the corpus"


@rules.add(
    "EP-F01",
    "Every anchor such as path:line, and every commit given as an anchor, is in the project.",
    "EDIT anchors, with \"replace\": true. Give a path from the project's root, or use '[external: name]'.",
)
def _places_exist(subject: Subject) -> Findings:
    for item in subject.all_live:
        for place, problem in _places(subject, item).items():
            if problem:
                yield item.id, f"{item.id} cites {place}, but {problem}"


def _places(subject: Subject, item: Item) -> dict[str, str | None]:
    return {place: problem for anchor in item.strings("anchors") for place, problem in subject.places(anchor).items()}


def _is_anchor(subject: Subject, text: str) -> bool:
    return anchors.is_anchor(text) or bool(subject.places(text))


def _count_sources(subject: Subject, item: Item) -> int:
    return anchors.count_sources(subject.prose[item.id]) + len(_places(subject, item))


@rules.add(
    "EP-Q01",
    "A quotation stands, word for word, in the source that it cites. An ellipsis may mark what is left out.",
    "EDIT it to the real wording or the right anchor, or drop the quotation marks.",
)
def _quoted_truly(subject: Subject) -> Findings:
    if (check := subject.context.misquote) is None:
        return
    for item in subject.artifact.in_order():
        if not anchors.count_sources(subject.prose.get(item.id, "")):
            continue
        for name in ("kill_reason",) if item.killed else item.fields:
            stamps = [stamp.seq for path, stamp in item.sources.items() if path.partition(".")[0] == name]
            for one in dict.fromkeys(
                found for text in anchors.texts_in(item.fields.get(name)) for found in quotations_in(text)
            ):
                if wrong := check(one, min(stamps, default=item.added.seq)):
                    details = {"field": name, "quotation": one.words, "cited": list(one.cited), **asdict(wrong)}
                    yield item.id, _misquoted(item.id, one, wrong), details


def _misquoted(item_id: str, quotation: Quotation, wrong: Misquote) -> str:
    said = f"{item_id} quotes “{_one_line(quotation.words)}”, which is not in {' or '.join(quotation.cited)}"
    if wrong.belongs_at:
        return f"{said} but in {wrong.belongs_at}"
    return f"{said}; the nearest is “{_one_line(wrong.nearest)}” ({wrong.nearest_at})" if wrong.nearest else said


def _one_line(words: str) -> str:
    line = " ".join(words.split())
    return line if len(line) <= _LONGEST_SHOWN else f"{line[:_LONGEST_SHOWN]}…"


def _malformed(subject: Subject, section: Section) -> Findings:
    for item in subject.live(section):
        for anchor in item.strings("anchors"):
            if not _is_anchor(subject, anchor):
                yield item.id, f"{item.id}'s anchor {excerpt(anchor)} has no known form"


rules.add("WH-002", "A hypothesis's anchors have a known form.", _FORMS)(lambda s: _malformed(s, HYPOTHESES))
rules.add("WT-006", "A test's anchors have a known form.", _FORMS)(lambda s: _malformed(s, TESTS))


@rules.add("WS-101", "Transcript anchors are all written one way, as §42.", "Write §42, with no space.")
def _spelling(subject: Subject) -> Findings:
    for item in subject.all_live:
        if any(map(_LOOSE_SECTION.match, item.strings("anchors"))):
            yield item.id, f"{item.id} does not write its section anchor as §n"


@rules.add("WH-003", "A hypothesis that cites no source is labelled as inference.", "Add the anchor 'inference'.")
def _unlabelled(subject: Subject) -> Findings:
    for item in subject.live(HYPOTHESES):
        if (written := item.strings("anchors")) and not any(_is_anchor(subject, one) for one in written):
            yield item.id, f"{item.id} cites no source and is not labelled as inference"


@rules.add("WP-P01", "A claim shows where it comes from, in its text or its anchors.", _FORMS)
def _unmarked(subject: Subject) -> Findings:
    for item in subject.live(HYPOTHESES):
        if (
            item.text("claim")
            and not any(map(anchors.is_anchor, anchors.texts_of(item)))
            and not _places(subject, item)
        ):
            yield item.id, f"{item.id}'s claim has no provenance marker"


@rules.add(
    "WP-P02", "An inference says what it is inferred from.", "Add the source, as in '[inference] from src/app.py:12'."
)
def _groundless(subject: Subject) -> Findings:
    run = {test.id for test in subject.live(TESTS) if subject.is_own and test.state in ("passed", "failed")}
    for item in subject.live(HYPOTHESES):
        written = " ".join(item.strings("anchors"))
        inferred = "inference" in written.lower() or "[inference]" in item.text("claim").lower()
        if inferred and not _count_sources(subject, item) and run.isdisjoint(ids_in(written)):
            yield item.id, f"{item.id} is an inference from no cited source"


@rules.add("WP-P03", "A [synthesis] names the sources that it joins.", "Cite two or more sources in the item.")
def _synthesis(subject: Subject) -> Findings:
    for item_id, text in subject.prose.items():
        if "[synthesis]" in text.lower() and _count_sources(subject, subject.artifact.items[item_id]) < 2:
            yield item_id, f"{item_id} is a synthesis of fewer than two cited sources"


@rules.add("IP-P01", "A direct quotation in a hypothesis has its citation beside it.", "Follow it with (§n) or (EV-n).")
def _quotations(subject: Subject) -> Findings:
    for item in subject.live(HYPOTHESES):
        if any(_QUOTATION.search(text) and not _is_anchor(subject, text) for text in anchors.texts_of(item)):
            yield item.id, f"{item.id} quotes without a citation"


@rules.add(
    "IP-P02",
    f"Where the transcript has a §{_POTENCY_SECTION}, the protocol's source for potency checks, each one cites it.",
    f"Add (§{_POTENCY_SECTION}), or turn this rule off for another transcript.",
)
def _potency_source(subject: Subject) -> Findings:
    for item in subject.live(TESTS) if _POTENCY_SECTION in (subject.context.transcript or ()) else ():
        cited = anchors.sections_cited(item.text("potency_check"))
        if item.text("potency_check") and not any(first <= _POTENCY_SECTION <= last for first, last in cited):
            yield item.id, f"{item.id}'s potency check does not cite §{_POTENCY_SECTION}"
