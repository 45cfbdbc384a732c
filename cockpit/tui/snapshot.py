"""One consistent reading of a thread. The UI draws these and never touches the ledger."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from cockpit.tui.page import Page, Ref
from cockpit.tui.text import Spans, spans

if TYPE_CHECKING:
    from cockpit.agents.approvals import Approval
    from cockpit.agents.roster import Agent
    from cockpit.threads.attention import Need
    from panes.screen import Frame

Receipts = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class AgentView:
    name: str
    thread: str
    role: str
    kind: str
    has_pane: bool
    has_worktree: bool
    launch: str
    state: Spans
    responded: bool
    need: Need | None
    # Empty in a lab of one's own.
    host: str = ""
    remote: bool = False

    @property
    def awaits_keys(self) -> bool:
        """It shows a dialog that only typing into its pane can answer."""
        return self.need is not None and self.need.kind == "blocked" and not self.remote

    @classmethod
    def of(cls, agent: Agent, thread: str, state: Spans, responded: bool = False, need: Need | None = None) -> Self:
        spec, role = agent.spec, agent.roles.get(thread) or ""
        kind = kind_of(agent)
        return cls(agent.name, thread, role, kind, spec.pane, bool(spec.branch), agent.launch, state, responded, need)


@dataclass(frozen=True)
class Snapshot:
    thread: str
    question: str = ""
    progress: str = ""
    round: int = 1
    agents: tuple[AgentView, ...] = ()
    # Agents of other threads that need the operator.
    elsewhere: tuple[AgentView, ...] = ()
    approvals: tuple[Approval, ...] = ()
    # The latest broadcast's, by agent.
    receipts: Receipts = ()
    notices: tuple[str, ...] = ()
    round_done: bool = False
    closed: bool = False
    unsent_comments: int = 0
    # Empty while no test is open.
    next_test: Spans = ()
    # The messages that wait for the operator's acknowledgement.
    to_acknowledge: frozenset[int] = frozenset()
    # How the running debate stands.
    debate: str = ""
    # Whether `ask` started the thread; and if it has ended, its outcome and a line on that.
    asked: bool = False
    outcome: str = ""
    outcome_line: str = ""
    # What the key that accepts would do, such as "Apply the fix".
    acceptable: str = ""
    pages: dict[Ref, Page] = field(default_factory=dict)

    def agent(self, name: str) -> AgentView | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    @property
    def needy(self) -> list[AgentView]:
        return [agent for agent in (*self.agents, *self.elsewhere) if agent.need]


def kind_of(agent: Agent) -> str:
    return "scripted" if agent.spec.scripted else agent.spec.profile


def outline(thread: str, frames: Mapping[str, Frame]) -> Snapshot:
    """Only whose panes these are: enough to show them while the rest is loaded and read."""
    unknown = spans(("…", "muted"))
    agents = (
        AgentView(name, thread, "", "", True, False, one.pane.launch, unknown, False, None)
        for name, one in frames.items()
    )
    return Snapshot(thread, agents=tuple(agents))
