"""How a thread's hypotheses stand: which are alive, which have a cure, and what the evidence supports."""

from typing import NamedTuple

from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import state_of as item_state
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import CRITIQUES, HYPOTHESES, TESTS
from cockpit.threads.answers.events import PatchTried, TestJudged
from cockpit.threads.answers.inquiry import Judgements, StageRecord, digest_of, inquiry_of
from cockpit.threads.directory import state_of

_SET_ASIDE = ("draft", "refined", "dormant")


class Offer(NamedTuple):
    """A patch that an author gave for a hypothesis."""

    author: str
    text: str

    @property
    def id(self) -> str:
        return digest_of(self.text)


class Standing:
    def __init__(self, lab: Lab, thread: str) -> None:
        self.state, self.inquiry = state_of(lab, thread), inquiry_of(lab, thread)
        self.judgements = lab.ledger.fold(Judgements, thread)
        self.artifact = self.state.artifact

    def living(self) -> list[Item]:
        """Return the hypotheses still in the running, without twins."""
        items = [one for one in self.artifact.live(HYPOTHESES) if item_state(one) not in _SET_ASIDE]
        return [one for one in items if not self.refuting_tests(one)]

    def rivals(self) -> list[Item]:
        """Return the living hypotheses, without those that are parts of an established joint one."""
        living = self.living()
        parts = {part for one in living if self._is_established_join(one) for part in one.strings("joins")}
        return [one for one in living if one.id not in parts]

    def family(self, item: Item) -> list[Item]:
        """Return a hypothesis and its twins."""
        return [item, *(one for one in self.artifact.section(HYPOTHESES) if one.text("same_as") == item.id)]

    def authors(self, item: Item) -> list[str]:
        names = [*(one.added.author for one in self.family(item)), *item.strings("credited")]
        return [name for name in dict.fromkeys(names) if name != COCKPIT]

    def offers(self, item: Item) -> list[Offer]:
        """Return the distinct patches of a hypothesis and its twins, the smallest first."""
        offers: dict[str, Offer] = {}
        for one in self.family(item):
            if (text := one.text("patch")) and not one.killed:
                offers.setdefault(text, Offer(one.sources.get("patch", one.added).author, text))
        return sorted(offers.values(), key=lambda offer: len(offer.text))

    def trials(self, item: Item) -> list[PatchTried]:
        """Return the trials of its present patches, under the present check and guard."""
        ids, offered = {one.id for one in self.family(item)}, {offer.id for offer in self.offers(item)}
        basis = self.inquiry.basis
        return [
            one
            for one in self.inquiry.trials
            if one.hypothesis in ids and one.offered in offered and one.basis == basis
        ]

    def cure(self, item: Item) -> PatchTried | None:
        """Return its best patch that passed the intervention and that no objection has brought down."""
        cures = [one for one in self.trials(item) if one.result == "cures" and not self.objection_to(one)]
        return min(cures, key=lambda one: one.changes_output, default=None)

    def cures(self) -> list[tuple[Item, PatchTried]]:
        return [(item, cure) for item in self.rivals() if (cure := self.cure(item))]

    def objection_to(self, tried: PatchTried) -> TestJudged | None:
        """Return the test that showed this patch to be no fix, under whichever hypothesis."""
        return next((one for one in self.borne_out_objections() if one.patch_id == tried.patch_id), None)

    def borne_out_objections(self) -> list[TestJudged]:
        """Return the judgements that brought down a patch, but for those of tests that the operator has killed."""
        live = {test.id for test in self.artifact.live(TESTS)}
        about_patches = (one for one in self.judgements.all if one.about_patch and one.test in live)
        return [one for one in about_patches if any(verdict.verdict == "violated" for verdict in one.verdicts)]

    def refuting_tests(self, item: Item) -> list[str]:
        return self._tests_with(item, "violated")

    def survived_tests(self, item: Item) -> list[str]:
        """Return the tests that could have killed it and did not. A condition written after its result is none."""
        ids = {one.id for one in self.family(item)}
        late = {
            judged.test
            for judged in self.judgements.latest.values()
            if all(one.late for one in judged.verdicts if one.hypothesis in ids)
            and any(one.hypothesis in ids for one in judged.verdicts)
        }
        return [test for test in self._tests_with(item, "matched") if test not in late]

    def supported(self) -> Item | None:
        """Return the one hypothesis left, if it has survived a test and no patch of its has been tried in vain."""
        rivals = self.rivals()
        if len(rivals) != 1 or not self.survived_tests(rivals[0]):
            return None
        ids = {one.id for one in self.family(rivals[0])}
        return None if any(one.hypothesis in ids for one in self.inquiry.trials) else rivals[0]

    def subject(self, item: Item, cure: PatchTried) -> str:
        """Return a digest of what a challenge is about, so that a new wording or patch needs a new challenge."""
        return digest_of(item.id, item.text("claim"), item.text("mechanism"), cure.patch_id)

    def challenges(self, item: Item, cure: PatchTried) -> list[StageRecord]:
        return [stage for stage in self.inquiry.stages if stage.opened.subject == self.subject(item, cure)]

    def is_from_challenge(self, test: Item) -> bool:
        return any(
            one.opened.stage == "challenge" and one.opened.round == test.added.round for one in self.inquiry.stages
        )

    def undecided_tests(self) -> list[tuple[Item, str]]:
        """Return the tests that were offered for a verdict and gave none, each with the reason."""
        found = []
        for test in self.artifact.live(TESTS):
            if (judged := self.judgements.latest.get(test.id)) is None:
                continue
            voids = [f"`{one.condition}`: {one.observed}" for one in judged.verdicts if one.verdict == "void"]
            if reason := judged.void or "; ".join(voids):
                found.append((test, reason))
            elif not judged.verdicts and self.is_from_challenge(test):
                found.append((test, "it has no checks, so nothing was judged"))
        return found

    def open_tests(self) -> list[Item]:
        """Return the tests that have no result, such as those with no command."""
        return [test for test in self.artifact.live(TESTS) if item_state(test) == "untested"]

    def late_tests(self) -> list[Item]:
        """Return the tests that an inquiry would have run, had they arrived before its end."""
        if self.inquiry.ended is None or self.state.inquiry_round != self.state.round.number:
            return []
        return [test for test in self.open_tests() if test.text("command") and test.id not in self.judgements.latest]

    def objections(self, item: Item) -> list[Item]:
        """Return the critiques of a hypothesis that stand, and all that were made in a challenge."""
        ids = {one.id for one in self.family(item)}
        rounds = {one.opened.round for one in self.inquiry.stages if one.opened.hypothesis in ids}
        return [
            one
            for one in self.artifact.live(CRITIQUES)
            if one.added.round in rounds or (one.text("target") in ids and item_state(one) in ("active", "accepted"))
        ]

    def _tests_with(self, item: Item, verdict: str) -> list[str]:
        """Return the tests with this verdict on it. One that an agent wrote is only its opinion."""
        ids = {one.id for one in self.family(item)}
        return [
            test.id
            for test in self.artifact.live(TESTS)
            if item_state(test) in ("passed", "failed") and not test.strings("undermined_by")
            if any(
                said == verdict and key_id(key) in ids and test.sources[f"verdicts.{key}"].author in (COCKPIT, OPERATOR)
                for key, said in test.mapping("verdicts").items()
            )
        ]

    def _is_established_join(self, item: Item) -> bool:
        """Return whether it joins others, as an intervention or a test has shown.

        Stories that share one cure are rivals, and joining them would let a false one in.
        """
        parts = [self.artifact.items[part] for part in item.strings("joins") if part in self.artifact.items]
        if len(parts) < 2 or item.added.author == COCKPIT:
            return len(parts) > 1
        cures = [cure.patch_id for part in parts if (cure := self.cure(part))]
        return len(set(cures)) == len(cures) and bool(self.survived_tests(item))
