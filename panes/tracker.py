"""An agent's state over time: since when, whether it is still starting, and whether it has stalled."""

import math
import re
from dataclasses import dataclass, field, replace

from panes.classify import Clues, Verdict
from panes.echo import RestingLine, classify_past_echo
from panes.profile import Profile, SignalKind
from panes.screen import Frame

# CLIs redraw in steps and pause between tools, so a busy agent must look idle for this long to count as idle.
SETTLE_SECONDS = 0.15
# A look at the very moment at which a rule starts or stops firing could round either way.
_MARGIN_SECONDS = 0.001
# Spinners and timers move while nothing happens.
_MOTION = re.compile(r"[\d\W_]+")


@dataclass
class Tracker:
    """Times are seconds since the epoch, given by the caller."""

    profile: Profile
    launched_at: float
    verdict: Verdict = Verdict("starting")  # noqa: RUF009
    since: float = 0
    frame: Frame | None = None
    changed_at: float = 0
    progressed_at: float = 0
    signal: tuple[SignalKind, float] | None = None
    _words: str = ""
    _calm_since: float | None = None
    # The end of what was lately typed into it, which a program with no input box leaves on screen.
    sent: str = ""
    _resting: RestingLine = field(default_factory=RestingLine)
    # What the last verdict rested on, and until when it holds if none of that changes.
    _grounds: tuple[object, ...] = ()
    _judged = Verdict("starting")
    _holds_until: float = 0
    _ready: bool = False
    _idle_since: float | None = None

    def see(self, frame: Frame, now: float) -> None:
        if self.frame is None or frame.screen.capture != self.frame.screen.capture:
            # A first look may come long after the last output, and then the screen has been still since.
            self.changed_at = now if self.frame or not frame.pane.active_at else min(now, frame.pane.active_at + 1)
            if (words := _MOTION.sub("", frame.screen.text)) != self._words or self.frame is None:
                self._words, self.progressed_at = words, now
        self.frame = frame

    def took_prompt(self) -> None:
        self._resting, self._grounds = RestingLine(trusted=True), ()

    def clues(self, now: float) -> Clues:
        kind, at = self.signal or (None, now)
        return Clues(kind, now - at, now - self.changed_at)

    def update(self, now: float) -> Verdict:
        grounds = (self.frame, self.signal, self.profile, self.sent)
        if grounds != self._grounds or now >= self._holds_until or self.verdict.state == "starting":
            self._grounds, self._judged = grounds, self._judge(now)
            self._holds_until = self.next_look(now) or math.inf
        verdict = self._judged if self._ready else self._while_settling(self._judged, now)
        if self.verdict.state == "working" and verdict.state in ("idle", "unknown"):
            self._calm_since = self._calm_since or now
            if now - self._calm_since < SETTLE_SECONDS:
                return self.verdict
        self._calm_since = None
        if verdict.state != self.verdict.state or not self.since:
            began = now if self.since else self.changed_at
            self.since = self.launched_at if verdict.state == "starting" else began
        self.verdict = verdict
        return verdict

    def stalled(self, now: float, after: float) -> bool:
        return self.verdict.state == "working" and now - max(self.progressed_at, self.since) > after

    def next_look(self, now: float) -> float | None:
        """When the state may change with no change on screen."""
        times = [self.changed_at + rule.quiet_seconds for rule in self.profile.rule if rule.quiet_seconds]
        if self.signal:
            times += [self.signal[1] + rule.signal_seconds for rule in self.profile.rule if rule.signal_seconds]
        if self._idle_since and not self._ready:
            times.append(self._idle_since + self.profile.launch.settle_seconds)
        if self._calm_since:
            times.append(self._calm_since + SETTLE_SECONDS)
        return min((time + _MARGIN_SECONDS for time in times if time + _MARGIN_SECONDS > now), default=None)

    def _while_settling(self, verdict: Verdict, now: float) -> Verdict:
        """A CLI may draw its first input box before it is ready, and then cover it or load a conversation."""
        self._idle_since = (self._idle_since or self.changed_at) if verdict.state == "idle" else None
        if self._idle_since and now < self._idle_since + self.profile.launch.settle_seconds:
            return replace(verdict, state="starting")
        self._ready = verdict.state in ("idle", "working", "approval", "limited")
        return verdict

    def _judge(self, now: float) -> Verdict:
        if self.frame is None:
            return self.verdict
        if self.frame.pane.dead:
            return Verdict("dead", note=self.frame.pane.ending)
        screen = self.frame.screen
        # A program that waits at the end of a line is asking, even in words that it was sent.
        sent = self.sent if self.frame.pane.cursor[1] >= len(screen.lines) else ""
        verdict = classify_past_echo(self.profile, screen, self.clues(now), sent)
        if (
            verdict.state == "idle"
            and not (self.profile.input_box or verdict.draft)
            and self._resting.has_grown(self.frame)
        ):
            return Verdict("unknown", note="may have half-typed text on its last line")
        if verdict.state == "starting" and now - self.changed_at > self.profile.launch.start_seconds:
            return replace(verdict, state="unknown", note="has not finished starting")
        young = now - self.launched_at < self.profile.launch.start_seconds
        if verdict.state == "unknown" and young and self.verdict.state == "starting":
            return replace(verdict, state="starting")
        return verdict
