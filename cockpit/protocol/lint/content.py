"""Rules about what the question, the hypotheses, the predictions and the tests must say."""

import re
from itertools import pairwise

from cockpit.protocol.artifact import as_text
from cockpit.protocol.deltas import excerpt
from cockpit.protocol.links import key_id, tested_by
from cockpit.protocol.lint.engine import Findings, RuleSet, Subject
from cockpit.protocol.notation import is_third_alternative, total_score
from cockpit.protocol.schema import (
    HYPOTHESES,
    PREDICTIONS,
    RESEARCH_THREAD,
    SCORE_KEYS,
    TESTS,
    Section,
    ids_in,
)

rules = RuleSet()


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _thread_field(rule_id: str, name: str, why: str) -> None:
    words = name.replace("_", " ")

    @rules.add(rule_id, f"The research thread gives its {words}: {why}.", f"EDIT research_thread to set {name}.")
    def check(subject: Subject) -> Findings:
        if not any(item.text(name) for item in subject.live(RESEARCH_THREAD)):
            yield "RT", f"The research thread has no {words}"


_thread_field("ER-001", "statement", "every other section answers it")
_thread_field("ER-002", "context", "a reader needs what is already known")
_thread_field("WR-001", "anchors", "the question has a source")
_thread_field("IR-001", "why_it_matters", "it decides how much a test may cost")


@rules.add("EH-001", "There are enough hypotheses to be rivals (lint.min_hypotheses).", "ADD a rival hypothesis.")
def _too_few(subject: Subject) -> Findings:
    if (count := sum(not item.text("same_as") for item in subject.rivals)) < subject.context.min_hypotheses:
        yield None, f"Hypothesis Slate has {count} of the {subject.context.min_hypotheses} rivals it needs"


@rules.add("EH-002", "There are few enough to test (lint.max_hypotheses).", "KILL, park or merge the weakest.")
def _too_many(subject: Subject) -> Findings:
    count = sum(item.state not in ("refined", "dormant") for item in subject.live(HYPOTHESES))
    if count > subject.context.max_hypotheses:
        yield None, f"{count} hypotheses are live; the most is {subject.context.max_hypotheses}"


@rules.add(
    "EH-003",
    "One hypothesis is a third alternative, on which the obvious rivals are all wrong.",
    'ADD a hypothesis with "third_alternative": true.',
)
def _third_alternative(subject: Subject) -> Findings:
    if not any(map(is_third_alternative, subject.rivals)):
        yield None, "No hypothesis is a third alternative"


@rules.add("IH-002", "A hypothesis is left to be the answer.", "ADD one that the results so far allow.")
def _none_left(subject: Subject) -> Findings:
    if subject.rivals and not subject.live(HYPOTHESES):
        yield None, "Every hypothesis is killed"


rules.require("EH-004", HYPOTHESES, "claim", "without one, nothing can refute it")
rules.require("WH-001", HYPOTHESES, "anchors", "a source, or 'inference'")
rules.require("IH-001", HYPOTHESES, "mechanism", "a mechanism suggests tests")


def _repeats(subject: Subject, name: str) -> Findings:
    by_words: dict[str, list[str]] = {}
    for item in subject.live(HYPOTHESES):
        if words := _words(item.text(name)):
            earlier = by_words.setdefault(words, [])
            if first := next((other for other in earlier if other != item.text("parent")), None):
                yield item.id, f"{item.id} has the same {name} as {first}"
            earlier.append(item.id)


rules.add("WS-103", "Hypotheses have different names.", "EDIT one name.")(lambda s: _repeats(s, "name"))
rules.add("WH-004", "No hypothesis repeats another's claim.", "KILL the duplicate.")(lambda s: _repeats(s, "claim"))


@rules.add("WH-005", "Every live hypothesis faces a test.", "ADD a test with checks or expected_outcomes for it.")
def _untested(subject: Subject) -> Findings:
    hypotheses = subject.live(HYPOTHESES)
    tested = {item_id for test in subject.live(TESTS) for item_id in tested_by(test, hypotheses)}
    tested |= {twin.text("same_as") for twin in subject.artifact.section(HYPOTHESES) if twin.id in tested}
    for item in hypotheses:
        if item.id not in tested and item.state not in ("draft", "refined", "dormant"):
            yield item.id, f"{item.id} faces no test"


REPEAT_RULE = "WH-K01"


@rules.add(
    REPEAT_RULE,
    "No live hypothesis repeats one that was killed: here, in another thread or in an imported memory.",
    "KILL it, or EDIT it to set differs: why that result does not refute it.",
)
def _already_killed(subject: Subject) -> Findings:
    unexplained = {item.id for item in subject.live(HYPOTHESES) if not item.text("differs")}
    return [(item_id, text) for item_id, text in subject.context.repeats if item_id in unexplained]


@rules.add("IH-K02", "A hypothesis like a killed one is known to differ from it.", "KILL it if that does not convince.")
def _said_to_differ(subject: Subject) -> Findings:
    for item_id, text in subject.context.repeats:
        if why := subject.artifact.items[item_id].text("differs"):
            yield item_id, f"{text}. It is said to differ: {excerpt(why, 200)}"


rules.at_least("EP-001", PREDICTIONS, 3, "rivals must differ in what they predict")


