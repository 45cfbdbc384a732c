"""Takes in the files that the hooks drop. Where a transcript tells more, a hook only points to it."""

from dataclasses import dataclass, replace

from cockpit.agents import signals, supervision
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.mail.messages import MAX_MESSAGE_BYTES
from cockpit.mail.outbox import Dropped
from cockpit.threads.following import Follower, Hooked
from panes.signals import Signal
from panes.transcript_search import FORMATS

# A payload holds the reply as escaped JSON, and Gemini's holds it twice.
_MAX_SIGNAL_BYTES = 16 * MAX_MESSAGE_BYTES
# How long the end of a first turn waits for its transcript to appear.
_TRANSCRIPT_SECONDS = 1.5


@dataclass
class HookIntake:
    _lab: Lab
    _follower: Follower

    def read(self, dropped: Dropped) -> tuple[Agent | None, Hooked | None]:
        """Return its agent, unless it must wait; and its signal, unless the profile has no use for that hook."""
        lab = self._lab
        if (agent := lab.ledger.fold(Roster).find(dropped.sender)) is None or not placement.is_local(lab, agent):
            raise CockpitError("BAD_SIGNAL", f"{dropped.sender} is not on the roster here, so its hook can't be read.")
        try:
            profile = lab.profiles.get(agent.spec.profile)
        except CockpitError:
            return None, None  # it waits for the profile to be mended
        if (data := dropped.read(_MAX_SIGNAL_BYTES)) is None:
            return None, None
        launch, signal = signals.read_signal(profile, data, dropped.status.st_mtime)
        return agent, Hooked(agent.name, launch, signal) if signal else None

    def take(self, dropped: Dropped) -> bool:
        """Enter the signal and remove its file. False if it must wait."""
        agent, hooked = self.read(dropped)
        if agent is None:
            return False
        signal, latest = hooked.signal if hooked else None, signals.latest_path(self._lab, agent.name)
        # A subagent's approval is shown in the agent's own pane.
        if signal and signal.kind != "approval" and self._follower.is_inner(agent, signal):
            dropped.path.unlink()
            return True
        if signal and not self._enter(agent, signal, dropped):
            return False
        latest.parent.mkdir(exist_ok=True)
        if signal and (signal.kind in ("submitted", "approval") or self._follower.hears(agent, signal)):
            dropped.path.replace(latest)
        else:
            latest.unlink(missing_ok=True)
            dropped.path.unlink()
        return True

    def _enter(self, agent: Agent, signal: Signal, dropped: Dropped) -> bool:
        """Enter what a hook tells that the transcript does not, or not as soon. False if it must wait to see."""
        from cockpit.threads import turns

        lab, is_heard = self._lab, self._follower.hears(agent, signal)
        source = lab.profiles.get(agent.spec.profile).replies.source
        has_transcript = source in FORMATS and signal.transcript.endswith(".jsonl")
        if signal.kind == "submitted" and has_transcript:
            unseen = lab.ledger.fold(Prompts, agent.thread).of(agent.name).unseen
            if any(prompt.id in signal.prompts[:1] for prompt in unseen):
                signal = replace(signal, turn=signal.turn or signal.prompts[0])
            elif is_heard or not signal.turn:
                return True
        elif signal.kind in ("finished", "failed") and has_transcript:
            # The hook has only the turn's last message, and a hook of the user's may yet send the agent back.
            if is_heard:
                return True
            if dropped.age() < _TRANSCRIPT_SECONDS and supervision.is_running(lab):
                return False
        turns.record_signal(lab, agent, signal, "hook", f"signal:{agent.name}/{dropped.name}")
        return True
