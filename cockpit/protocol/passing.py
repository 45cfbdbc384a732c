"""Tells a reply that says NO DELTAS from one that only mentions the words."""

import re

NOTHING_TO_ADD = "NO DELTAS"

_MARKS = r"[ \t*_`]*+"
_OWN_SENTENCE = re.compile(rf"(?:^|[.!] ){_MARKS}{NOTHING_TO_ADD}{_MARKS}(?:$|[.!:;(—–]|- )")
_CLOSING = re.compile(rf"\b{NOTHING_TO_ADD}[ *_`.!)\]\"”']*+$")
_SENTENCE_END = re.compile(r"[.!?] ")
_CLAUSE_END = re.compile(r"[,;:(—–]| - |\b(?:so|hence|therefore|thus)\b", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|unless|until|once|when|whether|otherwise|later)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"n['’]t\b|['’](?:ll|d)\b|\b(?:not|never|cannot|than|instead|before|early|will|would|might|may|could|was|said|says)\b",
    re.IGNORECASE,
)
_LOOKED_AT = 400


def says_nothing_to_add(body: str) -> bool:
    """Say whether the words are a line or a sentence of their own, or close the reply with no denial or condition."""
    body = body.replace("\xa0", " ")
    if NOTHING_TO_ADD not in body:
        return False
    lines = [line.strip() for line in body.splitlines() if line.strip() and not line.lstrip().startswith(">")]
    if any(_OWN_SENTENCE.search(" ".join(line.split())) for line in lines if NOTHING_TO_ADD in line):
        return True
    last = lines[-1][-_LOOKED_AT:] if lines else ""
    if not (closing := _CLOSING.search(last)):
        return False
    sentence = _SENTENCE_END.split(last[: closing.start()])[-1]
    clause = _CLAUSE_END.split(sentence)[-1]
    # In `I won't say: NO DELTAS`, the colon ends no clause.
    if quoting := re.search(r"([^,;]*)\b(?:say|write|answer with|reply with):\W*$", sentence):
        clause = quoting[1]
    return not (_CONDITION.search(sentence) or _DENIAL.search(clause))
