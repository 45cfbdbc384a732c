"""An agent's state over time: since when, whether it is still starting, and whether it has stalled."""

import re
from dataclasses import dataclass, replace

from panes.classify import Clues, Verdict, classify
from panes.profile import Profile, SignalKind
from panes.screen import Frame

# CLIs redraw in steps and pause between tools, so a busy agent must look idle for this long to count as idle.
SETTLE_SECONDS = 0.15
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

    def see(self, frame: Frame, now: float) -> None:
        if self.frame is None or frame.screen.capture != self.frame.screen.capture:
            self.changed_at = now
            if (words := _MOTION.sub("", frame.screen.text)) != self._words or self.frame is None:
                self._words, self.progressed_at = words, now
        self.frame = frame

    def clues(self, now: float) -> Clues:
        kind, at = self.signal or (None, now)
        return Clues(kind, now - at, now - self.changed_at)

    def update(self, now: float) -> Verdict:
        verdict = self._judge(now)
        if self.verdict.state == "working" and verdict.state in ("idle", "unknown"):
            self._calm_since = self._calm_since or now
            if now - self._calm_since < SETTLE_SECONDS:
                return self.verdict
        self._calm_since = None
        if verdict.state != self.verdict.state or not self.since:
            self.since = self.launched_at if verdict.state == "starting" else now
        self.verdict = verdict
        return verdict

    def stalled(self, now: float, after: float) -> bool:
        return self.verdict.state == "working" and now - max(self.progressed_at, self.since) > after

    def next_look(self, now: float) -> float | None:
        """When the state may change with no change on screen."""
        times = [self.changed_at + rule.quiet_seconds for rule in self.profile.rule if rule.quiet_seconds]
        if self.signal:
            times += [self.signal[1] + rule.signal_seconds for rule in self.profile.rule if rule.signal_seconds]
        if self._calm_since:
            times.append(self._calm_since + SETTLE_SECONDS)
        return min((time for time in times if time > now), default=None)

    def _judge(self, now: float) -> Verdict:
        if self.frame is None:
            return self.verdict
        if self.frame.pane.dead:
            return Verdict("dead", note=self.frame.pane.ending)
        verdict = classify(self.profile, self.frame.screen, self.clues(now))
        young = now - self.launched_at < self.profile.launch.start_seconds
        if verdict.state == "unknown" and young and self.verdict.state == "starting":
            return replace(verdict, state="starting")
        return verdict
