"""The rules of the session score. Each rests on how items are linked, so more words or more copies earn nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from cockpit.instruments import trials
from cockpit.instruments.substance import says
from cockpit.instruments.work import Work, has_potency_check, is_contending, is_fully_scored, is_worked
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.schema import RESEARCH_THREAD

GENERATOR, DESIGNER, CRITIC, OPERATOR = "hypothesis_generator", "test_designer", "adversarial_critic", "operator"
_OFF_FOR_EACH_UNCHECKED_TEST = 2


class Found(NamedTuple):
    """`items` earned the points. `lacking` are those to mend, and `less` is taken off for them."""

    items: list[str]
    lacking: list[str]
    less: int = 0


@dataclass(frozen=True)
class Criterion:
    """`fix` is worth suggesting only once the criterion named by `after` is met."""

    id: str
    points: int
    rule: str
    check: Callable[[Work], Found]
    role: str
    fix: str
    after: str = ""


@dataclass(frozen=True)
class Dimension:
    name: str
    # What a reader must judge, since no program can.
    unscored: str
    criteria: tuple[Criterion, ...]


def _any(items: Iterable[Item], test: Callable[[Item], object]) -> Found:
    found = Found([], [])
    for item in items:
        (found.items if test(item) else found.lacking).append(item.id)
    return found


def _argued(work: Work) -> list[Item]:
    return [item for item in work.critiques if says(item, "attack", "evidence")]


def _surprise_taken_up(work: Work) -> Found:
    found = _any(filter(work.conflicts, work.anomalies), work.is_taken_up)
    fallen = [item.id for item in work.assumptions if state_of(item) == "falsified" and work.is_settled(item)]
    return Found([*found.items, *fallen], found.lacking)


def _reasoned_kill(work: Work) -> Found:
    refuted = [item.id for item in work.hypotheses if not item.killed and work.refuted_by(item)]
    return Found(_any(work.kills, work.is_reasoned).items, refuted)


def _narrowed(work: Work) -> Found:
    grounded = _any(work.kills, work.grounds).items
    return Found(grounded if grounded and 2 * len(grounded) >= len(work.entered()) else [], [])


def _all_pairs(work: Work) -> Found:
    live = [item.id for item in work.hypotheses if is_contending(item)]
    apart = {pair for test in work.telling for pair in trials.pairs_across(work.camps[test.id])}
    blurred = next((pair for pair in combinations(live, 2) if frozenset(pair) not in apart), ())
    return Found([] if blurred else [test.id for test in work.telling], list(blurred))


def _potency(work: Work) -> Found:
    """Counts the tests without one, and not the share with one, which copies of a good test would raise."""
    found = _any(work.tests, has_potency_check)
    return found._replace(less=_OFF_FOR_EACH_UNCHECKED_TEST * min(3, len(found.lacking)))


def _run(work: Work) -> Found:
    run = {test.id for test in work.results}
    return _any(work.telling, lambda test: test.id in run)


_PARADOX = (
    Criterion(
        "question_sourced",
        5,
        "The question cites a source that exists",
        lambda work: _any(work.artifact.live(RESEARCH_THREAD), work.cites),
        GENERATOR,
        "EDIT the research thread's anchors to cite the observation behind it: an evidence record or a passage",
    ),
    Criterion(
        "rivals_disagree",
        5,
        "Two hypotheses disagree in the predictions table",
        lambda work: _any(work.predictions, work.separates),
        GENERATOR,
        "ADD a prediction on which two rival hypotheses disagree",
    ),
    Criterion(
        "anomaly",
        5,
        "An anomaly conflicts with a named item",
        lambda work: _any(work.anomalies, work.conflicts),
        CRITIC,
        "If an observation does not fit, record it as an anomaly, with the ids that it conflicts with",
        after="rivals_disagree",
    ),
    Criterion(
        "surprise_taken_up",
        5,
        "An anomaly has a plan or an explanation, or an assumption was shown false",
        _surprise_taken_up,
        GENERATOR,
        "Give an anomaly a resolution_plan, or a hypothesis that explains it",
        after="anomaly",
    ),
)
_KILLS = (
    Criterion(
        "reasoned_kill",
        8,
        "A hypothesis was killed with a reason",
        _reasoned_kill,
        CRITIC,
        "KILL a hypothesis that a result contradicts, and say which result",
        after="test_run",
    ),
    Criterion(
        "grounded_kill",
        6,
        "A kill rests on a test's result or on a source that exists",
        lambda work: _any(work.kills, work.grounds),
        OPERATOR,
        "Run the test behind a kill, and record its verdict with `cockpit test bind --violated`",
        after="reasoned_kill",
    ),
    Criterion(
        "bound_kill",
        3,
        "A killed hypothesis has a result bound to it as violated",
        lambda work: _any(work.kills, work.refuted_by),
        OPERATOR,
        "Record the verdict behind a kill with `cockpit test bind --violated`",
        after="grounded_kill",
    ),
    Criterion(
        "field_narrowed",
        3,
        "Such grounds have killed at least half of the hypotheses",
        _narrowed,
        OPERATOR,
        "Run the next best test, and kill what it refutes",
        after="grounded_kill",
    ),
)
_DISCRIMINATION = (
    Criterion(
        "telling_test",
        6,
        "A test expects different outcomes under two hypotheses",
        lambda work: _any(work.tests, lambda test: test in work.telling),
        DESIGNER,
        "Design a test whose checks or expected_outcomes differ between two hypotheses",
    ),
    Criterion(
        "all_told_apart",
        6,
        "Some test tells each pair of live hypotheses apart",
        _all_pairs,
        DESIGNER,
        "ADD a test for the pair that no test tells apart",
        after="telling_test",
    ),
    Criterion(
        "potency",
        8,
        "Tests have potency checks",
        _potency,
        DESIGNER,
        "Give each test a control or a potency_check, which tells 'no effect' from 'the test did not work'",
        after="telling_test",
    ),
)
_ASSUMPTIONS = (
    Criterion(
        "load_stated",
        4,
        "An assumption says what falls if it is false",
        lambda work: _any(work.assumptions, lambda item: says(item, "statement", "load")),
        DESIGNER,
        "State an assumption with its load: what falls if it is false",
    ),
    Criterion(
        "assumption_linked",
        4,
        "An assumption is linked to a hypothesis or a test",
        lambda work: _any(work.assumptions, work.is_linked),
        DESIGNER,
        "EDIT an assumption to list, in affects, the hypotheses and tests that rest on it",
        after="load_stated",
    ),
    Criterion(
        "scale_check",
        4,
        "A scale check has a calculation with two or more quantities",
        lambda work: Found(_any(work.assumptions, is_worked).items, []),
        CRITIC,
        "ADD an assumption with scale_check set, and a calculation with numbers and units",
    ),
    Criterion(
        "assumption_settled",
        3,
        "An assumption was verified or falsified, with what showed it",
        lambda work: _any(work.assumptions, work.is_settled),
        DESIGNER,
        "Check an assumption, then EDIT its status and its evidence",
        after="load_stated",
    ),
)
_THIRD = (
    Criterion(
        "third_stated",
        5,
        "A third alternative has a claim and a mechanism of its own",
        lambda work: Found([item.id for item in work.thirds], []),
        GENERATOR,
        "ADD a hypothesis on which the obvious rivals are all wrong, with third_alternative set and its own mechanism",
    ),
    Criterion(
        "third_tested",
        5,
        "It faces a test that tells hypotheses apart",
        lambda work: _any(work.thirds, work.is_tested),
        DESIGNER,
        "Give the third alternative an expected outcome in a test",
        after="third_stated",
    ),
    Criterion(
        "third_distinct",
        5,
        "It predicts something that no ordinary rival does",
        lambda work: _any(work.thirds, work.stands_alone),
        GENERATOR,
        "ADD a prediction on which the third alternative differs from all of its rivals",
        after="third_stated",
    ),
)
_FEASIBILITY = (
    Criterion(
        "runnable",
        3,
        "A telling test has a command, or says what it takes to run",
        lambda work: _any(work.telling, lambda test: says(test, "feasibility") or says(test, "command")),
        DESIGNER,
        "EDIT a test to give its command or its feasibility",
        after="telling_test",
    ),
    Criterion(
        "costed",
        2,
        "A telling test has all four scores on their scales",
        lambda work: _any(work.telling, is_fully_scored),
        DESIGNER,
        "EDIT a test's score to give likelihood_ratio, cost, speed and ambiguity, each from 0 to 3",
        after="telling_test",
    ),
    Criterion(
        "test_run",
        5,
        "A telling test has a recorded result",
        _run,
        OPERATOR,
        "Run a test; `cockpit next-test` says which",
        after="telling_test",
    ),
)
_PRESSURE = (
    Criterion(
        "critique_argued",
        6,
        "A critique gives its attack and the evidence that would bear it out",
        lambda work: _any(work.critiques, lambda item: says(item, "attack", "evidence")),
        CRITIC,
        "Raise a critique with an attack, and the evidence that would bear it out",
    ),
    Criterion(
        "critique_aimed",
        4,
        "Such a critique is aimed at an item, the framing or the methodology",
        lambda work: _any(_argued(work), work.is_aimed),
        CRITIC,
        "EDIT a critique to set its target",
        after="critique_argued",
    ),
    Criterion(
        "alternative_offered",
        5,
        "A critique proposes an alternative of its own",
        lambda work: _any(work.critiques, work.offers_alternative),
        CRITIC,
        "Give a critique a proposed_alternative: what to believe instead",
        after="critique_argued",
    ),
    Criterion(
        "critique_answered",
        5,
        "A critique was answered, or its target was killed",
        lambda work: _any(_argued(work), work.is_answered),
        GENERATOR,
        "Answer a critique: EDIT its status to addressed or accepted, with a response",
        after="critique_argued",
    ),
)

DIMENSIONS = (
    Dimension("Paradox Grounding", "whether the puzzle is a deep one", _PARADOX),
    Dimension("Hypothesis Kill Rate", "whether a kill's reason is sound", _KILLS),
    Dimension("Test Discriminability", "whether outcomes that are worded differently really differ", _DISCRIMINATION),
    Dimension("Assumption Tracking", "what was overlooked, and the sums: see `cockpit scale check`", _ASSUMPTIONS),
    Dimension("Third Alternative Discovery", "whether the alternative is plausible", _THIRD),
    Dimension("Experimental Feasibility", "whether the stated costs are realistic", _FEASIBILITY),
    Dimension("Adversarial Pressure", "whether the attacks have force", _PRESSURE),
)
