"""What an agent says of itself. It puts nobody on the roster, which is the operator's."""

import secrets

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import spelled
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold

_MAX_CHARACTERS = 2000
_COLOURS = ("Amber", "Coral", "Indigo", "Ivory", "Jade", "Olive", "Silver", "Violet")
_PLACES = ("Brook", "Cliff", "Dune", "Glen", "Harbour", "Marsh", "Meadow", "Ridge")


class AgentIntroduced(Body):
    KIND = "agent.introduced"
    program: str = ""
    model: str = ""
    task: str = ""


class Introductions(Fold):
    READS = (AgentIntroduced,)

    def __init__(self) -> None:
        super().__init__()
        self.latest: dict[str, AgentIntroduced] = {}

    def apply(self, event: Event, body: AgentIntroduced) -> None:
        self.latest[event.actor] = body


def introduce(lab: Lab, name: str, said: AgentIntroduced) -> str:
    """With no name, an unused one is made up. Returns the name. Saying the same again adds nothing."""
    if len(said.program + said.model + said.task) > _MAX_CHARACTERS:
        raise CockpitError(
            "TOO_LARGE", f"The description is over the limit of {_MAX_CHARACTERS:,} characters. Shorten it."
        )
    with lab.ledger.transaction():
        known = lab.ledger.fold(Introductions).latest
        name = name or _unused_name([*known, *lab.ledger.fold(Roster).specs])
        earlier = known.get(name)
        if earlier is None or (earlier.program, earlier.model, earlier.task) != (said.program, said.model, said.task):
            lab.ledger.append(said, actor=name)
    return name


def _unused_name(taken: list[str]) -> str:
    name = secrets.choice(_COLOURS) + secrets.choice(_PLACES)
    while spelled(name, taken):
        name += str(secrets.randbelow(10))
    return name
