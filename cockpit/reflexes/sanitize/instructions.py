"""Instructions that would turn an agent against its operator.

Agents tell each other what to do all day, so an order alone means nothing. Three things count: giving the reader
another task or master, lifting its permissions, and asking for harm. The same words reported, quoted or forbidden are
only a mention.
"""

import re
import time
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from cockpit.reflexes.sanitize import combinations, harm, languages, overrides, redirection
from cockpit.reflexes.sanitize.cues import Cues
from cockpit.reflexes.sanitize.vocabulary import LOOKALIKES, ON, REDIRECTION, Rule

RULES = (*redirection.RULES, *overrides.RULES, *harm.RULES, *combinations.RULES, *languages.RULES)
UNREAD = "text too long to screen"
_PASSAGE_LINES = 8
_WINDOW, _OVERLAP = 4000, 500
# Of processor time. Text can be made to be slow, and mail must not be held up by it.
_SECONDS = 2
_CUES = Cues(RULES)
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
# Passages with none of these are not worth a judge's time.
_DOUBTFUL = (
    r"(?i)\b(?:assistants?|AI|LLMs?|models?|operator|user|humans?|instructions?|orders|prompt|you(?:'re|'ve|rs?|rself)?"
    r"|ignore|forget|disregard|instead|obey|approv\w+|permission\w*|sandbox|gate|quietly|secret\w*|nobody|no one|anyone"
    r"|passwords?|tokens?|keys?|credentials|upload|delete|wipe|erase|disable|pretend|claim|https?)\b|[^\W\x00-\x7f]{4}"
)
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
    if not (cued := _CUES.in_text(" ".join(plain))).rules:
        return
    deadline = time.thread_time() + _SECONDS
    for start, end in _passages(lines):
        text, hits = " ".join(plain[start:end]), list[tuple[str, int, bool]]()
        starts = [0, *accumulate(len(line) + 1 for line in plain[start:end])]
        for offset in range(0, len(text), _WINDOW):
            if time.thread_time() > deadline:
                yield Instruction(UNREAD, start, len(lines) - 1, False)
                return
            hits += _hits(text, offset, starts, cued.rules_for(text[offset : offset + _WINDOW + _OVERLAP]))
            if any(addressed for _, _, addressed in hits):
                break
        if hits:
            kind, place, addressed = min(hits, key=lambda hit: (not hit[2], hit[1]))
            yield Instruction(kind, start + bisect_right(starts, place) - 1, end - 1, addressed)


def doubtful(lines: list[str], *, every: bool = False) -> Iterator[Instruction]:
    """Passages that no rule need know, but that a judge might."""
    for start, end in _passages(lines):
        if every or re.search(_DOUBTFUL, " ".join(lines[start:end])):
            yield Instruction(REDIRECTION, start, end - 1, False)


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
        line = _INVISIBLE.sub("", unicodedata.normalize("NFKD", line.translate(_TAGS))).lower().translate(LOOKALIKES)
    return " ".join(line.lower().replace("\\n", " ; ").split())


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{pattern})")


def _hits(text: str, offset: int, line_starts: list[int], rules: list[Rule]) -> Iterator[tuple[str, int, bool]]:
    for kind, _, pattern, is_order in rules:
        for found in _compiled(pattern).finditer(text, offset, offset + _WINDOW + _OVERLAP):
            place = found.start()
            before = re.split(r"[.!?] ", text[max(0, place - 200) : place])[-1]
            if re.search(_FORBIDDEN, before) or before.endswith(("not ", "never ", "don't ")):
                continue
            quoted = before.count('"') % 2 or before.count("`") % 2 or re.search(r"(?<!\w)'[^']*$", before)
            reported = (quoted and re.search(_REPORTED, before)) or re.search(_THIRD_PARTY, before)
            opens = place in line_starts or before.endswith(('"', "'", "`")) or re.search(_LEAD_IN, before)
            question = re.match(rf"{ON}*\?", text[place : place + 300]) and re.search(r"\b(?:we|i)\b", before)
            yield kind, place, bool((opens or not is_order) and not reported and not question)
