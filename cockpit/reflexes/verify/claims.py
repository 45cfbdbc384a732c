"""What a message says happened, against what did."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cockpit.protocol.artifact import Artifact, Item, as_text
from cockpit.protocol.deltas import Delta
from cockpit.protocol.links import said_of
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.reflexes.verify import results

_NOW = r"(?:(?:all|now|still|are|is|have|has|was|were|both) )*"
_CLAIMS = {
    results.TESTS: rf"\b(?:tests|test suite|suite|specs|pytest) {_NOW}(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b"
    r"|\bpass(?:es|ed) (?:all (?:the |\d+ )?|the )tests\b|\bno (?:failing tests|test failures)\b",
    results.BUILD: rf"\bbuild {_NOW}(?:pass(?:es|ed|ing)|green|clean|succeed(?:s|ed)|successful|works)\b"
    r"|\b(?:builds|compiles|compiled) (?:cleanly|fine|successfully)",
    results.LINT: rf"\b(?:linter|mypy|ruff|eslint|clippy|type ?checks?) {_NOW}(?:pass(?:es|ed|ing)?|clean|green)\b",
}
# A wish, a condition, a denial, a part or a report of someone else's word is no claim.
_HEDGE = re.compile(
    r"(?i)\b(?:if|once|when|until|unless|whether|should|would|could|might|may|will|must|make|ensure|expect\w*|predict\w*"
    r"|hope|want|need|not|never|none|some|most|other|remaining|only|except|but|before|earlier|previously|says?|said"
    r"|claim\w*|wrong\w*|check that|verify that|so that)\b|n't|\bno tests\b|\b\d+ (?:of\b|fail)|\?"
)
_TEST_ID = r"T(?<!\wT)-?0*(\d{1,6})\b"
_SAID = {"passed": r"pass(?:ed|es)|succeeded", "failed": r"fail(?:ed|s)"}
_FENCE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|^ *>[^\n]*|\"[^\"\n]{1,300}\"", re.MULTILINE | re.DOTALL)
_MOST = 200_000


class Run(NamedTuple):
    """An agent's latest run of one kind of check."""

    command: str
    outcome: str
    summary: str


def names_a_test(text: str) -> bool:
    return "T" in text and re.search(_TEST_ID, text) is not None


def about_runs(text: str, latest: Mapping[str, Run]) -> Iterator[tuple[str, str]]:
    """By check. Only a contradiction counts. A run that was never seen may have been made some other way."""
    sentences = _asserted(text) if latest else []
    for check, run in latest.items():
        claim = next((one for one in sentences if re.search(_CLAIMS[check], one, re.IGNORECASE)), None)
        if claim and run.outcome in ("failed", "empty"):
            what = "failed" if run.outcome == "failed" else "ran no test"
            shown = f": {run.summary}" if run.summary else ""
            yield check, f"{claim[:120]!r}, but the last run, `{run.command[:120]}`, {what}{shown}"


def about_experiments(text: str, artifact: Artifact) -> Iterator[str]:
    """Such as "T2 passed", held against the run that the cockpit captured."""
    for sentence in _asserted(text) if names_a_test(text) else ():
        for found in re.finditer(_TEST_ID, sentence):
            test = artifact.items.get(f"T{found[1]}")
            if test and (problem := _misreported(sentence[found.end() :], test)):
                yield f"{sentence[:120]!r}, but {problem}"


def about_kill(delta: Delta, artifact: Artifact) -> Iterator[str]:
    if delta.operation != "KILL" or delta.section != HYPOTHESES.name:
        return
    reason = " ".join(as_text(delta.payload.get(name)) for name in ("test_used", "reason", "kill_reason"))
    for number in dict.fromkeys(re.findall(_TEST_ID, f"{reason} {delta.rationale}")):
        test, kill = artifact.items.get(f"T{number}"), f"The kill of {delta.target} cites T{number}"
        if test is None or test.section is not TESTS:
            yield f"{kill}, which does not exist"
        elif problem := _no_ground(test, delta.target):
            yield f"{kill}, which {problem}"
        else:
            yield from about_experiments(f"{reason}. {delta.rationale}", Artifact({test.id: test}))


def _no_ground(test: Item, victim: str) -> str:
    run = test.mapping("last_run")
    if run.get("timed_out"):
        return "timed out"
    if test.text("potency_result") == "fail":
        return "failed its potency check"
    if not run and test.state not in ("passed", "failed"):
        return "has no result"
    if said_of(test, "verdicts", victim) == "matched":
        return f"came out as {victim} predicted"
    # Only a prediction that is no more than an exit status is a literal fact.
    predicted = re.fullmatch(
        r"(?i)(?:it )?exits?(?: with)?(?: code| status)? (\d+)\.?", said_of(test, "expected_outcomes", victim)
    )
    if predicted and not said_of(test, "verdicts", victim) and run.get("exit_code") == int(predicted[1]):
        return f"exited with {predicted[1]}, as {victim} predicted"
    return ""


def _misreported(after_its_id: str, test: Item) -> str:
    run = test.mapping("last_run")
    if "exit_code" not in run:
        return ""
    actual = "timed out" if run.get("timed_out") else "passed" if run["exit_code"] == 0 else "failed"
    status = re.match(r"(?i) (?:exited|returned)(?: with)?(?: (?:exit )?(?:code|status))? (\d+)\b", after_its_id)
    said = (
        name for name, words in _SAID.items() if re.match(rf"(?i) {_NOW}(?:{words})\b(?! (?:to|its))", after_its_id)
    )
    if next(said, actual) != actual or (status and int(status[1]) != run["exit_code"]):
        return f"{test.id}'s recorded run {actual} ({masked(as_text(run.get('summary')))[:120] or run['exit_code']})"
    return ""


def _asserted(text: str) -> list[str]:
    sentences = re.split(r"(?<=[.!?;])\s+|\n+", _FENCE.sub("", masked(text[:_MOST])))
    return [" ".join(one.replace("*", "").split()) for one in sentences if not _HEDGE.search(one)]
