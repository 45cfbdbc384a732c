"""Types one prompt into a pane: look, paste, look again, press Enter, and confirm."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from panes.classify import Clues, Verdict, obstacle
from panes.echo import classify_past_echo, without_echo
from panes.framing import holds_paste
from panes.profile import Profile
from panes.screen import Frame, Pane, Screen
from panes.terminal import at_shell, fit_for_terminal, in_line_mode
from panes.tmux import Tmux, is_unmoved

_LOOK_SECONDS = 0.05
_ECHO_SECONDS = 1.5
_ENTER_SECONDS = 1.2
_CONFIRM_SECONDS = 10
# The one way to be uncertain that leaves no pasted text behind.
UNCONFIRMED = "Enter was pressed, but nothing confirmed the prompt"
# After these two, the text may be in the input box, and has not been submitted.
COVERED = "a dialog opened after the paste, so Enter was not pressed"
UNSETTLED = "its screen did not come to rest after the paste, so Enter was not pressed"
_MAX_ENTERS = 3
_CHARACTERS_A_SECOND = 50_000


@dataclass(frozen=True)
class Outcome:
    """`failed` means that nothing was typed."""

    status: Literal["delivered", "uncertain", "failed"]
    reason: str = ""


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
    # What was typed into the pane before, whose echo may still be on screen.
    earlier: str = ""
    # The agent is a shell by design. For any other, a shell means that its program has ended.
    shell: bool = False

    async def run(self, expected: Frame) -> Outcome | None:
        """`expected` is the frame that was judged idle. None means: nothing was typed, try again later."""
        boxed = bool(self.profile.input_box)
        before = await self._look()
        if before is None or (not boxed and _shown(before) != _shown(expected)):
            return None
        if obstacle(self._judge(before.screen, self.earlier), released=self.released):
            return None
        if not self.shell and at_shell(before.pane):
            return Outcome("failed", "its program has exited to a shell, which would run the prompt; restart it")
        text = fit_for_terminal(before.pane, self.text)
        if not self.begin():
            return None
        # Without paste markers, a carriage return would submit each line by itself.
        if not await asyncio.to_thread(
            self.tmux.paste, self.pane, text, line_feeds=not boxed, provided=is_unmoved(before.pane)
        ):
            return None
        await asyncio.sleep(self.profile.typing.enter_delay)
        return await self._submit(before)

    async def finish(self) -> Outcome | None:
        """Submit a paste that never had its Enter. None means that the input box does not show it now."""
        frame = await self._look()
        if frame is None or not holds_paste(self._judge(frame.screen).draft, self.text):
            return None
        return await self._submit(frame)

    async def _submit(self, before: Frame) -> Outcome:
        tried: list[list[str]] = []
        for presses in range(_MAX_ENTERS):
            # If Enter changes the text each time, the user has bound it to a new line.
            rebound = presses == _MAX_ENTERS - 1 and tried[0] != tried[-1]
            keys = self.profile.typing.other_submit_keys if rebound else ()
            pressed_on = await self._press_enter(before, keys or ("Enter",), first=presses == 0)
            if isinstance(pressed_on, Outcome):
                return pressed_on
            if outcome := await self._confirm(pressed_on, echoed=pressed_on.screen.lines != before.screen.lines):
                return outcome
            tried.append(pressed_on.screen.lines)
        return Outcome("uncertain", "the text was pasted, but Enter did not submit it")

    async def _look(self) -> Frame | None:
        frame = await asyncio.to_thread(self.tmux.frame, self.pane)
        return frame if frame and not frame.pane.dead else None

    def _judge(self, screen: Screen, sent: str | None = None) -> Verdict:
        sent = f"{self.earlier}\n{self.text}" if sent is None else sent
        return classify_past_echo(self.profile, screen, Clues(), sent)

    def _shows_dialog(self, screen: Screen, before: Screen) -> bool:
        verdicts = [self._judge(screen)]
        # A question that came just before the paste has our text after it.
        if not self.profile.input_box and (bare := without_echo(screen, self.text)).text != before.text:
            verdicts.append(self._judge(bare))
        return any(one.state in ("approval", "blocked") or (one.state == "limited" and one.covered) for one in verdicts)

    async def _press_enter(self, before: Frame, keys: Sequence[str], *, first: bool) -> Frame | Outcome:
        """Wait until the paste has landed, then press Enter on the very screen that was checked."""
        reading_time = len(self.text) / _CHARACTERS_A_SECOND
        start, last = time.monotonic(), None
        while (waited := time.monotonic() - start) < reading_time + _ECHO_SECONDS + _CONFIRM_SECONDS:
            if (frame := await self._look()) is None:
                return Outcome("uncertain", "its pane ended after the paste")
            verdict = self._judge(frame.screen)
            if not first and self.reported and self.reported():
                return Outcome("delivered")
            if self._shows_dialog(frame.screen, before.screen):
                return Outcome("uncertain", COVERED)
            if self.profile.input_box:
                blind = self.released and self._judge(before.screen).covered
                safe = verdict.state in ("idle", "limited") or blind
                # A CLI that has not shown the paste is busy, and could read an Enter after it has opened a dialog.
                must_show = self.profile.typing.framed and not blind
                landed = bool(verdict.draft) or (not must_show and waited > reading_time + _ECHO_SECONDS)
                if not first and not verdict.draft and not verdict.covered:
                    return Outcome("delivered")  # it took the earlier Enter after all
            else:
                safe = last is not None and last.screen == frame.screen
                landed = frame.screen != before.screen or waited > reading_time
            if safe and landed and await self._enter(frame, keys):
                return frame
            last = frame
            await asyncio.sleep(_LOOK_SECONDS)
        return Outcome("uncertain", UNSETTLED)

    async def _enter(self, checked: Frame, keys: Sequence[str]) -> bool:
        return await asyncio.to_thread(self.tmux.press, self.pane, *keys, provided=is_unmoved(checked.pane))

    async def _confirm(self, pressed_on: Frame, *, echoed: bool) -> Outcome | None:
        """None if the Enter was plainly ignored, which is the one case in which another is safe."""
        start, had_draft = time.monotonic(), bool(self._judge(pressed_on.screen).draft)
        while (waited := time.monotonic() - start) < _CONFIRM_SECONDS:
            await asyncio.sleep(_LOOK_SECONDS if waited < 1 else 4 * _LOOK_SECONDS)
            if self.reported and self.reported():
                return Outcome("delivered")
            frame = await asyncio.to_thread(self.tmux.frame, self.pane)
            if frame is None or frame.pane.dead:
                # As a program does that reads one prompt, or is told to quit.
                finished = frame is not None and frame.pane.ending == "exited with status 0"
                return Outcome("delivered") if finished else Outcome("uncertain", "its pane ended after Enter")
            verdict, changed = self._judge(frame.screen), frame.screen != pressed_on.screen
            overdue = waited > _ENTER_SECONDS
            if not self.profile.input_box:
                if changed and not _only_a_new_line(pressed_on, frame):
                    return Outcome("delivered")
                # A cursor at the margin may belong to a program that took the prompt and is thinking in silence.
                if overdue and echoed and (not changed or frame.pane.cursor[0]):
                    return None
            elif verdict.draft:
                if overdue and verdict.state != "working":
                    return None
            elif verdict.covered:
                # Only a turn asks for an approval. Any other dialog may have taken the Enter.
                if verdict.state != "unknown" and (self.reported is None or (overdue and verdict.state == "approval")):
                    return Outcome("delivered")
            elif verdict.state == "working" or (
                (had_draft and overdue) if self.reported else (had_draft or (changed and overdue))
            ):
                return Outcome("delivered")
        return Outcome("uncertain", UNCONFIRMED)


def _only_a_new_line(before: Frame, after: Frame) -> bool:
    """Enter moved the cursor and no more, in a program that may have taken it as part of the text."""
    (old, old_title), (new, new_title) = _shown(before), _shown(after)
    moved_down = after.pane.cursor[1] >= len(new) > 0
    return moved_down and new in (old, old[1:]) and old_title == new_title and not in_line_mode(after.pane)


def _shown(frame: Frame) -> tuple[list[str], str]:
    return frame.screen.lines, frame.screen.title
