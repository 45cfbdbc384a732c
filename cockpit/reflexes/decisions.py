"""What a reflex decided, or in shadow would have, with what it was shown."""

from collections.abc import Iterator
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Body, BodyRedacted, Event


class ReflexDecided(Body):
    KIND = "reflex.decided"
    reflex: str
    mode: str
    # Whose action, output or prompt it was.
    agent: str
    # One word, from the reflex's own few.
    verdict: str
    reasons: list[str] = []
    # Enough to decide it again. Keep secrets and long output out.
    inputs: dict[str, Any] = {}
    # The version of the rules that decided.
    policy: str
    # False in shadow, and where the agent's CLI can only be advised.
    applied: bool = False
    # What the judge command said, if it was asked.
    judge: dict[str, Any] | None = None


def record(lab: Lab, thread: str | None, decided: ReflexDecided, *, once: str | None = None) -> Event:
    return lab.ledger.append(decided, actor=COCKPIT, thread=thread, once=once)


def decision_at(lab: Lab, seq: int) -> ReflexDecided | None:
    """None once it has been redacted."""
    try:
        return event.body(ReflexDecided) if (event := lab.ledger.get(seq)) else None
    except BodyRedacted:
        return None


def decisions(lab: Lab, thread: str | None = None, reflex: str = "") -> Iterator[tuple[Event, ReflexDecided]]:
    """Oldest first. They are many, so they are read as needed and not kept in a fold."""
    for event in lab.ledger.read(thread=thread, kinds=[ReflexDecided.KIND]):
        try:
            decided = event.body(ReflexDecided)
        except BodyRedacted:
            continue
        if reflex in ("", decided.reflex):
            yield event, decided
