"""One queue for every CLI's permission dialogs."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cockpit.agents import controls, signals
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, observe, profile_of
from cockpit.errors import CockpitError, Refused
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from panes import codex_calls
from panes.dialogs import Choice, Request, read_request

_CLOSE_SECONDS = 3
_SHOWN_DIGITS = 6


class ApprovalDecided(Body):
    """Written before the key is sent."""

    KIND = "approval.decided"
    agent: str
    request_id: str
    request: str
    exact: str = ""
    key: str
    choice: str
    # Their name, on whichever host they were.
    operator: str = ""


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
class Advice:
    """What the Gate makes of a request."""

    verdict: str
    reasons: tuple[str, ...]
    mode: str
    # The `seq` of its decision, if one was recorded.
    decision: int | None

    @property
    def heading(self) -> str:
        return f"The Gate says {self.verdict}" + (" (in shadow)" if self.mode == "shadow" else "")


@dataclass(frozen=True)
class Approval:
    id: str
    agent: str
    thread: str
    since: float
    request: Request
    # The whole command or change, where the CLI reported it.
    exact: str
    advice: Advice | None = None
    # Empty in a lab of one's own.
    host: str = ""

    @property
    def asker(self) -> str:
        return f"{self.agent}@{self.host}" if self.host else self.agent

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "agent": self.agent,
            "thread_id": self.thread,
            "host": self.host or None,
            "request": self.request.text,
            "exact": self.exact,
            "cut": self.request.cut,
            "choices": [asdict(choice) for choice in self.request.choices],
            "gate": asdict(self.advice) if self.advice else None,
        }


def pending(lab: Lab, agents: Sequence[Agent], sightings: Mapping[str, Sighting] | None = None) -> list[Approval]:
    """Oldest first."""
    sightings = observe(lab, agents) if sightings is None else sightings
    asking = [(agent, sightings[agent.name]) for agent in agents if sightings[agent.name].state == "approval"]
    found = [_approval(lab, agent, seen.dialog, seen.since, seen.exact) for agent, seen in asking]
    return sorted(found, key=lambda approval: approval.since)


def answer(
    lab: Lab, approval_id: str, wanted: str, actor: str, check: Callable[[Agent, Approval, Choice], None] | None = None
) -> tuple[Approval, Choice]:
    """Read the screen again, see that it is still this request, and send the choice's key, unless `check` raises."""
    name = approval_id.rpartition(":")[0]
    if not name:
        raise CockpitError("BAD_APPROVAL", f"{approval_id!r} is not a request's id. `cockpit approvals` lists them.")
    agent = lab.ledger.fold(Roster).get(name)
    with controls.keyboard(lab, agent):
        _let_dialog_wake(lab, agent)
        frame, verdict = controls.look(lab, agent)
        approval = _approval(lab, agent, verdict.tail, 0)
        if verdict.state != "approval" or not is_named(approval_id, approval):
            raise stale(agent)
        choice = choose(approval, wanted, profile_of(lab, agent).typing.refuse_key)
        if check:
            check(agent, approval, choice)
        decided = ApprovalDecided(
            agent=agent.name,
            request_id=approval.id,
            request=approval.request.text,
            exact=approval.exact,
            key=choice.key,
            choice=choice.label,
            operator=hosts.operator_now(lab, actor),
        )
        lab.ledger.append(decided, actor=actor, thread=agent.thread)
        if not _showing(lab, agent, approval.request) or not lab.tmux.press(frame.pane, choice.key):
            lab.ledger.append(
                ApprovalLapsed(agent=agent.name, request_id=approval.id), actor=actor, thread=agent.thread
            )
            raise stale(agent)
        # Still under the lock, so that a second answer can't land on a dialog that is about to close.
        _await_close(lab, agent, approval, choice)
    return approval, choice


