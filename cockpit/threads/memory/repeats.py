"""Notices a hypothesis that was already killed: in its own thread, in another, or in another lab."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from cockpit.instruments import similarity
from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Item
from cockpit.protocol.links import lineage
from cockpit.protocol.phrases import clip
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.directory import state_of
from cockpit.threads.memory import catalogue, likeness
from cockpit.threads.memory.catalogue import Hypothesis
from cockpit.threads.memory.likeness import Match
from cockpit.threads.state import ThreadState

_QUOTED_CHARACTERS = 240


@dataclass(frozen=True)
class Repeat:
    item: Item
    match: Match
    # In the same thread.
    near: bool

    @property
    def message(self) -> str:
        killed = self.match.hypothesis
        place = killed.id if self.near else killed.place
        fate, claim = (clip(text, _QUOTED_CHARACTERS) for text in (killed.fate, killed.claim))
        alike = f"{self.match.likeness.content:.0%} alike"
        return f'{self.item.id} repeats {place}, {fate.rstrip(".")}. That was "{claim}" ({alike})'

    def to_json(self) -> dict[str, Any]:
        return {"item": self.item.id, "message": self.message, **self.match.to_json()}


def find(lab: Lab, state: ThreadState, only: Collection[str] | None = None) -> list[Repeat]:
    """For each live hypothesis, or each of these, the killed one that is most like it."""
    live = [item for item in state.artifact.live(HYPOTHESES) if only is None or item.id in only]
    # A replay must not be told what its original went on to find.
    every, original = likeness.known(lab, state, only_killed=True) if live else [], state.opened.replay_of
    if not (killed := [one for one in every if one.thread != original]):
        return []
    queries, found = [likeness.sketch(catalogue.describe(state, item)) for item in live], []
    killed = [killed[place] for place in similarity.maybe_repeated(queries, list(map(likeness.sketch, killed)))]
    sketches = list(map(likeness.sketch, killed))
    for item, query in zip(live, queries, strict=True):
        for place, how in similarity.repeated(query, sketches):
            if not _knew_of(state, item, killed[place]):
                near = killed[place].thread == state.id and not killed[place].memory
                found.append(Repeat(item, Match(killed[place], how), near))
                break
    return found


def among_own(lab: Lab, thread: str, author: str, item_ids: Collection[str]) -> list[Repeat]:
    """What to tell the author of new hypotheses. It shows nothing of the others' answers to a blind round."""
    state = state_of(lab, thread).seen_by(author)
    return [found for found in find(lab, state, item_ids) if not found.item.text("differs")]


def _knew_of(state: ThreadState, item: Item, killed: Hypothesis) -> bool:
    """Hypotheses that stood side by side were rivals, and a refinement is meant to be like its parent."""
    twin = state.artifact.items.get(killed.id)
    if twin is None or twin.added.seq != killed.seq:
        return False
    if twin.id == item.id:
        return False  # a fork's copy, whose original has since been killed
    worded = max(item.sources.get(name, item.added).seq for name in ("claim", "mechanism"))
    side_by_side = not twin.killed or worded <= twin.sources.get("killed", twin.added).seq
    return side_by_side or twin.id in lineage(state.artifact, item)["ancestors"]
