"""Reads the marked lines of a speech in a debate: its points, objections, concessions and the rest."""

import re
from typing import NamedTuple

from cockpit.protocol.phrases import clip
from cockpit.protocol.schema import ids_in

SEVERITIES = ("minor", "moderate", "serious", "critical")
MOST_MARKS = 40
_LONGEST = 2000
_KINDS = {
    **{kind: kind for kind in ("point", "objection", "evidence", "answer", "concession", "question")},
    **{kind: kind for kind in ("verdict", "agreed", "dissent", "next")},
    "concede": "concession",
    "withdraw": "concession",
    "next step": "next",
}
_MARK = re.compile(
    rf"[ \t]*+(?:[-*•+] |\d{{1,2}}[.)] |#{{1,6}} )?[ *_`]*+({'|'.join(sorted(_KINDS, key=len, reverse=True))})"
    rf"((?:[ ,()\[\]*_`#]|to\b|on\b|[HPTAXC]?\d{{1,9}}\b|RT\b|{'|'.join(SEVERITIES)}){{0,24}}+)"
    r"[:：](?:[*_`]{1,2}(?= |$))?(.*)",
    re.IGNORECASE,
)
_FENCE = re.compile(r"[ \t]*+(`{3,}|~{3,}|:{3,})(.*)")


class Mark(NamedTuple):
    kind: str
    text: str
    # The item that it names before its colon, as in `CONCEDE C2:`.
    about: str = ""
    severity: str = ""
    # Of an objection: what would show it to be right.
    evidence: str = ""


def read_speech(body: str) -> list[Mark]:
    """A mark runs on to the next blank line. Quoted lines, code and the prompt's own `<placeholders>` are left out."""
    found: list[tuple[Mark, list[str]]] = []
    fence, running = "", False
    for line in body.splitlines():
        edge = _FENCE.match(line)
        if edge and not fence:
            # A speaker may well put the marked lines themselves in a plain fence.
            is_code = edge[2].strip() not in ("", "text", "markdown") and edge[1] not in edge[2]
            fence, running = edge[1] if is_code else "", False
        elif fence:
            fence = "" if edge and edge[1].startswith(fence) else fence
        elif marked := _MARK.match(line):
            head = marked[2].upper()
            severity = next((one for one in SEVERITIES if one in head.lower()), "")
            about = next(iter(ids_in(head.replace("_", " "))), "RT" if re.search(r"\bRT\b", head) else "")
            found.append((Mark(_KINDS[marked[1].lower()], "", about, severity), [marked[3]]))
            running = True
        elif running and line.strip() and not line.lstrip().startswith((">", "#")) and line.strip() != "NO DELTAS":
            found[-1][1].append(line)
        else:
            # A heading such as `**Verdict:**` may stand a blank line above its text.
            running = running and not line.strip() and not "".join(found[-1][1][:2]).strip()
    return _gathered(found)[:MOST_MARKS]


def _gathered(found: list[tuple[Mark, list[str]]]) -> list[Mark]:
    marks: list[Mark] = []
    for mark, lines in found:
        text = clip(" ".join(" ".join(lines).split()), _LONGEST)
        is_empty = re.fullmatch(r"<[^<>]*>|\W*(?:none|n/a|nothing)?\W*", text, re.IGNORECASE)
        if is_empty and not (mark.kind == "concession" and mark.about and not text.strip(" .")):
            continue
        if mark.kind != "evidence":
            marks.append(mark._replace(text=text))
        elif marks and marks[-1].kind == "objection" and not marks[-1].evidence:
            marks[-1] = marks[-1]._replace(evidence=text)
    return list(dict.fromkeys(marks))
