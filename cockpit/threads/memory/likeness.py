"""Finds hypotheses that are alike across a lab's threads and its imported memories."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from cockpit.errors import CockpitError
from cockpit.instruments import similarity
from cockpit.instruments.similarity import Likeness, Sketch
from cockpit.lab.lab import Lab
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.memory import catalogue
from cockpit.threads.memory.catalogue import Hypothesis
from cockpit.threads.state import ThreadState

_IMPORTED = "memory.imported"


@dataclass(frozen=True)
class Match:
    hypothesis: Hypothesis
    likeness: Likeness

    def to_json(self) -> dict[str, Any]:
        return {"hypothesis": self.hypothesis.to_json(), **likeness_json(self.likeness)}


def likeness_json(likeness: Likeness) -> dict[str, Any]:
    return {"score": round(likeness.score, 3), "breakdown": likeness.breakdown(), "reason": likeness.reason()}


def known(lab: Lab, current: ThreadState | None = None, *, only_killed: bool = False) -> list[Hypothesis]:
    """All of them, with the current thread as given. A fork's copy is left out while it matches its original."""
    threads = catalogue.by_thread(lab) | ({current.id: catalogue.hypotheses_of(current)} if current else {})
    first: dict[tuple[object, ...], Hypothesis] = {}
    for found in threads.values():
        for one in found:
            if (killed := one.state == "killed") or not only_killed:
                first.setdefault((one.seq, one.id, one.claim, one.mechanism, killed), one)
    return [*first.values(), *(one for one in _imported(lab) if one.killed or not only_killed)]


def version(lab: Lab) -> object:
    """Equal to an earlier one for as long as `known` would give the same. It is quick to compare."""
    return catalogue.by_thread(lab), _imported(lab)


def sketch(one: Hypothesis) -> Sketch:
    return _sketch(one.claim, one.mechanism, tuple(one.domain), one.question)


def similar_to(lab: Lab, state: ThreadState, item_id: str, least: float = similarity.RELATED) -> list[Match]:
    from cockpit.threads.editing.changes import find_item

    own = catalogue.describe(state, find_item(state, item_id, HYPOTHESES))
    return _ranked(sketch(own), [one for one in known(lab, state) if (one.seq, one.id) != (own.seq, own.id)], least)


def similar_text(
    lab: Lab, claim: str, mechanism: str = "", domain: tuple[str, ...] = (), least: float = similarity.RELATED
) -> list[Match]:
    """For a hypothesis that has not been proposed."""
    if not (query := Sketch.of(claim, mechanism, domain)).claim.stems:
        raise CockpitError("NO_CLAIM", f"{claim[:80]!r} has no word to compare by. Give a claim, or an id such as H2.")
    return _ranked(query, known(lab), least)


def clusters(lab: Lab, least: float = similarity.CLUSTERED) -> list[list[Hypothesis]]:
    every = known(lab)
    return [[every[place] for place in group] for group in similarity.clusters(list(map(sketch, every)), least)]


def duplicates(lab: Lab, least: float = similarity.DUPLICATE) -> list[tuple[Hypothesis, Hypothesis, Likeness]]:
    """The most alike first; of each pair, the one from the older thread first."""
    every = known(lab)
    found = sorted(similarity.pairs(list(map(sketch, every)), least), key=lambda pair: -pair[2].score)
    return [(every[one], every[other], likeness) for one, other, likeness in found]


def _ranked(query: Sketch, among: list[Hypothesis], least: float) -> list[Match]:
    return [Match(among[place], how) for place, how in similarity.rank(query, list(map(sketch, among)), least)]


_sketch = lru_cache(maxsize=2**15)(Sketch.of)


def _imported(lab: Lab) -> list[Hypothesis]:
    if not list(islice(lab.ledger.store.read(kinds=[_IMPORTED]), 1)):
        return []
    from cockpit.memory.operations import memories

    return [
        Hypothesis(
            thread=origin.thread or "",
            id=lesson.item,
            name=lesson.claim[:200],
            claim=lesson.claim,
            mechanism=lesson.mechanism,
            domain=lesson.domain,
            question=lesson.question,
            state="killed" if lesson.kind == "kill" else "validated",
            seq=memory.seq,
            test=lesson.test,
            test_name=lesson.test_name,
            reason=lesson.reason,
            memory=memory.id,
            lab=origin.lab_name or origin.lab[:8],
        )
        for memory in memories(lab).all.values()
        if (origin := memory.origin) and (lesson := memory.lesson) and lesson.claim and memory.holds()
    ]