@rules.add("WP-001", "A prediction tells live hypotheses apart.", "EDIT it so that they differ, or KILL it.")
def _undiscriminating(subject: Subject) -> Findings:
    rivals = {item.id for item in subject.rivals}
    for item in subject.live(PREDICTIONS):
        said = [_words(as_text(text)) for key, text in item.mapping("predictions").items() if key_id(key) in rivals]
        if len(rivals) > 1 and len(set(said) - {""}) == 1:
            yield item.id, f"{item.id} does not tell the live hypotheses apart"


def _unknown_hypotheses(subject: Subject, section: Section, *names: str) -> Findings:
    real = {item.id for item in subject.artifact.section(HYPOTHESES)}
    for item in subject.live(section):
        cited = [key_id(key) or key for name in names for key in item.mapping(name)]
        cited += [found for found in ids_in(item.text("discriminates")) if found.startswith("H")]
        for key in dict.fromkeys(cited):
            if key not in real:
                yield item.id, f"{item.id} speaks of {excerpt(key)}, which is not a hypothesis"


_REKEY = 'EDIT it to use real hypothesis ids, with "replace": true in the payload.'


@rules.add("WP-101", "Predictions are keyed by hypotheses that exist.", _REKEY)
def _prediction_keys(subject: Subject) -> Findings:
    yield from _unknown_hypotheses(subject, PREDICTIONS, "predictions")
    for column in subject.layout.prediction_columns or ():
        if (hypothesis := key_id(column)) and hypothesis not in subject.artifact.items:
            yield None, f"The predictions table has a column for {hypothesis}, which does not exist"


@rules.add("WP-003", "A prediction has a condition and says something.", "EDIT it to set condition and predictions.")
def _blank_prediction(subject: Subject) -> Findings:
    for item in subject.live(PREDICTIONS):
        if missing := [name for name in ("condition", "predictions") if not item.text(name)]:
            yield item.id, f"{item.id} has no {' and no '.join(missing)}"


@rules.add("IP-001", "Where the third alternative predicts nothing, the row says so.", "Write 'indeterminate' there.")
def _indeterminate(subject: Subject) -> Findings:
    thirds = [item.id for item in subject.live(HYPOTHESES) if is_third_alternative(item)]
    for item in subject.live(PREDICTIONS):
        said = set(map(key_id, item.mapping("predictions")))
        if said and (silent := next((third for third in thirds if third not in said), None)):
            yield item.id, f"{item.id} is silent on the third alternative {silent}"


rules.at_least("ET-001", TESTS, 2, "one test can mislead")
rules.require("ET-002", TESTS, "procedure", "someone must be able to run it")
rules.require("ET-003", TESTS, "expected_outcomes", "they are fixed before the result")
rules.require("WT-001", TESTS, "potency_check", "it tells 'no effect' from 'the test did not work'")
rules.require("WT-003", TESTS, "score", "it decides which test runs first")
rules.require("IT-002", TESTS, "feasibility", "what it takes to run")
rules.known_status("IT-003", TESTS)


@rules.add("WT-002", "A JSON artifact lists its tests from the highest score down.", "Reorder the tests.")
def _score_order(subject: Subject) -> Findings:
    tests = [subject.artifact.items[item_id] for item_id in subject.layout.test_order or ()]
    for earlier, later in pairwise(test for test in tests if not test.killed):
        if (total_score(later) or 0) > (total_score(earlier) or 0):
            yield later.id, f"{later.id} scores higher than {earlier.id}, which stands before it"


@rules.add("WT-004", "A score has four parts, each from 0 to 3.", f"EDIT score to give {', '.join(SCORE_KEYS)}.")
def _score_scale(subject: Subject) -> Findings:
    for item in subject.live(TESTS):
        score = item.mapping("score")
        for key in SCORE_KEYS if score else ():
            if type(score.get(key)) is not int or not 0 <= score[key] <= 3:
                yield item.id, f"{item.id}'s {key} is {as_text(score.get(key))[:20] or 'missing'}, not 0 to 3"


@rules.add("IT-001", "A test says which hypotheses it tells apart.", 'EDIT discriminates, such as "H1 vs H2".')
def _discriminates(subject: Subject) -> Findings:
    names = [item.text("name").lower() for item in subject.artifact.section(HYPOTHESES) if item.text("name")]
    for item in subject.live(TESTS):
        text = " ".join([item.text("discriminates"), *item.mapping("checks")])
        if not any(found.startswith("H") for found in ids_in(text)) and not any(n in text.lower() for n in names):
            yield item.id, f"{item.id} names no hypothesis in discriminates"


@rules.add("WT-101", "A test speaks of hypotheses that exist.", _REKEY)
def _test_keys(subject: Subject) -> Findings:
    return _unknown_hypotheses(subject, TESTS, "expected_outcomes", "checks")


@rules.add("WT-005", "No live test rests on a falsified assumption.", "Redesign the test, or KILL it.")
def _undermined_test(subject: Subject) -> Findings:
    for item in subject.live(TESTS):
        if causes := item.strings("undermined_by"):
            yield item.id, f"{item.id} rests on the falsified {', '.join(causes)}"


@rules.add("WP-L01", "No prediction changes once its result is known.", "Undo the change, or defend it in a critique.")
def _late_predictions(subject: Subject) -> Findings:
    return subject.context.late_predictions
