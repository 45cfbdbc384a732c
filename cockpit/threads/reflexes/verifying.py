"""Verify: a tool's result before its agent reads it, and an agent's claims as they enter the ledger."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.deltas import Delta
from cockpit.reflexes import calls
from cockpit.reflexes.pulse.loops import fingerprint
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.reflexes.verify import claims, results
from cockpit.threads.directory import state_of
from cockpit.threads.reflexes.acting import Reflex, tell

if TYPE_CHECKING:
    from cockpit.threads.reflexes.scene import Effect, Scene

POLICY = "verify-2"
_NAMED = 5


class CheckRan(Body):
    """The actor ran tests, a build or a linter."""

    KIND = "reflex.check_ran"
    check: str
    command: str
    outcome: str
    summary: str


class Checks(Fold):
    READS = (CheckRan,)

    def __init__(self) -> None:
        super().__init__()
        # By agent, then by check.
        self.latest: dict[str, dict[str, claims.Run]] = {}
        self.last_seq: dict[str, int] = {}

    def apply(self, event: Event, body: CheckRan) -> None:
        self.latest.setdefault(event.actor, {})[body.check] = claims.Run(body.command, body.outcome, body.summary)
        self.last_seq[event.actor] = event.seq


def after_tool(scene: "Scene") -> "Effect | None":
    from cockpit.threads.reflexes import tool_calls

    lab, agent, call = scene.lab, scene.agent, scene.call
    if not call.command or tool_calls.writes(call) or call.input.get("run_in_background"):
        return None
    interrupted = bool(
        call.payload.get("is_interrupt") or (isinstance(call.response, dict) and call.response.get("interrupted"))
    )
    reading = results.read(call.command, masked(call.output[-results.END :]), call.failed, interrupted=interrupted)
    source = tool_calls.label(call)
    if reading.check:
        ran = CheckRan(check=reading.check, command=source, outcome=reading.outcome, summary=reading.summary)
        lab.ledger.append(ran, actor=agent.name, thread=agent.thread)
        if reading.outcome == "passed":
            calls.close(lab, agent.thread, agent.name, f"verify {reading.check}")
    if not reading.warnings:
        return None
    scene.record("warn", reading.warnings, {"source": source, "failed": call.failed}, policy=POLICY)
    return tool_calls.note(scene, f"Cockpit, on `{source[:60]}`: {' '.join(reading.warnings)}")


def hold_to_the_record(lab: Lab, thread: str, agent: Agent, text: str, deltas: Sequence[Delta], source: int) -> None:
    """`source` is the event that holds the text and deltas. They stand: the author and the operator are told."""
    checks = lab.ledger.fold(Checks, thread)
    if not (deltas or agent.name in checks.latest or claims.names_a_test(text)):
        return
    artifact = state_of(lab, thread).seen_by(agent.name).artifact
    found = [(f"verify {check}", one) for check, one in claims.about_runs(text, checks.latest.get(agent.name, {}))]
    kills = (one for delta in deltas for one in claims.about_kill(delta, artifact))
    found += [("verify", one) for one in dict.fromkeys([*kills, *claims.about_experiments(text, artifact)])]
    if not found:
        return
    reasons, matter = [reason for _, reason in found[:_NAMED]], found[-1][0]
    # An author that only says the same again is not answered again, or the two could go on for ever.
    facts = sorted({reason.rpartition("', but ")[2] for reason in reasons})
    once = f"verify:{thread}:{agent.name}:{checks.last_seq.get(agent.name)}:{fingerprint(str(facts), exact=True)}"
    if lab.ledger.find(once):
        return
    reflex = Reflex(lab, "verify", POLICY, agent.name, thread)
    decision = reflex.record("contradicted", reasons, {"source": f"event {source}", "event": source}, once=once)
    if reflex.active:
        reflex.call_operator(matter, f"is contradicted by the record: {reasons[-1]}", decision)
        listed = "\n".join(f"- {reason}." for reason in reasons)
        advice = "Check it, and correct what you said. If you are right, say what shows it."
        tell(lab, thread, agent, f"The lab's record does not bear out what you wrote:\n\n{listed}\n\n{advice}")
