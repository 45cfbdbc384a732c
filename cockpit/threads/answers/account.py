"""The answer in words that a colleague can read in a minute. The terminal, the cockpit and the report all show this."""

import re
from dataclasses import dataclass, field
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.artifact import Item
from cockpit.protocol.phrases import clip, counted, spoken
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads.answers import answer, outputs, wording
from cockpit.threads.answers.events import PatchTried
from cockpit.threads.answers.standing import Standing

_MOST_POINTS = 12


@dataclass
class Part:
    title: str
    paragraphs: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    code: str = ""
    # diff or sh
    language: str = ""


@dataclass
class Account:
    outcome: str
    headline: str
    reason: str
    parts: list[Part]


def of(lab: Lab, standing: Standing, report: str) -> Account:
    """Return the account of a thread. `report` is the report's path, as its reader would type it."""
    outcome, item = answer.outcome_of(standing) or "running", answer.hypothesis_of(standing)
    cure = standing.cure(item) if item else None
    parts = [_cause(lab, standing, item), _evidence(standing, item, cure), _fix(standing, item, cure)] if item else []
    parts += [Part("Ruled out", points=_limited(_ruled_out(standing, item)))]
    if item is None:
        parts += [Part("What is left", points=_limited(_left(standing))), _held(standing), _next_test(standing)]
    parts += [Part("Still open", points=_limited(_open(standing, item, cure)))]
    if report and (standing.inquiry.checks or standing.judgements.latest):
        source = standing.inquiry.source
        where = f"a clone that has the commit {source.commit[:12]}" if source.commit else "the project as it was"
        how = f"This runs the deciding tests again in {where}, in a sandbox and with no agent:"
        held = re.findall(r"^diff --git \S+ \"?b/(.+?)\"?$", source.uncommitted, re.MULTILINE)
        notes = [f"The report holds the changes to {wording.listed(held)} that were not committed."] if held else []
        parts += [Part("To repeat it", [*notes, how], code=f"cockpit session reproduce {report}", language="sh")]
    headline = spoken(outcome).capitalize() + (f": {item.title}" if item else "")
    reason = "" if standing.inquiry.running else answer.reason_for(standing)
    if item and outcome not in answer.ANSWERED:
        headline, reason = f"Accepted by the operator: {item.title}", f"Tests have not established it. {reason}"
    return Account(outcome, headline, reason, [one for one in parts if one.paragraphs or one.points or one.code])


def _cause(lab: Lab, standing: Standing, item: Item) -> Part:
    specs = lab.ledger.fold(Roster).specs
    names = [
        f"{name} (scripted)" if name in specs and specs[name].scripted else name for name in standing.authors(item)
    ]
    anchors = [one for one in item.strings("anchors") if "inference" not in one]
    credit = f"This is {item.id}, by {wording.listed(names)}." + (f" See {wording.listed(anchors)}." if anchors else "")
    return Part(
        "The cause", [text for text in (item.text("claim"), clip(item.text("mechanism"), 1200), credit) if text]
    )


def _evidence(standing: Standing, item: Item, cure: PatchTried | None) -> Part:
    inquiry, points = standing.inquiry, []
    if cure and inquiry.check:
        luck = "The runs alternated, and luck would explain this less than once in 100."
        points.append(f"The check is `{inquiry.check.command}`. {wording.arms(cure)} {luck}")
        points += [f"The guard is `{inquiry.guard.command}`: {cure.guard}."] if inquiry.guard and cure.guard else []
        points += cure.remarks
    elif inquiry.check:
        points.append(f"The check `{inquiry.check.command}` fails (exit {inquiry.check.exit_code}).")
    ids = {one.id for one in standing.family(item)}
    for test_id in answer.deciding_tests(standing):
        test, judged = standing.artifact.items.get(test_id), standing.judgements.latest.get(test_id)
        held = [one for one in judged.verdicts if one.hypothesis in ids and one.verdict == "matched"] if judged else []
        if test and held:
            late = ", though that was written after the result" if held[0].late else ""
            points.append(f"{test.id}, {test.title}: `{held[0].condition}` held ({held[0].observed}){late}.")
        elif test and test.id in standing.survived_tests(item):
            points.append(f"{test.id}, {test.title}: the operator found that it matched.")
    if cure and (answered := [one for one in standing.challenges(item, cure) if one.answered]):
        first, rounds = answered[0].opened, {one.opened.round for one in answered}
        offered = [one.id for one in standing.artifact.live(TESTS) if one.added.round in rounds]
        tests = [one for one in offered if one in answer.deciding_tests(standing)]
        tried = "and offered no test against it" if not offered else "but its tests gave no verdict"
        tried = f"with {wording.listed(tests)}, and did not break it" if tests else tried
        points.append(f"{first.agents[0]}{', in a new conversation,' if first.fresh else ''} challenged it {tried}.")
    return Part("The evidence", points=_limited(points))


def _fix(standing: Standing, item: Item, cure: PatchTried | None) -> Part:
    notes = [] if cure else ["This patch was not tested."]
    if cure and cure.dropped:
        notes.append(f"The author's patch also changed {wording.listed(cure.dropped)}, which the cure does not need.")
    if cure and cure.restored:
        notes.append(
            f"Its changes to {wording.listed(cure.restored)} were left out, since the check or guard rests on them."
        )
    if cure and (allowed := standing.inquiry.terms.allow_edit):
        notes.append(f"The operator allowed patches to change {wording.listed(allowed)}.")
    patch = answer.patch_of(standing, item)
    return Part("The fix", notes if patch else [], code=patch, language="diff")


