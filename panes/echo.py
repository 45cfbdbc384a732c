"""For a program with no known input box: tells what was typed into it from what it printed."""

import re
from dataclasses import dataclass

from panes.classify import Clues, Verdict, classify
from panes.profile import Profile
from panes.screen import Frame, Screen, squeezed
from panes.terminal import in_line_mode

_PROMPT_END = re.compile(r"[>❯›»$#%:?\])]$")
_MARKER = re.compile(r"^.{0,80}?[>❯›»$#%:] ")


def classify_past_echo(profile: Profile, screen: Screen, clues: Clues, sent: str) -> Verdict:
    """A prompt that quotes a dialog is no dialog when the terminal echoes it."""
    verdict = classify(profile, screen, clues)
    while not profile.input_box and verdict.state in ("approval", "blocked") and _is_echo(verdict, screen, sent):
        profile = profile.model_copy(update={"rule": tuple(rule for rule in profile.rule if rule.name != verdict.rule)})
        verdict = classify(profile, screen, clues)
    return verdict


def _is_echo(verdict: Verdict, screen: Screen, text: str) -> bool:
    """Whether the lines that made a rule fire only repeat `text`, perhaps after a prompt or a label."""
    start = screen.text.rfind(verdict.matched)
    if not verdict.matched.strip() or start < 0:
        return False
    first = screen.text.count("\n", 0, start)
    lines, sent = screen.lines[first : first + verdict.matched.count("\n") + 1], squeezed(text)
    whole_lines = set(map(squeezed, text.split("\n")))
    return all(squeezed(line) in sent or squeezed(_MARKER.sub("", line)) in whole_lines for line in lines)


def without_echo(screen: Screen, text: str) -> Screen:
    """The screen as it would be had its last line not echoed `text`."""
    return Screen(screen.text.removesuffix(text.rstrip()), screen.title)


@dataclass
class RestingLine:
    """Remembers the cursor's line at rest. If that line alone has since grown, someone has typed on it."""

    # A prompt has just been taken, so the next line at rest is the program's own.
    trusted: bool = False
    _above: list[str] | None = None
    _line: str = ""
    _grown: str = ""

    def has_grown(self, frame: Frame) -> bool:
        above, line = _around_cursor(frame)
        if self._above is None and not self.trusted and _ends_in_words(frame, line):
            # Typed before we first looked, as while no supervisor was running.
            marker = _MARKER.match(line)
            self._above, self._line, self._grown = above, marker[0].rstrip() if marker else "", line
        longer = line.startswith(self._line) and line != self._line
        new_prompt = not self._line and not self._grown and len(line.split()) < 4 and _PROMPT_END.search(line)
        same_place = above == self._above or (self._grown and line.startswith(self._grown))
        self._grown = line if longer and same_place and not new_prompt else ""
        if not self._grown:
            self._above, self._line = above, line
        return bool(self._grown)


def _ends_in_words(frame: Frame, line: str) -> bool:
    """A program that reads lines leaves its cursor on a fresh line or after a prompt, not right after a word."""
    return 0 < frame.pane.cursor[0] <= len(line) and not _PROMPT_END.search(line) and in_line_mode(frame.pane)


def _around_cursor(frame: Frame) -> tuple[list[str], str]:
    """The few lines above the cursor's, and that line, joined up again if it has wrapped."""
    last = first = frame.pane.cursor[1]
    lines = frame.screen.lines + [""] * (last + 1 - len(frame.screen.lines))
    while first and len(lines[first - 1]) >= frame.pane.width - 1:
        first -= 1
    return lines[max(0, first - 3) : first], "".join(lines[first : last + 1])
