"""Ranks a catalogue against a task. What the task names is always chosen; the rest must earn its place."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.instruments.words import stems

TOOL, SKILL, CARD = "tool", "skill", "card"
_MOST = {TOOL: 4, SKILL: 3, CARD: 2}
# Two words that few other entries have.
_ENOUGH = 1.5


@dataclass(frozen=True)
class Capability:
    kind: str
    name: str
    summary: str
    # More words by which it may be known.
    cues: str = ""
    # A skill's file.
    path: str = ""
    # What is of no use without it, or it without them.
    needs: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"


def choose(task: str, catalogue: Sequence[Capability], *, eager: bool = False) -> dict[Capability, str]:
    """Each with the reason. `eager` is for an agent's own request, where one telling word is enough."""
    wanted, spelled = stems(task), f" {_spelled(task[:20_000])} "
    words = {one: stems(f"{one.name} {one.summary} {one.cues}") for one in catalogue}
    holders = Counter(stem for found in words.values() for stem in found)
    chosen = {one: "named" for one in catalogue if _is_named(one, spelled, eager)}
    scores = {one: sum(1 / math.sqrt(holders[stem]) for stem in words[one] & wanted) for one in catalogue}
    for kind, most in _MOST.items():
        ranked = sorted((one for one in catalogue if one.kind == kind), key=lambda one: -scores[one])
        for one in ranked[:most]:
            if scores[one] >= max(0.5 if eager else _ENOUGH, scores[ranked[0]] / 2):
                telling = sorted(words[one] & wanted, key=lambda stem: (holders[stem], stem))[:3]
                chosen.setdefault(one, f"matches {', '.join(telling)}")
    for one in list(chosen):
        for other in catalogue:
            if other.name in one.needs and other.kind == one.kind:
                chosen.setdefault(other, f"goes with {one.name}")
    return chosen


def _is_named(one: Capability, spelled: str, eager: bool) -> bool:
    """A name of one word, such as `memory`, is also just a word."""
    name = _spelled(one.name)
    forms = [name] if " " in name or eager else [f"{name} {one.kind}", f"{one.kind} {name}"]
    return any(f" {form} " in spelled for form in forms)


def _spelled(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
