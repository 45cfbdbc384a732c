"""Which threads have a debate going. The round engine asks at every pass, so this imports nothing else of them."""

from pydantic import BaseModel, ConfigDict

from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Seat(Part):
    agent: str
    position: str
    # The persona that it plays, if any.
    persona: str = ""


class Slot(Part):
    """A turn to come. `seat` is an index."""

    round: int
    seat: int
    stage: str


class DebateOpened(Body):
    KIND = "debate.opened"
    id: str
    format: str
    item: str
    seats: list[Seat]
    schedule: list[Slot]
    # For each turn.
    deadline_seconds: float


class DebateClosed(Body):
    """`reason` is empty if it ran to its end."""

    KIND = "debate.closed"
    id: str
    reason: str = ""


class Docket(Fold):
    READS = (DebateOpened, DebateClosed)

    def __init__(self) -> None:
        super().__init__()
        self.running: dict[str, str] = {}

    def apply(self, event: Event, body: DebateOpened | DebateClosed) -> None:
        if isinstance(body, DebateOpened):
            self.running[event.thread or ""] = body.id
        elif self.running.get(event.thread or "") == body.id:
            del self.running[event.thread or ""]


def running(lab: Lab) -> dict[str, str]:
    """By thread, the debate's id."""
    return dict(lab.ledger.fold(Docket).running)


def check_none_running(lab: Lab, thread: str) -> None:
    if debate := running(lab).get(thread):
        raise Refused("DEBATE_RUNNING", f"{debate} has the floor. Wait for it, or end it with `cockpit debate stop`.")
