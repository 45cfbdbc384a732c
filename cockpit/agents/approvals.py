"""One queue for every CLI's permission dialogs."""

import hashlib
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cockpit.agents import controls, signals
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, observe
from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.ledger import Fold
from panes.dialogs import Choice, Request, read_request

_CLOSE_SECONDS = 3


class ApprovalDecided(Body):
    """Written before the key is sent."""

    KIND = "approval.decided"
    agent: str
    request_id: str
    request: str
    exact: str = ""
    key: str
    choice: str


class ApprovalLapsed(Body):
    """The dialog changed between the decision and its key, so the key was not sent."""

    KIND = "approval.lapsed"
    agent: str
    request_id: str


class _Decisions(Fold):
    READS = (ApprovalDecided,)

    def __init__(self) -> None:
        super().__init__()
        self.count: Counter[str] = Counter()

    def apply(self, event: Event, body: ApprovalDecided) -> None:
        self.count[body.agent] += 1


@dataclass(frozen=True)
class Approval:
    id: str
    agent: str
    thread: str
    since: float
    request: Request
    # The whole command or change, where a hook reported it.
    exact: str

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "agent": self.agent,
            "thread_id": self.thread,
            "request": self.request.text,
            "exact": self.exact,
            "choices": [asdict(choice) for choice in self.request.choices],
        }


def pending(lab: Lab, agents: Sequence[Agent], sightings: Mapping[str, Sighting] | None = None) -> list[Approval]:
    """Oldest first."""
    sightings = observe(lab, agents) if sightings is None else sightings
    asking = [(agent, sightings[agent.name]) for agent in agents if sightings[agent.name].state == "approval"]
    found = [_approval(lab, agent, sighting.dialog, sighting.since) for agent, sighting in asking]
    return sorted(found, key=lambda approval: approval.since)


def answer(lab: Lab, approval_id: str, wanted: str, actor: str) -> tuple[Approval, Choice]:
    """Read the screen again, check that it is still this request, and send the one key for the choice."""
    name = approval_id.rpartition(":")[0]
    if not name:
        raise CockpitError("BAD_APPROVAL", f"{approval_id!r} is not a request's id. `cockpit approvals` lists them.")
    agent = lab.ledger.fold(Roster).get(name)
    with locked(lab.run / "approvals" / f"{agent.name}.lock", seconds=10):
        frame, verdict = controls.look(lab, agent)
        approval = _approval(lab, agent, verdict.tail, 0)
        if verdict.state != "approval" or approval.id.casefold() != approval_id.casefold():
            raise _stale(agent)
        choice = _choose(approval, wanted)
        decided = ApprovalDecided(
            agent=agent.name,
            request_id=approval.id,
            request=approval.request.text,
            exact=approval.exact,
            key=choice.key,
            choice=choice.label,
        )
        lab.ledger.append(decided, actor=actor, thread=agent.thread)
        if not _showing(lab, agent, approval.request) or not lab.tmux.press(frame.pane, choice.key):
            lab.ledger.append(
                ApprovalLapsed(agent=agent.name, request_id=approval.id), actor=actor, thread=agent.thread
            )
            raise _stale(agent)
        # Still under the lock, so that a second answer can't land on a dialog that is about to close.
        deadline = time.monotonic() + _CLOSE_SECONDS
        while _showing(lab, agent, approval.request) and time.monotonic() < deadline:
            time.sleep(0.03)
    return approval, choice


def _approval(lab: Lab, agent: Agent, dialog: str, since: float) -> Approval:
    request, signal = read_request(dialog), signals.latest(lab, agent)
    # The count of decisions tells a request from an identical one that follows it.
    identity = f"{agent.launch}:{request.fingerprint}:{lab.ledger.fold(_Decisions).count[agent.name]}"
    exact = signal.text if signal and signal.kind == "approval" and _agrees(signal.text, request.text) else ""
    approval_id = f"{agent.name}:{hashlib.sha256(identity.encode()).hexdigest()[:6]}"
    return Approval(approval_id, agent.name, agent.thread, since, request, exact)


def _agrees(exact: str, shown: str) -> bool:
    """A hook may be about another request than the one on screen, so its text must appear there."""
    lines = [
        "".join(line.lstrip("+-").split()) for line in exact.splitlines() if not line.startswith(("+++", "---", "@@"))
    ]
    lines = [line[:200] for line in lines if line and not line.startswith(("Index:", "===="))]
    squeezed = "".join(shown.split())
    return bool(lines) and (lines[0] in squeezed or lines[-1] in squeezed)


def _showing(lab: Lab, agent: Agent, request: Request) -> bool:
    try:
        _, verdict = controls.look(lab, agent)
    except Refused:
        return False
    return verdict.state == "approval" and read_request(verdict.tail).fingerprint == request.fingerprint


def _choose(approval: Approval, wanted: str) -> Choice:
    """By number; or `yes` for the first choice, which allows once, and `no` for the one that refuses."""
    choices = approval.request.choices
    words = {"yes": [c for c in choices[:1] if not c.refuses], "no": [c for c in choices if c.refuses]}
    if matching := words.get(wanted.lower()) or [choice for choice in choices if choice.key == wanted]:
        return matching[0]
    listed = "; ".join(f"{choice.key} {choice.label}" for choice in choices)
    raise CockpitError("BAD_CHOICE", f"{wanted!r} is not one of {approval.agent}'s choices. Give its number: {listed}.")


def _stale(agent: Agent) -> Refused:
    cause = f"{agent.name} no longer shows that request, so no key was sent."
    return Refused("APPROVAL_STALE", f"{cause} `cockpit approvals` lists what is waiting now.")
