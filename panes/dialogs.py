"""Reads an approval dialog: what is asked, and the CLI's own choices."""

import hashlib
import re
from dataclasses import dataclass

_CHOICE = re.compile(r"( *(?:[❯›>●] +)?)(\d)\. +(\S.*)")
_FRAME_LINE = re.compile(r"[\s─━╌▔╭╮╰╯│]*")
_SIDES = re.compile(r"^ ?│(?: │)?|(?:│ )?│$")


@dataclass(frozen=True)
class Choice:
    key: str
    label: str

    @property
    def refuses(self) -> bool:
        return bool(re.match(r"(?:No|Cancel|Deny|Reject)\b", self.label))


@dataclass(frozen=True)
class Request:
    text: str
    choices: tuple[Choice, ...]

    @property
    def fingerprint(self) -> str:
        """The same while only the highlight moves or the lines wrap anew."""
        words = "".join((self.text + "".join(choice.key + choice.label for choice in self.choices)).split())
        return hashlib.sha256(words.encode()).hexdigest()[:16]


def read_request(dialog: str) -> Request:
    lines = [_SIDES.sub("", line).rstrip() for line in dialog.split("\n") if not _FRAME_LINE.fullmatch(line)]
    # The command or diff may hold a numbered list too. The choices are the last one.
    starts = [row for row, line in enumerate(lines) if (found := _CHOICE.fullmatch(line)) and found[2] == "1"]
    first = starts[-1] if starts else len(lines)
    choices: list[Choice] = []
    indent = 0
    for line in lines[first:]:
        if (found := _CHOICE.fullmatch(line)) and int(found[2]) == len(choices) + 1:
            choices.append(Choice(found[2], re.sub(r" {2,}", " · ", found[3])))
            indent = len(found[1])
        elif len(line) - len(line.lstrip()) > indent:
            choices[-1] = Choice(choices[-1].key, f"{choices[-1].label} {line.strip()}")
        else:
            break
    margin = min((len(line) - len(line.lstrip()) for line in lines[:first]), default=0)
    return Request("\n".join(line[margin:] for line in lines[:first]), tuple(choices))
