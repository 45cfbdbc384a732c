"""A step is easy only if every clause of it is a known chore. Whatever is not recognised keeps the primary model."""

import re
from typing import NamedTuple

_SHORT = 400
_CHORE = re.compile(
    r"(?:list|show|print|count|rename|reformat|format|sort|copy|move|run|re-?run|repeat|resend|acknowledge|ack|open|read"
    r"|cat|grep|paste|quote|convert|commit|stage|bump|indent|capitali[sz]e|(?:fix|correct) (?:the |a |this )?"
    r"(?:typos?|spelling|indentation|formatting|whitespace)|report (?:the|its) (?:result|output|count|status|exit)"
    r"|tell me (?:the (?:result|output|count|version)|how many)|how many|what is the (?:version|path|name|size))\b"
)
_THOUGHT = re.compile(
    r"\b(?:why|hypothes|design|architect|debug|diagnos|investigat|prove|proof|critiqu|attack|analy[sz]|decide|judge"
    r"|evaluat|explain|root cause|trade-?off|refactor|secur|vulnerab|race\b|deadlock|concurren|migrat|kill|whether"
    r"|best|should|assum|review|compar|optimi[sz]|implement|production|delet|careful|subtle|wrong|flaw|weak|mechanism"
    r"|caus|risk|ways?\b|think|show that|bugs?\b|reasons?\b)\w*"
)
_POLITE = re.compile(r"^(?:(?:please|now|just|also|then|first|next|can you|could you)\b[ ,]*)+")


class Difficulty(NamedTuple):
    """`level` is easy, hard or unsure."""

    level: str
    reason: str


def of(text: str, purpose: str = "message") -> Difficulty:
    """`purpose` is the prompt's."""
    if purpose == "repair":
        return Difficulty("easy", "it only mends the form of deltas that are already written")
    if purpose == "mail":
        return Difficulty("unsure", "the mail may ask for anything")
    if purpose != "message":
        return Difficulty("hard", f"a {purpose} prompt is research")
    if len(text) > _SHORT:
        return Difficulty("unsure", "it is long")
    lower = text.lower()
    if found := _THOUGHT.search(lower):
        return Difficulty("hard", f"it calls for judgment ({found[0]!r})")
    parts = re.split(r"[.!?;](?:\s|$)|\n|,? (?:and then|and|then) ", re.sub(r"`[^`]*`", "it", lower))
    clauses = [clause for part in parts if (clause := _POLITE.sub("", part.strip())) not in ("", "thanks")]
    if clauses and all(map(_CHORE.match, clauses)):
        return Difficulty("easy", "it is short, and asks only for routine chores")
    return Difficulty("unsure", "it is not a known chore")
