"""A remote pane's screen. It is presence, sent only while someone watches, and is outside text to its viewer."""

import time
from collections.abc import Collection, Mapping

from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.roster import Agent
from cockpit.errors import Refused
from cockpit.lab import presence
from cockpit.lab.lab import Lab
from cockpit.ledger.events import sha256_hex
from panes.screen import Screen

WATCH_SECONDS = 6
_RENEW_SECONDS = WATCH_SECONDS / 3
_ASK_SECONDS = 0.25
_FIRST_FRAME_SECONDS = 10
_MOST_CHARACTERS = 512 * 1024


class Viewer:
    """Whoever keeps calling `look` is watching."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._asked: dict[str, float] = {}
        self._blank: dict[str, str] = {}

    def look(self, agent: Agent) -> Screen | str:
        """Its screen, or else why there is none. That is empty while the first frame is on its way."""
        lab, now = self._lab, time.monotonic()
        frame = heartbeat.hear_from(lab, placement.host_of(agent), _topic("frame", agent))
        if now >= self._asked.get(agent.launch, 0):
            self._asked[agent.launch], self._blank[agent.launch] = now + _RENEW_SECONDS, _obstacle(lab, agent)
            if not self._blank[agent.launch]:
                # A host that is sending looks again by itself, and a bell wakes every host.
                presence.say(lab, _topic("watch", agent), True, seconds=WATCH_SECONDS, wake=frame is None)
        return Screen(frame[:_MOST_CHARACTERS]) if isinstance(frame, str) else self._blank[agent.launch]

    def await_screen(self, agent: Agent) -> Screen:
        deadline = time.monotonic() + _FIRST_FRAME_SECONDS
        while isinstance(seen := self.look(agent), str):
            if seen or time.monotonic() > deadline:
                where = placement.host_name(self._lab, agent)
                raise Refused("NOT_WATCHABLE", seen or f"{where} sent no frame of {agent.name}. Try again.")
            time.sleep(0.05)
        return seen


def _obstacle(lab: Lab, agent: Agent) -> str:
    where, said = placement.host_name(lab, agent), heartbeat.latest(lab, placement.host_of(agent))
    if agent.stopped or (said and not said.running):
        return f"{agent.name} is not running on {where}. Bring it back there with `cockpit session resume`."
    if fault := heartbeat.clock_fault(lab, placement.host_of(agent)):
        return f"{agent.name}'s pane can't be shown: {fault}. {heartbeat.SET_CLOCKS}"
    if said is None:
        return f"{where} is unreachable, so {agent.name}'s pane can't be shown. It returns when that host does."
    return "" if "watching" in said.takes else f"{heartbeat.refusal(where, 'watching')}."


class Camera:
    """The owning host's side."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._watched: set[str] = set()
        self._ask_due = 0.0
        # By topic: what was sent, and when.
        self._sent: dict[str, tuple[str, float]] = {}

    def serve(self, agents: Collection[Agent], screens: Mapping[str, Screen], now: float) -> float | None:
        """Returns a time at which to be called again."""
        lab, rushed = self._lab, now < self._ask_due
        if not rushed:
            self._ask_due = now + _ASK_SECONDS
            self._watched = presence.topics(lab, "watch-") if lab.settings.team.remote_watching else set()
        shown = {
            _topic("frame", agent): screens[agent.name].capture[:_MOST_CHARACTERS]
            for agent in agents
            if _topic("watch", agent) in self._watched and agent.name in screens
        }
        for topic in self._sent.keys() - shown.keys():
            presence.unsay(lab, topic)
            del self._sent[topic]
        for topic, capture in shown.items():
            sent, at = self._sent.get(topic, (None, 0.0))
            if capture != sent or now >= at + _RENEW_SECONDS:
                presence.say(lab, topic, capture, seconds=WATCH_SECONDS, wake=False)
                self._sent[topic] = capture, now
        # What woke the caller may have been a new viewer, whom it was too soon to look for.
        return self._ask_due if rushed else now + _RENEW_SECONDS if shown else None


def _topic(kind: str, agent: Agent) -> str:
    return f"{kind}-{sha256_hex(ascii((agent.name, agent.launch)).encode())[:24]}"
