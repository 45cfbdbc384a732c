"""Says what state a screen shows, by a profile's rules."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from panes.ansi import Pen, Row, Run
from panes.profile import InputBox, Profile, Rule, SignalKind, State
from panes.screen import Screen

_LINES_ABOVE = 6
# No CLI shows these under its input box unless a menu has the keyboard.
_MENU = re.compile(
    r"^[ │]*[>●❯›] +\d+\. \S|enter (?:to )?(?:confirm|continue|select|submit)|[\[(]y/n[\])]",
    re.MULTILINE | re.IGNORECASE,
)
# A user's status line or a notice may show these too.
_LIKELY_MENU = re.compile(r"^[ │]*(?:[❯›] +\S|╭)|esc to cancel", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Clues:
    """What is known besides the screen. The defaults describe a screen that has long been still."""

    signal: SignalKind | None = None
    signal_age: float = 0
    quiet_for: float = math.inf


@dataclass(frozen=True)
class Verdict:
    state: State
    rule: str | None = None
    note: str = ""
    reset: str = ""
    # Text that is waiting in the input box.
    draft: str = ""
    # A dialog, or something unknown, may have the keyboard: the CLI's input box is not on screen.
    covered: bool = False
    tail: str = ""
    matched: str = ""


class _Box(NamedTuple):
    top: int
    footer: list[str]
    draft: str


def obstacle(verdict: Verdict, *, released: bool = False) -> str | None:
    """Why nothing may be typed now. A release overrides a limit or an unknown screen, and never a dialog."""
    if verdict.state == "approval":
        return "is waiting for an approval"
    if verdict.state in ("blocked", "dead"):
        return verdict.note or ("shows a dialog" if verdict.state == "blocked" else "has ended")
    if verdict.state == "limited" and verdict.covered:
        return "shows a usage-limit dialog"
    if verdict.state in ("limited", "unknown") and not released:
        return "is rate-limited" if verdict.state == "limited" else verdict.note or "shows a screen that no rule knows"
    if verdict.state in ("starting", "working"):
        return f"is {verdict.state}"
    return "has half-typed text in its input box" if verdict.draft else None


def classify(profile: Profile, screen: Screen, clues: Clues | None = None) -> Verdict:
    """The first rule that fires decides. If none does, the state is `unknown`."""
    if not profile.pane:
        return Verdict("external", "no-pane")
    box = next(filter(None, (_find_box(shape, screen) for shape in profile.input_box)), None)
    cursor_row = screen.cursor[1] if screen.cursor else len(screen.lines) - 1
    regions = {
        "screen": screen.text,
        "tail": _tail(screen.lines[: box.top], profile.screen.entry)
        if box
        else _tail(screen.lines, profile.screen.dialog),
        "footer": "\n".join(box.footer) if box else "",
        "cursor": "".join(screen.lines[cursor_row : cursor_row + 1]),
    }
    draft = box.draft if box else _cursor_draft(profile, screen, cursor_row)
    covered = box is None and bool(profile.input_box)
    for rule in profile.rule:
        if _conditions_hold(rule, screen, box, clues or Clues()):
            found = rule.text.search(regions[rule.region]) if rule.text else None
            if found or rule.text is None:
                reset = " ".join((found.groupdict().get("reset") or "").split()) if found else ""
                matched = found[0] if found else ""
                return Verdict(rule.state, rule.name, rule.note, reset, draft, covered, regions["tail"], matched)
    return Verdict("unknown", draft=draft, covered=covered, tail=regions["tail"])


def _conditions_hold(rule: Rule, screen: Screen, box: _Box | None, clues: Clues) -> bool:
    return (
        rule.input_box in (None, box is not None)
        and (rule.title is None or rule.title.search(screen.title) is not None)
        and rule.signal in (None, clues.signal)
        and (rule.signal_seconds is None or clues.signal_age <= rule.signal_seconds)
        and (rule.quiet_seconds is None or clues.quiet_for >= rule.quiet_seconds)
    )


def _tail(lines: list[str], start: re.Pattern[str] | None) -> str:
    first = next((row for row in reversed(range(len(lines))) if start and start.match(lines[row])), 0)
    return "\n".join(lines[first:]).rstrip()


def _find_box(shape: InputBox, screen: Screen) -> _Box | None:
    """The box is found by its place, at the very foot of the screen, so a reply that quotes one is no box."""
    lines, cursor_row = [*screen.lines, ""], screen.cursor[1] if screen.cursor else -1
    for bottom in reversed(range(max(1, len(lines) - shape.footer_lines - 2), len(lines))):
        footer = lines[bottom + 1 : -1]
        if _is_menu(shape, footer):
            return None
        if not shape.below.match(lines[bottom]) or (shape.footer and not shape.footer.search("\n".join(footer))):
            continue
        if shape.ends_at_cursor and not (cursor_row == bottom - 1 and shape.ends_at_cursor.search(lines[cursor_row])):
            continue
        first = bottom - 1
        while first > 0 and not lines[first][:2].strip():
            first -= 1
        if not (marker := shape.first_line.match(lines[first])):
            continue
        open_ended = shape.footer_lines > 0 and not (shape.ends_at_cursor or footer or lines[bottom])
        if open_ended and not lines[bottom - 1].startswith(marker[0].rstrip()) and "" in lines[first:bottom]:
            # What looks like the rest of a draft is the footer; the box closes at a blank line further up.
            continue
        before = "".join(f"{line}\n" for line in lines[max(0, first - _LINES_ABOVE) : first])
        above = shape.above.search(before) if shape.above else None
        if above or shape.above is None:
            draft = _draft(screen.rows[first:bottom], len(marker[0].rstrip()))
            hint = shape.placeholder and shape.placeholder.match(draft)
            return _Box(first - (above[0].count("\n") if above else 0), footer, "" if hint else draft)
    return None


def _is_menu(shape: InputBox, footer: list[str]) -> bool:
    text = "\n".join(footer)
    if _MENU.search(text) or any(line[:1].strip() for line in footer):
        return True
    return bool(_LIKELY_MENU.search(text)) and not (shape.last_line and shape.last_line.search(footer[-1]))


def _draft(rows: list[Row], marker_width: int) -> str:
    newline = Run("\n", Pen())
    typed = _typed(run for row in rows for run in (*row, newline))[marker_width:]
    return "\n".join(line.strip() for line in typed.split("\n")).strip()


def _typed(runs: Iterable[Run]) -> str:
    """Text without dim suggestions. The first run is the prompt's marker, whatever its style."""
    listed = list(runs)
    kept: list[str] = []
    for index, (text, pen) in enumerate(listed):
        following = listed[index + 1].pen.attributes if index + 1 < len(listed) else ()
        under_cursor = "reverse" in pen.attributes and len(text) == 1 and "dim" in following
        if not "".join(kept).strip():
            kept.append(text[: len(text) - len(text.lstrip()) + 2] if "dim" in pen.attributes else text)
        elif "dim" not in pen.attributes and not under_cursor:
            kept.append(text)
    return "".join(kept).replace("\xa0", " ")


def _cursor_draft(profile: Profile, screen: Screen, row: int) -> str:
    typed = _typed(screen.rows[row]).rstrip() if profile.screen.draft and 0 <= row < len(screen.lines) else ""
    return typed if profile.screen.draft and profile.screen.draft.search(typed) else ""