def _ruled_out(standing: Standing, answer_item: Item | None) -> list[str]:
    dead = [one for one in standing.artifact.section(HYPOTHESES) if one.killed and not one.text("same_as")]
    points = [f"{one.id}, {one.title}. {_why_killed(one)}" for one in dead]
    # Without an answer, a failed patch may only be a poor one.
    for rival in _rivals_of(standing, answer_item) if answer_item else []:
        if _did_not_cure(standing, rival):
            points.append(f"{rival.id}, {rival.title}. {wording.evidence(standing, rival)}")
    return points


def _why_killed(item: Item) -> str:
    reason, by = clip(item.text("kill_reason"), 400), item.text("killed_by")
    return (
        reason
        if item.text("test_used")
        else f"{'The operator' if by == OPERATOR else by} killed it, with no test: {reason}"
    )


def _left(standing: Standing) -> list[str]:
    return [
        f"{one.id}, {one.title}: {clip(one.text('claim'), 300)} {wording.evidence(standing, one)}"
        for one in standing.rivals()
    ]


def _held(standing: Standing) -> Part:
    if (tried := answer.pending(standing).held) is None:
        return Part("")
    why = (
        f"{tried.hypothesis}'s patch confirms nothing as it is: {tried.reason}. If the change is a true fix, "
        "you can admit it."
    )
    return Part("A patch for you to judge", [why], code=tried.patch, language="diff")


def _next_test(standing: Standing) -> Part:
    undecided = [test for test, _ in standing.undecided_tests()]
    if test := next(iter([*standing.open_tests(), *undecided]), None):
        what = test.text("procedure") or f"`{test.text('command')}`"
        return Part("The best next test", [f"{test.id}, {test.title}: {clip(what, 600)}"])
    if len(rivals := standing.rivals()) > 1:
        return Part(
            "The best next test",
            [f"One on which {wording.listed([one.id for one in rivals])} differ. Nobody offered it."],
        )
    return Part("")


def _open(standing: Standing, item: Item | None, cure: PatchTried | None) -> list[str]:
    inquiry, points = standing.inquiry, []
    if inquiry.check and not inquiry.check_is_accepted:
        points.append(
            f"The check is {inquiry.check.author}'s, and the operator has not said that it shows the problem."
        )
    if cure and inquiry.guard is None:
        points.append("No guard ran, so nothing shows that the patch breaks nothing else.")
    elif cure and inquiry.guard and inquiry.guard.result.stopped_early:
        points.append("The guard stops at a test that already failed, so it shows nothing about the tests after it.")
    elif cure and not cure.guard_counts:
        points.append("The guard fails with and without the patch, and names no single test, so it shows nothing.")
    elif cure and inquiry.guard and inquiry.guard.author != OPERATOR:
        points.append(f"The guard was chosen by {inquiry.guard.author}.")
    if cure and not cure.sandboxed:
        points.append("There was no sandbox. The commands ran on copies, each with the operator's approval.")
    for one in standing.objections(item) if item else ():
        points.append(f"{one.added.author} objects, with no test to bear it out: {clip(one.text('attack'), 500)}")
    points += [f"{test.id}, {test.title}, decided nothing: {why}." for test, why in standing.undecided_tests()]
    for test in standing.open_tests():
        how = f"`cockpit test execute {test.id}` records its result" if not test.text("command") else "it was not run"
        points.append(f"{test.id}, {test.title}, is untested: {clip(test.text('procedure'), 300)} ({how}).")
    for rival in _rivals_of(standing, item) if item else ():
        if not _did_not_cure(standing, rival):
            points.append(f"{rival.id}, {rival.title}, was not refuted. {wording.evidence(standing, rival)}")
    if left_out := inquiry.source.left_out:
        points.append(
            f"The report lacks the uncommitted {wording.listed(left_out)}, "
            "since such files may be private or are too large."
        )
    return points


def _rivals_of(standing: Standing, item: Item) -> list[Item]:
    return [one for one in standing.rivals() if one.id != item.id]


def _did_not_cure(standing: Standing, item: Item) -> bool:
    trials = standing.trials(item)
    return bool(trials) and all(
        one.result in ("fails", "other_cause") and not standing.inquiry.is_only_faster(one) for one in trials
    )


def _limited(points: list[str]) -> list[str]:
    more = [f"… and {counted(len(points) - _MOST_POINTS, 'more point')}."] if points[_MOST_POINTS:] else []
    return [" ".join(point.split()) for point in (*points[:_MOST_POINTS], *more)]


def to_markdown(account: dict[str, Any], question: str) -> str:
    """Return an account, as a report's data holds it, in Markdown."""
    blocks = [
        f"# {_as_text(account['headline'])}",
        question and f"The question: {_as_text(question)}",
        _as_text(account["reason"]),
    ]
    for part in (Part(**fields) for fields in account["parts"]):
        blocks += [
            f"**{part.title}**",
            *map(_as_text, part.paragraphs),
            "\n".join(f"- {_as_text(one)}" for one in part.points),
        ]
        blocks += [outputs.fenced(part.code, part.language)] if part.code else []
    return "\n\n".join(filter(None, blocks)) + "\n"


def _as_text(words: str) -> str:
    """Return an agent's words on one line, unable to become HTML, a link, an image or a heading."""
    parts = " ".join(words.split()).split("`")
    for place, part in enumerate(parts):
        if place % 2 == 0 or len(parts) % 2 == 0 or "" in parts[1:-1]:
            parts[place] = "".join(f"\\{one}" if one in "\\<[#" else one for one in part)
    return "`".join(parts)
