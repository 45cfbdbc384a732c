"""The coach's hints, most pressing first. Each is drawn from the thread's state, and goes when that is mended."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from cockpit.instruments import quality
from cockpit.instruments.confounds import Suspect
from cockpit.instruments.personas import Offer
from cockpit.instruments.scale.check import Check
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.notation import is_scale_check
from cockpit.protocol.schema import ASSUMPTIONS, CRITIQUES, HYPOTHESES, TESTS

LEVELS = ("beginner", "intermediate", "advanced")
# What it takes to reach a level: threads closed, and different operators used.
PROMOTION = {"advanced": (5, 8), "intermediate": (1, 4)}
_WORTH_A_HINT = 0.5


@dataclass(frozen=True)
class Hint:
    kind: str
    item: str
    text: str
    why: str
    # What acts on it.
    command: str
    # The last level that is still told.
    level: str = "intermediate"
    # The operator card that teaches it.
    card: str = ""
    guess: bool = False
    # What the hint is about besides its item: a confound, a persona.
    about: str = ""

    @property
    def key(self) -> str:
        return ":".join(filter(None, (self.kind, self.item, self.about)))

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key} | asdict(self)


@dataclass(frozen=True)
class Situation:
    """What costs anything is a function, and is called only if no earlier hint is given."""

    artifact: Artifact
    # Agents are still at work on this round, so what the artifact lacks may be on its way.
    awaiting_agents: bool
    # The hypothesis and the step at which a guided loop was left.
    unfinished_loop: tuple[str, str] | None
    locked_tests: Collection[str]
    scales: Callable[[], Iterable[tuple[Item, Check]]]
    # A result, and the live hypothesis whose prediction it violated.
    refutations: Callable[[], Iterable[tuple[str, str]]]
    confounds: Callable[[Item], Iterable[Suspect]]
    offers: Callable[[], Iterable[Offer]]


def earned_level(threads_closed: int, operators_used: int) -> str:
    reached = (
        name for name, (threads, used) in PROMOTION.items() if threads_closed >= threads and operators_used >= used
    )
    return next(reached, LEVELS[0])


def hint(now: Situation, level: str, dismissed: Collection[str]) -> Hint | None:
    for source in (_faults, _wording, *(() if now.awaiting_agents else (_gaps, _openings))):
        for one in source(now):
            if LEVELS.index(level) <= LEVELS.index(one.level) and one.key not in dismissed:
                return one
    return None


def _rivals(artifact: Artifact) -> list[Item]:
    return [one for one in artifact.live(HYPOTHESES) if state_of(one) not in ("refined", "dormant")]


def _faults(now: Situation) -> Iterator[Hint]:
    for test, victim in now.refutations():
        why = "A refuted idea that stays alive draws tests away from those that still could be true."
        text, command = f"{test} violated {victim}'s prediction. Kill it, or say why not.", f"test suggest-kills {test}"
        yield Hint("refuted", victim, text, why, command, "advanced", "theory_kill")
    for item, found in now.scales():
        if found.wrong and state_of(item) in ("unchecked", "verified"):
            text = (
                f"{item.id}'s {'units do' if found.verdict == 'wrong_dimensions' else 'arithmetic does'} not work out."
            )
            yield Hint("scale", item.id, text, found.reason, "scale check --challenge", "advanced", "scale_check")
    if now.unfinished_loop:
        own, step = now.unfinished_loop
        why = "Its answers are kept, and it goes on from the question that you left."
        yield Hint("loop", own, f"The guided loop on {own} waits at {step}.", why, "loop")
    for ran in now.artifact.live(TESTS):
        if state_of(ran) in ("passed", "failed") and not ran.mapping("verdicts") and _rivals(now.artifact):
            why = "A result changes nothing until it is held against what each hypothesis expected."
            text, first = f"{ran.id} has a result. Say whose prediction it met.", _rivals(now.artifact)[0].id
            yield Hint(
                "unbound", ran.id, text, why, f"test bind {ran.id} {first} --matched (or --violated)", "advanced"
            )


def _wording(now: Situation) -> Iterator[Hint]:
    for item in _rivals(now.artifact):
        for found in quality.check_wording(item.text("claim"), item.text("mechanism")):
            why, level = f"{found.why} {found.suggestion}", "intermediate" if found.severity == "error" else "beginner"
            text, command = f"{item.id} {found.message}.", f"coach check {item.id}"
            yield Hint("wording", item.id, text, why, command, level, guess=found.guess, about=found.check)


def _gaps(now: Situation) -> Iterator[Hint]:
    artifact, rivals = now.artifact, _rivals(now.artifact)
    if not (ever := artifact.section(HYPOTHESES)):
        why = "Tests come from the disagreements between rivals, so the work starts with two or three of them."
        yield Hint("empty", "", "There is no hypothesis yet. A template gives you three.", why, "coach templates")
        return
    if not artifact.live(HYPOTHESES):
        why = "When every answer is wrong, they usually share an assumption that is."
        text = "Every hypothesis is dead. What did they all assume?"
        yield _card("all_dead", "RT", text, why, "paradox_hunt", "advanced")
        return
    if len(ever) == 1:
        why = "Alone, a hypothesis can only collect agreement. A rival shows which result would matter."
        yield _card(
            "alone", ever[0].id, f"{ever[0].id} has no rival. Split its levels to find one.", why, "level_split"
        )
    elif not any(one.fields.get("third_alternative") is True for one in ever) and len(rivals) > 1:
        why = "A choice between two takes for granted that one of them is right."
        yield _card("no_third", "RT", "What if they are all wrong? Add a third alternative.", why, "dephase")
    for item in rivals:
        for found in quality.check_hypothesis(artifact, item):
            if found.check == "no_falsification":
                text = f"No test could kill {item.id}. What does it forbid?"
                yield _card("untestable", item.id, text, found.why, "exclusion_test")
    for test in artifact.live(TESTS):
        if state_of(test) == "untested" and not test.stated("potency_check"):
            why = "Without a control, seeing nothing may only mean that the test did not work."
            text = f"Give {test.id} a potency check before it is run."
            yield _card("impotent", test.id, text, why, "potency_check", "advanced")
    if rivals and not any(map(is_scale_check, artifact.live(ASSUMPTIONS))):
        why = "A minute of arithmetic can end an idea that a week of tests would not."
        text = f"Nobody has checked that {rivals[0].id} is the right size."
        yield _card("no_scale", rivals[0].id, text, why, "scale_check", "beginner")


def _openings(now: Situation) -> Iterator[Hint]:
    artifact = now.artifact
    for test in artifact.live(TESTS):
        if state_of(test) == "untested" and test.id not in now.locked_tests and test.stated("expected_outcomes"):
            why = "Once you have seen a result, it is hard to remember having expected anything else."
            text = f"Lock your prediction for {test.id} before it is run."
            yield Hint("unlocked", test.id, text, why, "prediction lock --help", "beginner")
            break
    for critique in artifact.live(CRITIQUES):
        target = artifact.items.get(critique.text("target"))
        if state_of(critique) == "active" and target and not target.killed:
            why = "An objection that is neither answered nor accepted stands."
            text = f"{critique.id}'s objection to {target.id} has no answer."
            yield Hint("unanswered", critique.id, text, why, f"critique respond {critique.id} --response …", "beginner")
    for item in _rivals(artifact):
        for suspect in now.confounds(item):
            if suspect.likelihood >= _WORTH_A_HINT:
                one = suspect.confound
                text, command = f"{item.id} may have a confound: {one.name}.", f"confound raise {one.id} {item.id}"
                yield Hint(
                    "confound", item.id, text, f"{one.description} {one.question}", command, guess=True, about=one.id
                )
    for offer in now.offers():
        persona, about = offer.persona, offer.trigger.item
        text = f"{offer.reason[0].upper()}{offer.reason[1:]}. Call the {persona.name}?"
        command = f"tribunal call {persona.role} {about}"
        yield Hint("offer", about, text, f"{persona.purpose}.", command, about=persona.role)


def _card(kind: str, item: str, text: str, why: str, card: str, level: str = "intermediate") -> Hint:
    return Hint(kind, item, text, why, f"operator apply {card} {item}", level, card)
