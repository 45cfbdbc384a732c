"""Each agent's latest tool calls on its present task, and the loops that it is in."""

from collections import deque
from dataclasses import dataclass, field

from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.reflexes.pulse.loops import FAILURES, WINDOW, Step


class ToolRan(Body):
    """The actor is the agent. `loop` is the key of the loop that this step was seen to be part of."""

    KIND = "reflex.tool_ran"
    task: str
    label: str
    action: str
    result: str
    failed: bool
    wrote: bool
    loop: str = ""


@dataclass
class History:
    task: str
    steps: deque[Step] = field(default_factory=lambda: deque(maxlen=WINDOW))
    # By key: how often the loop has been seen, and its latest step.
    loops: dict[str, tuple[int, Step]] = field(default_factory=dict)

    def times_seen(self, key: str) -> int:
        return self.loops[key][0] if key in self.loops else 0

    @property
    def is_stuck(self) -> bool:
        return any(times > 1 for times, _ in self.loops.values())

    def take(self, step: Step, loop: str) -> None:
        self.steps.append(step)
        self.loops = {key: seen for key, seen in self.loops.items() if not self._ends(key, seen[1], step)}
        if loop:
            self.loops[loop] = self.times_seen(loop) + 1, step

    def _ends(self, key: str, latest: Step, step: Step) -> bool:
        if key == FAILURES:
            return not step.failed
        return latest not in self.steps or (step.action == latest.action and step.result != latest.result)


class Histories(Fold):
    READS = (ToolRan,)

    def __init__(self) -> None:
        super().__init__()
        self._by_agent: dict[str, History] = {}

    def of(self, agent: str, task: str) -> History:
        known = self._by_agent.get(agent)
        return known if known and known.task == task else History(task)

    def apply(self, event: Event, body: ToolRan) -> None:
        history = self._by_agent[event.actor] = self.of(event.actor, body.task)
        history.take(Step(body.label, body.action, body.result, body.failed, body.wrote), body.loop)
