"""The reflexes' calls for the operator. Each stands until the operator answers it, or its cause is gone."""

from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold


class OperatorCalled(Body):
    """`reason` follows the agent's name. A later call about the same `matter` takes its place."""

    KIND = "reflex.called"
    agent: str
    matter: str
    reason: str
    decision: int


class CallClosed(Body):
    KIND = "reflex.call_closed"
    agent: str
    matter: str


class Calls(Fold):
    READS = (OperatorCalled, CallClosed)

    def __init__(self) -> None:
        super().__init__()
        self.open: dict[tuple[str, str], OperatorCalled] = {}

    def apply(self, event: Event, body: OperatorCalled | CallClosed) -> None:
        self.open.pop((body.agent, body.matter), None)
        if isinstance(body, OperatorCalled):
            self.open[body.agent, body.matter] = body

    def about(self, agent: str) -> list[OperatorCalled]:
        return [call for call in self.open.values() if call.agent == agent]


def close(lab: Lab, thread: str, agent: str, matter: str, actor: str = COCKPIT) -> None:
    if (agent, matter) in lab.ledger.fold(Calls, thread).open:
        lab.ledger.append(CallClosed(agent=agent, matter=matter), actor=actor, thread=thread)
