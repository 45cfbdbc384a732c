"""What the reflexes do away from a tool hook: record a decision, tell an agent, call the operator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.reflexes.calls import OperatorCalled
from cockpit.reflexes.decisions import ReflexDecided, record
from cockpit.reflexes.judge import Judgment
from cockpit.threads import sending
from cockpit.threads.directory import state_of

# Of a prompt that a reflex wrote. It is no new task.
PURPOSE = "reflex"


@dataclass(frozen=True)
class Reflex:
    """One reflex, at work for one agent."""

    lab: Lab
    name: str
    policy: str
    agent: str
    thread: str | None

    @property
    def active(self) -> bool:
        return self.lab.usable_settings.reflexes.mode(self.name) == "active"

    def record(
        self,
        verdict: str,
        reasons: Sequence[str],
        inputs: dict[str, Any],
        *,
        applied: bool = True,
        judgment: Judgment | None = None,
        once: str | None = None,
    ) -> int:
        """Returns the decision's id. `applied` is whether it would take effect if the reflex were active."""
        decided = ReflexDecided(
            reflex=self.name,
            mode=self.lab.usable_settings.reflexes.mode(self.name),
            agent=self.agent,
            verdict=verdict,
            reasons=list(reasons),
            inputs=inputs,
            policy=self.policy,
            applied=applied and self.active,
            judge=judgment.to_json() if judgment else None,
        )
        return record(self.lab, self.thread, decided, once=once).seq

    def call_operator(self, matter: str, reason: str, decision: int) -> None:
        if self.active:
            called = OperatorCalled(agent=self.agent, matter=matter, reason=reason, decision=decision)
            self.lab.ledger.append(called, actor=COCKPIT, thread=self.thread, once=f"call:{decision}")


def tell(lab: Lab, thread: str, agent: Agent, text: str) -> None:
    sending.prompt(lab, thread, agent, text, COCKPIT, purpose=PURPOSE, round=state_of(lab, thread).round.number)
