"""What a pane is, and what it shows."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from panes import ansi

# A pane's identity lives in these options: names and titles change, and ids start again with each server.
AGENT, THREAD, LAUNCH = "@cockpit_agent", "@cockpit_thread", "@cockpit_launch"
_ACTIVE_AT = "?pane_dead_time,#{pane_dead_time},#{window_activity}"
# From 3.8, tmux gives no process id for a dead pane.
_PID = "?pane_pid,#{pane_pid},0"
_FIELDS = (
    *("pane_id", "session_id", AGENT, THREAD, LAUNCH, "pane_dead", "pane_dead_status", "pane_dead_signal"),
    *(
        "pane_width",
        "pane_height",
        "cursor_x",
        "cursor_y",
        _PID,
        _ACTIVE_AT,
        "pid",
        "pane_tty",
        "pane_title",
    ),
)
_NUMBER = re.compile("[0-9]{1,19}")
PANE_FORMAT = "|".join(f"#{{{name}}}" for name in _FIELDS)


@dataclass(frozen=True)
class Pane:
    id: str
    session: str
    agent: str
    thread: str
    # Names one run of one agent. Every action on a pane checks it inside tmux.
    launch: str
    dead: bool
    ending: str
    width: int
    height: int
    cursor: tuple[int, int]
    # 0 if it is dead and tmux no longer says.
    pid: int
    tty: str
    title: str
    # The whole second, since the epoch, of its death or else its latest output.
    active_at: int = field(default=0, compare=False)
    server_pid: int = field(default=0, compare=False)

    @classmethod
    def parse(cls, line: str) -> Self | None:
        """None for a pane that is not an agent's, and for the empty fields that tmux prints for a missing one."""
        parts = line.split("|", len(_FIELDS) - 1)
        if len(parts) != len(_FIELDS) or not parts[4] or not all(map(_NUMBER.fullmatch, parts[8:15])):
            return None
        pane, session, agent, thread, launch, dead, status, signal, *numbers, tty, title = parts
        width, height, x, y, pid, active_at, server_pid = map(int, numbers)
        ending = f"killed by signal {signal}" if signal else f"exited with status {status}" if status else "exited"
        identity, shape = (pane, session, agent, thread, launch), (width, height, (x, y))
        return cls(*identity, dead == "1", ending, *shape, pid, tty, title, active_at, server_pid)


@dataclass(frozen=True)
class Screen:
    """`capture` may hold colour escapes."""

    capture: str
    title: str = ""
    cursor: tuple[int, int] | None = None

    @cached_property
    def rows(self) -> list[ansi.Row]:
        return ansi.parse(self.capture)

    @cached_property
    def lines(self) -> list[str]:
        """Plain text, down to the last line that is not blank."""
        lines = ["".join(run.text for run in row).replace("\xa0", " ").rstrip() for row in self.rows]
        while lines and not lines[-1]:
            lines.pop()
        return lines

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Frame:
    pane: Pane
    screen: Screen

    @classmethod
    def of(cls, pane: Pane, capture: str) -> Self:
        return cls(pane, Screen(capture, pane.title.strip(), pane.cursor))


def squeezed(text: str) -> str:
    """Without white space, so that it compares equal however a screen has wrapped it."""
    return "".join(text.split())
