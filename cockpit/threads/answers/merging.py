"""Merges twins: the later one is parked, and the earlier one credits both authors and gains both patches."""

from typing import Any

from cockpit.lab.names import COCKPIT
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import is_merged, path_to
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.answers import twins
from cockpit.threads.answers.inquiry import digest_of
from cockpit.threads.answers.standing import Standing
from cockpit.threads.answers.work import Work
from cockpit.threads.editing.changes import Author, change, delta


def merge_twins(work: Work) -> None:
    """Merge the twins that agents have named, and those that are clear from their words and patches."""
    with work.transaction():
        while deltas := _next_merge(work.standing):
            change(work.lab, work.thread, Author(COCKPIT), deltas, routine=True)


def lead_with_cures(work: Work) -> None:
    """Where a twin's patch is the cure, make its wording the one that is challenged and reported."""
    with work.transaction():
        for item, cure in work.standing.cures():
            family = work.standing.family(item)
            owner = next((one for one in family if digest_of(one.text("patch")) == cure.offered), item)
            if owner.id != item.id and (way := path_to(owner, "active")) and path_to(item, "dormant"):
                woken = [delta("EDIT", HYPOTHESES, owner.id, {"state": state, "same_as": ""}) for state in way]
                deltas = [*woken, *_merge(work.standing, owner, item)]
                change(work.lab, work.thread, Author(COCKPIT), deltas, routine=True)


def _next_merge(standing: Standing) -> list[dict[str, Any]]:
    artifact = standing.artifact
    living = {item.id: item for item in standing.living()}
    for twin in artifact.live(HYPOTHESES):
        if not twin.text("same_as") or is_merged(twin):
            continue
        named = artifact.items.get(twin.text("same_as"))
        original = living.get(named.text("same_as") if is_merged(named) else named.id) if named else None
        if original and twin.id in living and _may_merge(standing, original, twin):
            return _merge(standing, original, twin)
        return [delta("EDIT", HYPOTHESES, twin.id, {"same_as": ""})]
    for original, twin in twins.certain(artifact, standing.state.opened.question):
        shares_author = set(standing.authors(original)) & set(standing.authors(twin))
        if original.id in living and twin.id in living and not shares_author and _may_merge(standing, original, twin):
            return _merge(standing, original, twin)
    return []


def _may_merge(standing: Standing, original: Item, twin: Item) -> bool:
    pairs = ((one.id, other.id) for one in standing.family(original) for other in standing.family(twin))
    differ = any(twins.told_apart(standing.artifact, *pair) for pair in pairs)
    return original.id != twin.id and bool(path_to(twin, "dormant")) and not differ


def _merge(standing: Standing, original: Item, twin: Item) -> list[dict[str, Any]]:
    credited = list(dict.fromkeys([*standing.authors(original), *standing.authors(twin)]))
    *way, parked = path_to(twin, "dormant")
    own_twins = [one for one in standing.family(twin)[1:] if not one.killed and one.id != original.id]
    return [
        *(delta("EDIT", HYPOTHESES, twin.id, {"state": state}) for state in way),
        delta("EDIT", HYPOTHESES, twin.id, {"state": parked, "same_as": original.id}),
        *(delta("EDIT", HYPOTHESES, one.id, {"same_as": original.id}) for one in own_twins),
        delta("EDIT", HYPOTHESES, original.id, {"credited": credited, "same_as": ""}),
    ]