def exact_text(lab: Lab, agent: Agent, dialog: str) -> str:
    """Return the whole command or change in a dialog, or "" if that isn't known. Only the agent's own host can tell."""
    request, text = read_request(dialog), ""
    if profile_of(lab, agent).replies.source == "codex-rollout":
        turn = placement.own_turn(lab, lab.ledger.fold(Prompts, agent.thread).of(agent.name))
        if turn and turn.transcript:
            text = codex_calls.exact_text(Path(turn.transcript), request, lab.root / agent.spec.cwd)
    if not text and (signal := signals.latest(lab, agent)) and signal.kind == "approval":
        text = signal.text if request.is_about(signal.text) else ""
    return text.encode(errors="replace").decode()


def _approval(lab: Lab, agent: Agent, dialog: str, since: float, told: str = "") -> Approval:
    request = read_request(dialog)
    exact = exact_text(lab, agent, dialog) if placement.is_local(lab, agent) else told
    # The count of decisions tells a request from an identical one that follows it.
    shown = f"{agent.launch}:{request.fingerprint}:{lab.ledger.fold(_Decisions).count[agent.name]}"
    # The exact text tells apart two requests that differ only in a part that the dialog leaves out.
    approval_id = f"{agent.name}:{_digest(shown)[:_SHOWN_DIGITS]}{_digest(exact)[:4] if exact else ''}"
    return Approval(approval_id, agent.name, agent.thread, since, request, exact)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def is_named(approval_id: str, approval: Approval) -> bool:
    """An id that was listed before the CLI's report came in lacks its last digits, and still holds."""
    current = approval.id.casefold()
    return approval_id.casefold() in (current, current[: len(approval.agent) + 1 + _SHOWN_DIGITS])


def is_same(one: str, other: str) -> bool:
    """Whether two ids are of one request, leaving aside the last digits."""
    length = one.rfind(":") + 1 + _SHOWN_DIGITS
    return one[:length].casefold() == other[:length].casefold()


def _let_dialog_wake(lab: Lab, agent: Agent) -> None:
    """Some CLIs ignore keys on a dialog that has only just opened."""
    if delay := profile_of(lab, agent).typing.answer_delay:
        sighting = observe(lab, [agent])[agent.name]
        age = time.time() - sighting.since if sighting.state == "approval" else 0
        time.sleep(min(delay, max(0, delay - age)))


def _await_close(lab: Lab, agent: Agent, approval: Approval, choice: Choice) -> None:
    deadline = time.monotonic() + _CLOSE_SECONDS
    while _showing(lab, agent, approval.request):
        if time.monotonic() > deadline:
            cause = (
                f"{agent.name} was sent the key {choice.key}, but still shows that request, or another just like it."
            )
            raise Refused("APPROVAL_UNCONFIRMED", f"{cause} Look with `cockpit approvals`, and answer again.")
        time.sleep(0.03)


def _showing(lab: Lab, agent: Agent, request: Request) -> bool:
    try:
        _, verdict = controls.look(lab, agent)
    except Refused:
        return False
    return verdict.state == "approval" and read_request(verdict.tail).fingerprint == request.fingerprint


def choose(approval: Approval, wanted: str, refuse_key: str | None) -> Choice:
    """By number; or `yes` for the first choice, which allows once, and `no` for the one that refuses."""
    choices = approval.request.choices
    refusals = [choice for choice in choices if choice.refuses] + ([Choice(refuse_key, "No")] if refuse_key else [])
    words = {"yes": [choice for choice in choices[:1] if not choice.refuses], "no": refusals}
    if matching := words.get(wanted.lower()) or [choice for choice in choices if choice.key == wanted]:
        return matching[0]
    listed = "; ".join(f"{choice.key} {choice.label}" for choice in choices)
    raise CockpitError("BAD_CHOICE", f"{wanted!r} is not one of {approval.agent}'s choices. Give its number: {listed}.")


def stale(agent: Agent) -> Refused:
    cause = f"{agent.name} no longer shows that request, so no key was sent."
    return Refused("APPROVAL_STALE", f"{cause} `cockpit approvals` lists what is waiting now.")
