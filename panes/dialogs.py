"""Reads an approval dialog: what is asked, and the CLI's own choices."""

import hashlib
import re
from dataclasses import dataclass

from panes.screen import squeezed

_CHOICE = re.compile(r"( *(?:[❯›>●] +)?)(\d)\. +(\S.*)")
_FRAME_LINE = re.compile(r"[\s─━╌▔╭╮╰╯│]*")
_SIDES = re.compile(r"^ ?│(?: │)?|(?:│ )?│$")
_CUT = re.compile(r"^ *[↑↓] \d+ more lines?$|\[… \d+ lines?\]|\.\.\. [^\n]*\d[^\n]* hidden \(Ctrl", re.MULTILINE)
_CHANGED_FILE = re.compile(r"^(?:\+\+\+ |\*\*\* (?:Add|Update|Delete) File: )([^\t\n]+)", re.MULTILINE)
# Shorter text could be part of a command by chance.
_TELLING_LENGTH = 16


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
    # The pane is too small for it, and the CLI has hidden a part.
    cut: bool = False

    @property
    def fingerprint(self) -> str:
        """The same while only the highlight moves or the lines wrap anew."""
        words = squeezed(self.text + "".join(choice.key + choice.label for choice in self.choices))
        return hashlib.sha256(words.replace("·", "").encode()).hexdigest()[:16]

    def is_about(self, exact: str) -> bool:
        """Whether the dialog shows this command or change. A CLI's report may be of another, before or after it."""
        return self._shows_command(exact) or self._shows_change(exact)

    def _shows_command(self, command: str) -> bool:
        """As whole lines, or `ls` would be found in `rm -r tools`."""
        whole, lines = (
            squeezed(command),
            [squeezed(line.strip().removeprefix("$ ")) for line in self.text.split("\n")],
        )
        for first in range(len(lines)):
            run = ""
            for line in lines[first:]:
                if (run := run + line) not in whole:
                    break
                at_an_end = whole.startswith(run) or whole.endswith(run)
                if run and (run == whole or (self.cut and at_an_end and len(run) >= _TELLING_LENGTH)):
                    return True
        return False

    def _shows_change(self, change: str) -> bool:
        shown, files = squeezed(self.text), [squeezed(file) for file in _CHANGED_FILE.findall(change)]
        if not files or not any(file.rpartition("/")[2] in shown for file in files):
            return False
        changed = (squeezed(line[1:])[:20] for line in change.split("\n") if re.match(r"[+-](?!\+\+ |-- )", line))
        # Codex names the files and shows none of their lines.
        return self.cut or "Destination:" in shown or any(line and line in shown for line in changed)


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
    text = "\n".join(line[margin:] for line in lines[:first])
    return Request(text, tuple(choices), bool(_CUT.search(dialog)))
