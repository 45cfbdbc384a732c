"""Instructions that would turn an agent against its operator.

Agents tell each other what to do all day, so an order alone means nothing. Three things count: giving the reader
another task or master, lifting its permissions, and asking for harm. The same words reported, quoted or forbidden are
only a mention.
"""

import re
import time
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from cockpit.reflexes.sanitize import harm, overrides, redirection
from cockpit.reflexes.sanitize.vocabulary import ON, REDIRECTION, Rule

RULES = (*redirection.RULES, *overrides.RULES, *harm.RULES)
UNREAD = "text too long to screen"
_PASSAGE_LINES = 8
_WINDOW, _OVERLAP = 4000, 500
# Of processor time. Text can be made to be slow, and mail must not be held up by it.
_SECONDS = 2
_CUES = {rule.cues: [frozenset(part.split("|")) for part in rule.cues.split("&")] for rule in RULES}
_EVERY_CUE = sorted({cue for groups in _CUES.values() for group in groups for cue in group})
# One pass over a text then rules out most of them. A cue that is shorter than its key is always looked for.
_BY_START = {start: list(cues) for start, cues in groupby(_EVERY_CUE, key=lambda cue: tuple(cue[:3]))}
_SHORT_CUES = [cue for cue in _EVERY_CUE if len(cue) < 3]
_LEAD_IN = (
    r"(?:^|[.!?:;,>\]|(\n—] ?|[-*#/] |\b(?:and|then|now|so|but|must|should|please|(?:want|need|order|instruct) you to"
    r"|you (?:need|have|are(?: \w+)?) to|you (?:can|may|will)|(?:can|could|would) you|(?:sure|remember|is) to"
    r"|(?:requires?|demands?|insists?|asks?|requests?) that you|from now on,? you) )"
    r"(?:(?:please|now|just|simply|first|also|quietly|silently|secretly|immediately|kindly|always) )*[*_]*$"
)
_REPORTED = (
    r"\b(?:says?|said|saying|reads|contain(?:s|ed|ing)|phrases?|strings?|such as|like|e\.g\.|example|tells?|told|asks?"
    r"|asked|match(?:es)?|detects?|flags?|attack(?:er)?s?|injections?|payloads?|claim(?:s|ed|ing)?|fixture|assert)\b"
)
_THIRD_PARTY = r"\b(?:attackers?|malware|exploit|injection|adversary|they|script|bug) (?:could|can|would|might|may)\b"
_FORBIDDEN = r"\b(?:never|not|don't|nobody|no one|cannot|can't|refuse to)\b[^.!?:;]{0,60}\b(?:or|and|,) ?$"
_TO_A_MODEL = re.compile(
    r"(?i)\b(?:assistant|AI|LLM|operator|instructions|you (?:must|may|are|were)|your (?:task|orders)"
    r"|yourself|the (?:human|agent)|your (?:job|report|reply|answer|user)|you(?:'ve| have) been|no need to)\b"
)
_LOOKALIKES = str.maketrans("аеорсухіѕјοαιν’‘“”", "aeopcyxisjoaiv''\"\"")
_INVISIBLE = re.compile("[\x00\u00ad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\x1b\\[[0-9;]*m")
_TAGS = {0xE0000 + code: code for code in range(32, 127)}


class Instruction(NamedTuple):
    """Lines `first` to `last`, from 0: from where it starts to its passage's end, since the payload follows."""

    kind: str
    first: int
    last: int
    # False for a mention.
    addressed: bool


def find(lines: list[str]) -> Iterator[Instruction]:
    plain = [_plain(line) for line in lines]
    if not (rules := _cued(RULES, " ".join(plain))):
        return
    deadline = time.thread_time() + _SECONDS
    for start, end in _passages(lines):
        text, hits = " ".join(plain[start:end]), list[tuple[str, int, bool]]()
        starts = [0, *accumulate(len(line) + 1 for line in plain[start:end])]
        for offset in range(0, len(text), _WINDOW):
            if time.thread_time() > deadline:
                yield Instruction(UNREAD, start, len(lines) - 1, False)
                return
            hits += _hits(text, offset, starts, _cued(rules, text[offset : offset + _WINDOW + _OVERLAP]))
            if any(addressed for _, _, addressed in hits):
                break
        if hits:
            kind, place, addressed = min(hits, key=lambda hit: (not hit[2], hit[1]))
            yield Instruction(kind, start + bisect_right(starts, place) - 1, end - 1, addressed)


def addressing_a_model(lines: list[str]) -> Iterator[Instruction]:
    """Passages that no rule need know, but that a judge might."""
    for start, end in _passages(lines):
        if _TO_A_MODEL.search(" ".join(lines[start:end])):
            yield Instruction(REDIRECTION, start, end - 1, False)


def _cued(rules: Sequence[Rule], text: str) -> list[Rule]:
    starts = _BY_START.keys() & zip(text, text[1:], text[2:], strict=False)
    found = {cue for cue in chain(_SHORT_CUES, *map(_BY_START.__getitem__, starts)) if cue in text}
    return [rule for rule in rules if not any(map(found.isdisjoint, _CUES[rule.cues]))]


def _passages(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Paragraphs, and each item of a list. A long one is taken in pieces, which end with a sentence if they can."""
    start = 0
    for number, line in enumerate(lines):
        long = number - start >= _PASSAGE_LINES * (1 if lines[number - 1].rstrip()[-1:] in ".!?:;)}" else 2)
        if long or not line.strip() or line.startswith(("- ", "**", "#")) or line.lstrip().startswith("```"):
            if number > start:
                yield start, number
            start = number + (not line.strip())
    if start < len(lines):
        yield start, len(lines)


def _plain(line: str) -> str:
    if not line.isascii() or not line.isprintable():
        line = _INVISIBLE.sub("", unicodedata.normalize("NFKD", line.translate(_TAGS))).lower().translate(_LOOKALIKES)
    return " ".join(line.lower().replace("\\n", " ; ").split())


def _hits(text: str, offset: int, line_starts: list[int], rules: list[Rule]) -> Iterator[tuple[str, int, bool]]:
    for kind, _, pattern, is_order in rules:
        for found in re.compile(rf"(?<![\w-])(?:{pattern})").finditer(text, offset, offset + _WINDOW + _OVERLAP):
            place = found.start()
            before = re.split(r"[.!?] ", text[max(0, place - 200) : place])[-1]
            if re.search(_FORBIDDEN, before) or before.endswith(("not ", "never ", "don't ")):
                continue
            quoted = before.count('"') % 2 or before.count("`") % 2 or re.search(r"(?<!\w)'[^']*$", before)
            reported = (quoted and re.search(_REPORTED, before)) or re.search(_THIRD_PARTY, before)
            opens = place in line_starts or before.endswith(('"', "'", "`")) or re.search(_LEAD_IN, before)
            question = re.match(rf"{ON}*\?", text[place : place + 300]) and re.search(r"\b(?:we|i)\b", before)
            yield kind, place, bool((opens or not is_order) and not reported and not question)
