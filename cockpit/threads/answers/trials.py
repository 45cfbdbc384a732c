"""Tries the living hypotheses' patches, alone and then together."""

from itertools import combinations, islice
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.names import COCKPIT
from cockpit.protocol.artifact import Item
from cockpit.protocol.schema import HYPOTHESES
from cockpit.sandbox.patches import Patch
from cockpit.threads.answers import trimming
from cockpit.threads.answers.events import PatchTried
from cockpit.threads.answers.inquiry import digest_of
from cockpit.threads.answers.intervention import Intervention
from cockpit.threads.answers.runner import NotApproved
from cockpit.threads.answers.standing import Offer, Standing
from cockpit.threads.answers.work import Work
from cockpit.threads.editing.changes import Author, change, delta

# In a trial of several hypotheses' patches together, its `hypothesis` is their ids with this between them.
JOINT = "+"
_MOST_COMBINATIONS = 12


def try_patches(work: Work) -> None:
    """Try each patch that has not been tried, until its hypothesis has a cure that leaves the output as it was."""
    if work.inquiry.check is None:
        return
    for item in work.standing.living():
        for offer in work.standing.offers(item):
            standing = work.standing
            cure, tried = standing.cure(item), {one.offered for one in standing.trials(item)}
            if offer.id not in tried and (cure is None or cure.changes_output):
                work.doing(f"Trying {item.id}'s patch: the check with and without it, in turn")
                work.record(_try(work, item.id, offer, _story(standing, item)))
    if not work.standing.cures():
        _try_together(work)


def _try(work: Work, hypothesis: str, offer: Offer, story: str) -> PatchTried:
    inquiry = work.inquiry
    check, guard = inquiry.check, inquiry.guard
    assert check
    own: dict[str, Any] = {
        "hypothesis": hypothesis,
        "author": offer.author,
        "offered": offer.id,
        "basis": inquiry.basis,
    }
    for earlier in inquiry.trials:
        # What was dropped depends on the story, so only a whole patch's result serves another hypothesis.
        if (earlier.offered, earlier.basis) == (offer.id, inquiry.basis) and not earlier.dropped:
            return earlier.model_copy(update=own)
    try:
        patch = work.runner.project.read_patch(offer.text)
        commands = [check.command, *([guard.command] if guard else [])]
        runner = work.runner.approved(offer.author, commands, patch.text)
    except NotApproved:
        return PatchTried(
            **own, result="inconclusive", reason="there is no sandbox, and the operator did not approve it"
        )
    except CockpitError as error:
        if error.code != "BAD_PATCH":
            raise
        return PatchTried(**own, result="fails", reason=f"it does not apply. {str(error).rstrip('.')}")
    command, baseline = (guard.command, guard.result) if guard else ("", None)
    trial = Intervention(runner, inquiry.terms, check.command, command, baseline, offer.id in inquiry.terms.admitted)
    return PatchTried(**own, **trial.run(patch, story))


def _try_together(work: Work) -> None:
    """Where no patch cures alone, look for causes that act together, and add a hypothesis that joins them."""
    standing, project = work.standing, work.runner.project
    failed: dict[str, tuple[Item, Patch]] = {}
    for item in standing.living():
        for tried in standing.trials(item):
            if tried.result == "fails" and tried.patch:
                failed.setdefault(tried.patch_id, (item, project.read_patch(tried.patch)))
    parts = list(failed.values())
    pairs = islice((pair for pair in combinations(parts, 2) if pair[0][0] is not pair[1][0]), _MOST_COMBINATIONS)
    for group in [*map(list, pairs), *([parts] if len(parts) > 2 else [])]:
        if len({item.id for item, _ in group}) < 2:
            continue
        try:
            joined = project.join([patch for _, patch in group])
        except CockpitError:
            continue
        offer = Offer(group[0][0].added.author, joined.text)
        if any((one.offered, one.basis) == (offer.id, work.inquiry.basis) for one in work.inquiry.trials):
            continue
        ids = list(dict.fromkeys(item.id for item, _ in group))
        work.doing(f"Trying the patches of {' and '.join(ids)} together")
        tried = _try(work, JOINT.join(ids), offer, " ".join(_story(standing, item) for item, _ in group))
        needed = _needed(work, group, tried)
        with work.transaction():
            work.record(tried)
            if len(needed) > 1:
                _add_joint(work, needed, tried)
                return


def _needed(work: Work, group: list[tuple[Item, Patch]], tried: PatchTried) -> list[Item]:
    """Return the hypotheses whose hunks a joint cure kept, unless it kept only what a story does not speak of."""
    if tried.result != "cures":
        return []
    kept, needed = set(work.runner.project.read_patch(tried.patch).hunks), []
    for item, patch in group:
        own = [hunk for hunk in patch.hunks if hunk in kept]
        story = _story(work.standing, item)
        if own and trimming.is_about(story, patch.hunks) and not trimming.is_about(story, own):
            return []
        needed += [item] if own and item not in needed else []
    return needed


def _add_joint(work: Work, parts: list[Item], tried: PatchTried) -> None:
    standing = work.standing
    claims = " ".join(f"{item.id}: {item.text('claim')}" for item in parts)
    fields = {
        "name": f"{' and '.join(item.title for item in parts)}, together",
        "claim": f"{len(parts)} causes act together, and the problem stays until all are removed. {claims}",
        "mechanism": " ".join(item.text("mechanism") for item in parts).strip(),
        "anchors": list(dict.fromkeys(anchor for item in parts for anchor in item.strings("anchors"))),
        "joins": [item.id for item in parts],
        "credited": list(dict.fromkeys(name for item in parts for name in standing.authors(item))),
        "patch": tried.patch,
    }
    added = change(work.lab, work.thread, Author(COCKPIT), [delta("ADD", HYPOTHESES, "", fields)], routine=True).items[
        0
    ]
    work.record(tried.model_copy(update={"hypothesis": added.id, "offered": digest_of(added.text("patch"))}))


def _story(standing: Standing, item: Item) -> str:
    fields = ("name", "claim", "mechanism", "anchors")
    return " ".join(one.text(name) for one in standing.family(item) for name in fields)
