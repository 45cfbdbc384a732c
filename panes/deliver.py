"""Types one prompt into a pane: look, paste, look again, press Enter, and confirm."""

import asyncio
import os
import sys
import termios
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from panes.classify import Clues, Verdict, classify
from panes.profile import Profile
from panes.screen import Frame, Pane
from panes.tmux import Tmux

_LOOK_SECONDS = 0.05
_ECHO_SECONDS = 1.5
_ENTER_SECONDS = 1.2
_CONFIRM_SECONDS = 10
_MAX_ENTERS = 3
_LINE_MODE_BYTES = 1023 if sys.platform == "darwin" else 4095


@dataclass(frozen=True)
class Outcome:
    """`failed` means that nothing was typed."""

    status: Literal["delivered", "uncertain", "failed"]
    reason: str = ""


def obstacle(verdict: Verdict, *, released: bool = False) -> str | None:
    """Why nothing may be typed now. A release overrides a limit or an unknown screen, and never a dialog."""
    if verdict.state == "approval":
        return "is waiting for an approval"
    if verdict.state in ("blocked", "dead"):
        return verdict.note or ("shows a dialog" if verdict.state == "blocked" else "has ended")
    if verdict.state == "limited" and verdict.covered:
        return "shows a usage-limit dialog"
    if verdict.state in ("limited", "unknown") and not released:
        return "is rate-limited" if verdict.state == "limited" else "shows a screen that no rule knows"
    if verdict.state in ("starting", "working"):
        return f"is {verdict.state}"
    return "has half-typed text in its input box" if verdict.draft else None


@dataclass
class Delivery:
    tmux: Tmux
    profile: Profile
    pane: Pane
    text: str
    released: bool
    # Called just before the paste, to record the attempt durably. False calls the delivery off.
    begin: Callable[[], bool]
    # Whether the CLI has reported the prompt, by hook or transcript. None if it never will.
    reported: Callable[[], bool] | None

    async def run(self, expected: Frame) -> Outcome | None:
        """`expected` is the frame that was judged idle. None means: nothing happened, try again later."""
        before = await self._look()
        if before is None or (not self.profile.input_box and before.screen.lines != expected.screen.lines):
            return None
        if obstacle(self._judge(before), released=self.released):
            return None
        if problem := _line_mode_problem(self.pane.tty, self.text):
            return Outcome("failed", problem)
        if not self.begin():
            return None
        if not await asyncio.to_thread(self.tmux.paste, self.pane, self.text):
            return Outcome("failed", "its pane ended before the paste")
        await asyncio.sleep(self.profile.typing.enter_delay)
        for presses in range(_MAX_ENTERS):
            pressed_on = await self._press_enter(before, first=presses == 0)
            if isinstance(pressed_on, Outcome):
                return pressed_on
            if outcome := await self._confirm(pressed_on, echoed=pressed_on.screen.lines != before.screen.lines):
                return outcome
        return Outcome("uncertain", "the text was pasted, but Enter did not submit it")

    async def _look(self) -> Frame | None:
        frame = await asyncio.to_thread(self.tmux.frame, self.pane)
        return frame if frame and not frame.pane.dead else None

    def _judge(self, frame: Frame) -> Verdict:
        return classify(self.profile, frame.screen, Clues())

    def _is_dialog(self, verdict: Verdict) -> bool:
        if not self.profile.input_box and verdict.matched and _squeezed(verdict.matched) in _squeezed(self.text):
            return False  # only the echo of our own text
        return verdict.state in ("approval", "blocked") or (verdict.state == "limited" and verdict.covered)

    async def _press_enter(self, before: Frame, *, first: bool) -> Frame | Outcome:
        """Wait until the paste has landed, then press Enter on the very screen that was checked."""
        patience = _ECHO_SECONDS + len(self.text) / 50_000
        start, last = time.monotonic(), None
        while (waited := time.monotonic() - start) < patience + _CONFIRM_SECONDS:
            if (frame := await self._look()) is None:
                return Outcome("uncertain", "its pane ended after the paste")
            verdict = self._judge(frame)
            if not first and self.reported and self.reported():
                return Outcome("delivered")
            if self._is_dialog(verdict):
                return Outcome("uncertain", "a dialog opened after the paste, so Enter was not pressed")
            if self.profile.input_box:
                safe = verdict.state in ("idle", "limited") or (self.released and self._judge(before).covered)
                landed = bool(verdict.draft) or waited > patience
            else:
                safe = last is not None and last.screen == frame.screen
                landed = frame.screen != before.screen or waited > len(self.text) / 50_000
            # A dialog that opens after the look moves the cursor, and then tmux itself refuses the key.
            unmoved = "#{{==:#{{cursor_x}} #{{cursor_y}},{} {}}}".format(*frame.pane.cursor)
            if safe and landed and await asyncio.to_thread(self.tmux.press, self.pane, "Enter", provided=unmoved):
                return frame
            last = frame
            await asyncio.sleep(_LOOK_SECONDS)
        return Outcome("uncertain", "its screen did not come to rest after the paste, so Enter was not pressed")

    async def _confirm(self, pressed_on: Frame, *, echoed: bool) -> Outcome | None:
        """None if the Enter was plainly ignored, which is the one case in which another is safe."""
        start, draft = time.monotonic(), self._judge(pressed_on).draft
        while (waited := time.monotonic() - start) < _CONFIRM_SECONDS:
            await asyncio.sleep(_LOOK_SECONDS if waited < 1 else 4 * _LOOK_SECONDS)
            if self.reported and self.reported():
                return Outcome("delivered")
            if (frame := await self._look()) is None:
                return Outcome("uncertain", "its pane ended after Enter")
            verdict = self._judge(frame)
            if not self.profile.input_box:
                if frame.screen != pressed_on.screen:
                    return Outcome("delivered")
                if waited > _ENTER_SECONDS and echoed:
                    return None
            elif verdict.draft or verdict.covered:
                if waited > _ENTER_SECONDS and verdict.draft and verdict.state != "working":
                    return None
                if verdict.covered and verdict.state != "unknown" and self.reported is None:
                    return Outcome("delivered")
            elif verdict.state == "working" or (draft and self.reported is None):
                return Outcome("delivered")
        return Outcome("uncertain", "Enter was pressed, but nothing confirmed the prompt")


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _line_mode_problem(tty: str, text: str) -> str | None:
    """A terminal in line mode silently drops the end of a long line."""
    if max(map(len, text.encode().split(b"\n"))) <= _LINE_MODE_BYTES:
        return None
    try:
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        line_mode = termios.tcgetattr(descriptor)[3] & termios.ICANON
    finally:
        os.close(descriptor)
    problem = f"it reads in line mode, which cuts a line at {_LINE_MODE_BYTES:,} bytes. Break the long lines"
    return problem if line_mode else None
