"""The tribunal's four personas, and the moments in a thread at which each is worth hearing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cockpit.protocol.artifact import Artifact
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import HYPOTHESES, TESTS


@dataclass(frozen=True)
class Persona:
    role: str
    name: str
    purpose: str
    triggers: tuple[str, ...]
    # The roles that can best play it, when no agent has its own.
    understudies: tuple[str, ...]


PERSONAS = {
    one.role: one
    for one in (
        Persona(
            "devils_advocate",
            "Devil's Advocate",
            "Looks for the unstated assumption and the other explanation",
            ("hypothesis_submitted", "hypothesis_refined", "prediction_locked", "evidence_supports"),
            ("adversarial_critic",),
        ),
        Persona(
            "experiment_designer",
            "Experiment Designer",
            "Asks what exactly is measured, and against which control",
            ("hypothesis_submitted", "test_designed"),
            ("test_designer",),
        ),
        Persona(
            "brenner_channeler",
            "Brenner Channeler",
            "Presses for the experiment that could end the idea",
            ("hypothesis_submitted", "hypothesis_refined", "test_designed", "phase_transition"),
            ("hypothesis_generator",),
        ),
        Persona(
            "synthesis",
            "Synthesis",
            "Sets out what is agreed, what is not, and what to do next",
            ("phase_transition",),
            ("test_designer", "hypothesis_generator"),
        ),
    )
}
_REASONS = {
    "hypothesis_submitted": "{} is new",
    "hypothesis_refined": "{} was revised",
    "prediction_locked": "a prediction of {} was locked",
    "evidence_supports": "evidence came in for {}",
    "test_designed": "{} is a new test",
    "phase_transition": "the thread has entered a new phase",
}


class Trigger(NamedTuple):
    seq: int
    kind: str
    item: str


class Offer(NamedTuple):
    persona: Persona
    trigger: Trigger

    @property
    def reason(self) -> str:
        return _REASONS[self.trigger.kind].format(self.trigger.item)

    def to_json(self) -> dict[str, object]:
        seq, kind, item = self.trigger
        return {"persona": self.persona.role, "item": item, "trigger": kind, "reason": self.reason, "seq": seq}


def triggers_in(artifact: Artifact) -> Iterator[Trigger]:
    for item in artifact.live(HYPOTHESES):
        if item.state != "draft":
            is_refinement = item.text("origin") == "refinement"
            yield Trigger(item.added.seq, "hypothesis_refined" if is_refinement else "hypothesis_submitted", item.id)
            reworded = max(item.sources.get(name, item.added).seq for name in ("claim", "mechanism"))
            if reworded > item.added.seq:
                yield Trigger(reworded, "hypothesis_refined", item.id)
    for test in artifact.live(TESTS):
        if test.state not in ("passed", "failed"):
            yield Trigger(test.added.seq, "test_designed", test.id)
        for key, verdict in test.mapping("verdicts").items():
            if verdict == "matched":
                yield Trigger(
                    test.sources.get(f"verdicts.{key}", test.added).seq, "evidence_supports", key_id(key) or ""
                )


def offers(artifact: Artifact, triggers: Iterable[Trigger], heard: dict[tuple[str, str], int]) -> list[Offer]:
    """Newest first. `heard` is when each persona was last called on each item, which answers the triggers before."""
    latest: dict[tuple[str, str], Offer] = {}
    for trigger in sorted(triggers):
        if (item := artifact.items.get(trigger.item)) and not item.killed and item.state != "refined":
            for persona in PERSONAS.values():
                if trigger.kind in persona.triggers and trigger.seq > heard.get((persona.role, item.id), -1):
                    latest[persona.role, item.id] = Offer(persona, trigger)
    return sorted(latest.values(), key=lambda offer: -offer.trigger.seq)
