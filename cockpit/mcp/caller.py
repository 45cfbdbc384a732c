"""Whom a server acts for, and on which lab."""

from pathlib import Path

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab, is_lab
from cockpit.lab.moves import OpenFolder
from cockpit.lab.names import COCKPIT, OPERATOR, check_name, spelled
from cockpit.mcp.pages import Pages
from cockpit.threads import directory
from cockpit.threads.intake import take_in
from cockpit.threads.mail.addressing import proper_name

# No agent can have this name, so it sees only what every agent may.
ANYONE = "all"


def check_agent_name(name: str) -> str:
    if spelled(name := check_name(name, "an agent"), (OPERATOR, COCKPIT, ANYONE)):
        raise Refused("NOT_AN_AGENT", f"{name!r} is reserved, and tools act only as agents. Use an agent's own name.")
    return name


class Caller:
    """With `agent`, the server acts as that agent alone. Without, each call says who makes it."""

    def __init__(self, root: Path, agent: str = "", thread: str = "") -> None:
        self.lab = Lab(root)
        self._folder = OpenFolder(self.lab.folder)
        self.agent = agent and check_agent_name(agent)
        self.pages = Pages()
        self.registered: set[str] = set()
        self._thread = thread

    @property
    def name(self) -> str:
        """For calls that give none. Several agents that have registered may share a server, so then there is none."""
        return self.agent or (next(iter(self.registered)) if len(self.registered) == 1 else "")

    def catch_up(self) -> None:
        """A server outlives edits to the settings, and even its lab. It needs no supervisor to be current."""
        current = Lab(self._folder.root() or self.lab.root)
        if (current.root, current.instance, current.home) != (self.lab.root, self.lab.instance, self.lab.home):
            self.lab.close()
            self.lab, self._folder = current, OpenFolder(current.folder)
        self.lab.reload_settings()
        try:
            take_in(self.lab)
        except Refused as error:
            if error.code != "NO_KEY":
                raise

    def acting(self, named: str = "") -> str:
        """The agent that a call is made as, spelled as the roster spells it."""
        named = named.strip()
        if self.agent and named and not spelled(named, [self.agent]):
            cause = f"This server acts only as {self.agent}, not as {named[:80]!r}."
            raise Refused("WRONG_SENDER", f"{cause} Leave the name out, or give {self.agent}.")
        if not (name := self.agent or named or self.name):
            fix = "Give your name as agent_name (sender_name when you send), or call register_agent first."
            raise CockpitError("NO_NAME", f"This server was not started for one agent. {fix}")
        return proper_name(self.lab, check_agent_name(name))

    def reading(self, named: str = "") -> str:
        """The same for a call that only reads, which needs no name."""
        return self.acting(named) if self.name or named.strip() else ANYONE

    def thread(self, named: str = "", agent_name: str = "") -> str:
        """The thread that is named, else the server's, else the agent's newest open one, else the lab's only one."""
        agent = self.lab.ledger.fold(Roster).find(self.reading(agent_name))
        own = self.lab.ledger.fold(directory.Directory).newest_open(agent.roles if agent else ())
        try:
            return directory.choose(self.lab, named.strip() or self._thread or own)
        except CockpitError as error:
            raise CockpitError(error.code, str(error).replace("--thread-id", "thread_id")) from error

    def thread_to_write(self, named: str = "") -> str | None:
        """For mail, which may name a new thread, and finds one by itself if it names none."""
        return named.strip() or self._thread or None

    def check_project(self, key: str) -> None:
        """Any key means this lab, unless it is the path of another one."""
        try:
            other = Path(key).is_absolute() and is_lab(Path(key)) and Path(key).resolve() != self.lab.root
        except (OSError, ValueError):
            return
        if other:
            cause = f"This server serves the lab {self.lab.root}, and {key} is another."
            raise Refused("OTHER_LAB", f"{cause} Leave the project's key out.")
