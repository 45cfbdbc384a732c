"""What a reflex's handler is given at a tool hook, and what it may hand back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.lab.settings import Mode
from cockpit.ledger.events import Event
from cockpit.reflexes.decisions import ReflexDecided, record
from cockpit.reflexes.judge import Judge, Judgment, judge_for
from panes.profile import Tools
from panes.tool_hooks import ToolCall, can_replace


@dataclass(frozen=True)
class Effect:
    """It reaches the agent only if the reflex is active."""

    # After a tool: what the agent reads in place of the output. The next handler is given it.
    output: str | None = None
    # After a tool: a note that the agent reads beside the output.
    context: str = ""
    # Before a tool: `deny`, `ask` or `approve`, and why.
    verdict: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Scene:
    lab: Lab
    agent: Agent
    reflex: str
    mode: Mode
    tools: Tools
    call: ToolCall
    # The tool's output as earlier handlers left it. `call.output` is the original.
    output: str

    @property
    def active(self) -> bool:
        return self.mode == "active"

    @property
    def can_replace(self) -> bool:
        """Whether the CLI would take a replacement for this output."""
        return can_replace(self.tools, self.call)

    @property
    def judge(self) -> Judge | None:
        return judge_for(self.lab.root, self.lab.settings.reflexes)

    def record(
        self,
        verdict: str,
        reasons: Sequence[str],
        inputs: dict[str, Any],
        *,
        policy: str,
        applied: bool = True,
        judgment: Judgment | None = None,
    ) -> Event:
        """`applied` is whether it would take effect if the reflex were active."""
        decided = ReflexDecided(
            reflex=self.reflex,
            mode=self.mode,
            agent=self.agent.name,
            verdict=verdict,
            reasons=list(reasons),
            inputs=inputs,
            policy=policy,
            applied=applied and self.active,
            judge=judgment.to_json() if judgment else None,
        )
        return record(self.lab, self.agent.thread, decided)
