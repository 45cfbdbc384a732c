"""Who is in the lab: each agent's profile, threads, roles and latest launch."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from cockpit.errors import CockpitError
from cockpit.lab.names import is_name, spelled
from cockpit.ledger.events import Body, Event, epoch_seconds
from cockpit.ledger.folds import Fold

MAX_AGENTS = 128


class Home(BaseModel):
    """An agent's host in a shared lab, and what another host must know to write its prompts."""

    model_config = ConfigDict(defer_build=True)

    host: str
    answers_by_file: bool
    has_tools: bool


class AgentAdded(Body):
    KIND = "agent.added"
    name: str
    profile: str
    pane: bool
    role: str | None = None
    command: list[str] = []
    args: list[str] = []
    model: str = ""
    # Relative to the lab, unless it lies outside it.
    cwd: str = "."
    branch: str = ""
    # The values may be secrets, so they are kept outside the lab.
    env_names: list[str] = []
    scripted: bool = False
    # Its CLI is started with writing turned off, where its profile says how.
    read_only: bool = False
    home: Home | None = None


class AgentAdopted(AgentAdded):
    """It takes the place of the agent's spec, and the agent keeps its roles and its queue."""

    KIND = "agent.adopted"


class AgentLaunched(Body):
    KIND = "agent.launched"
    name: str
    launch: str
    resumed: bool = False
    codex_home: str = ""
    # The model that this launch runs in place of the agent's own.
    model: str = ""
    # The full path of its working folder.
    folder: str = ""

    def has_moved(self, root: Path, cwd: str) -> bool:
        """Return whether its working folder has another path by now, as after a rename of the project."""
        return self.folder not in ("", os.path.normpath(root / cwd))


class AgentStopped(Body):
    KIND = "agent.stopped"
    name: str


class AgentRemoved(Body):
    KIND = "agent.removed"
    name: str


class RoleAssigned(Body):
    KIND = "agent.role_assigned"
    name: str
    role: str | None


@dataclass
class Agent:
    spec: AgentAdded
    # By thread, oldest first. Only an agent with no pane has more than one.
    roles: dict[str, str | None] = field(default_factory=dict)
    launched: AgentLaunched | None = None
    launched_at: float = 0
    stopped: bool = False
    # The event that gave its spec.
    added: int = 0

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def thread(self) -> str:
        return next(reversed(self.roles))

    @property
    def launch(self) -> str:
        return self.launched.launch if self.launched else ""


class Roster(Fold):
    READS = (AgentAdded, AgentAdopted, AgentLaunched, AgentStopped, AgentRemoved, RoleAssigned)

    def __init__(self) -> None:
        super().__init__()
        self.agents: dict[str, Agent] = {}
        # Everyone who was ever added, as they were last added.
        self.specs: dict[str, AgentAdded] = {}
        # And as they were last added with a worktree, which may outlast them.
        self.worktree_specs: dict[str, AgentAdded] = {}

    def apply(
        self, event: Event, body: AgentAdded | AgentLaunched | AgentStopped | AgentRemoved | RoleAssigned
    ) -> None:
        thread = event.thread or ""
        if not is_name(body.name):
            return
        if isinstance(body, AgentAdopted):
            if agent := self.agents.get(body.name):
                agent.spec = self.specs[body.name] = body
                agent.added = event.seq
        elif isinstance(body, AgentAdded):
            self.specs[body.name] = body
            if body.branch:
                self.worktree_specs[body.name] = body
            new = Agent(body, launched_at=epoch_seconds(event.time), added=event.seq)
            self.agents.setdefault(body.name, new).roles[thread] = body.role
        elif (agent := self.agents.get(body.name)) is None:
            return
        elif isinstance(body, AgentLaunched):
            agent.launched, agent.launched_at, agent.stopped = body, epoch_seconds(event.time), False
        elif isinstance(body, AgentStopped):
            agent.stopped = True
        elif isinstance(body, RoleAssigned):
            agent.roles[thread] = body.role
        else:
            agent.roles.pop(thread, None)
            if not agent.roles:
                del self.agents[body.name]

    def on(self, thread: str) -> list[Agent]:
        return [agent for agent in self.agents.values() if thread in agent.roles]

    def find(self, name: str) -> Agent | None:
        return self.agents.get(name) or self.agents.get(spelled(name, self.agents) or "")

    def get(self, name: str, thread: str | None = None) -> Agent:
        agent = self.find(name)
        if agent is None or (thread is not None and thread not in agent.roles):
            known = ", ".join(other.name for other in (self.on(thread) if thread else self.agents.values()))
            fix = f"Use one of: {known}." if known else "Add one with `cockpit agent add`."
            raise CockpitError("UNKNOWN_AGENT", f"There is no agent {name!r} in {thread or 'this lab'}. {fix}")
        return agent
