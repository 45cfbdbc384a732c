"""Runs the tests that the agents have offered, each on a throw-away copy, and has them judged."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from cockpit.errors import CockpitError
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import timestamp
from cockpit.protocol import conditions
from cockpit.protocol.artifact import Item
from cockpit.protocol.conditions import Reading
from cockpit.protocol.schema import HYPOTHESES, TESTS, short_id
from cockpit.sandbox.runs import Ran
from cockpit.threads.answers import verdicts
from cockpit.threads.answers.comparison import passes
from cockpit.threads.answers.events import TestJudged, Verdict
from cockpit.threads.answers.inquiry import digest_of
from cockpit.threads.answers.runner import NotApproved, Runner
from cockpit.threads.answers.standing import Standing
from cockpit.threads.answers.verdicts import Judgement, Run
from cockpit.threads.answers.work import Work
from cockpit.threads.findings import experiments

MOST_REPEATS = 200
# One slow run must not kill a hypothesis, so a condition about time that fails is judged on at least this many.
_TIMED_RUNS = 3


@dataclass
class Plan:
    """A test as it stood before its run. Later edits change nothing in it."""

    judged: TestJudged
    checks: dict[str, str]
    author: str
    # It runs on a patch that has cured the check.
    of_cure: bool = False
    runs: list[tuple[str, Ran]] = field(default_factory=list)
    # It gave no verdict because it crashed or hung, which it does not do without the patch.
    broken_by_patch: bool = False

    @property
    def is_timed(self) -> bool:
        return any(map(conditions.is_timed, (*self.checks.values(), self.judged.control)))


def run_due(work: Work, *, of_cures: bool) -> None:
    """Run each test that is new or has changed.

    A test of a cure must wait for the patch's trial, so those run only with `of_cures`.
    """
    standing = work.standing
    done = {one.basis for one in standing.judgements.all}
    tests = [test for test in standing.artifact.live(TESTS) if test.text("command")]
    offered = (_plan(standing, test) for test in tests if of_cures or not _is_of_cure(standing, test))
    wanted = [*filter(None, offered), *(_earlier_objections(standing) if of_cures else ())]
    plans = {plan.judged.basis: plan for plan in wanted if plan.judged.basis not in done}
    runners = {basis: _approved(work, plan) for basis, plan in plans.items()}
    if together := [plan for plan in plans.values() if not plan.is_timed]:
        work.doing(f"Running {', '.join(plan.judged.test for plan in together)}")
        with ThreadPoolExecutor(os.cpu_count() or 1) as pool:
            for plan in pool.map(lambda plan: carry_out(runners[plan.judged.basis], plan), together):
                _record(work, plan)
    for basis, plan in plans.items():
        if plan.is_timed:
            work.doing(f"Running {plan.judged.test} alone, since it is timed")
            _record(work, carry_out(runners[basis], plan))


def carry_out(runner: Runner, plan: Plan) -> Plan:
    """Run a plan's command as often as it asks. A patch or a commit that can't be used makes it void."""
    judged = plan.judged
    try:
        patch = runner.project.read_patch(judged.patch) if judged.patch and not judged.void else None
        while not judged.void and _needs_another_run(plan):
            plan.runs.append((timestamp(), runner.run(judged.command, patch=patch, rev=judged.rev)))
        if plan.of_cure and plan.runs and not passes(plan.runs[-1][1]) and not _decides(judgement_of(plan)):
            unpatched = _as_run(runner.run(judged.command, rev=judged.rev))
            plan.broken_by_patch = _decides(verdicts.judge(plan.checks, judged.control, [unpatched]))
            judged.about_patch = judged.about_patch or plan.broken_by_patch
    except CockpitError as error:
        if error.code not in ("BAD_PATCH", "UNKNOWN_COMMIT"):
            raise
        judged.void = str(error).rstrip(".")
    return plan


def judgement_of(plan: Plan) -> Judgement:
    if not plan.broken_by_patch:
        return verdicts.judge(plan.checks, plan.judged.control, [_as_run(ran) for _, ran in plan.runs])
    last = plan.runs[-1][1]
    how = "runs out of time" if last.timed_out else f"breaks off with status {last.exit_code}"
    observed = f"with the patch the test {how}, and without it the test runs to its end"
    found = [
        Verdict(hypothesis=name, condition=condition, verdict="violated", observed=observed)
        for name, condition in plan.checks.items()
    ]
    return Judgement("", found, len(plan.runs) - 1)


def _as_run(ran: Ran) -> Run:
    return Run(Reading(ran.exit_code, ran.seconds, ran.stdout, ran.stderr), ran.timed_out)


def _decides(judgement: Judgement) -> bool:
    return any(one.verdict != "void" for one in judgement.verdicts)


def _needs_another_run(plan: Plan) -> bool:
    if not plan.runs:
        return True
    last = plan.runs[-1][1]
    if verdicts.void_reason(last.exit_code, last.timed_out):
        return False
    if len(plan.runs) < plan.judged.runs:
        return True
    doubtful = (one for one in judgement_of(plan).verdicts if conditions.is_timed(one.condition))
    return len(plan.runs) < _TIMED_RUNS and any(one.verdict == "violated" for one in doubtful)


def _hypothesis_named(standing: Standing, test: Item) -> Item | None:
    """Return the hypothesis whose patch a test asks for. A test of a patch that names none means its one subject."""
    named = short_id(test.text("patch")) or ""
    if not test.text("patch") and _says_about_patch(test) and len(checks := verdicts.checks_of(test)) == 1:
        named = next(iter(checks))
    item = standing.artifact.items.get(named)
    return item if item and item.section is HYPOTHESES else None


def _says_about_patch(test: Item) -> bool:
    return test.text("about").lower() == "patch"


def _is_of_cure(standing: Standing, test: Item) -> bool:
    return bool(_hypothesis_named(standing, test)) and (_says_about_patch(test) or standing.is_from_challenge(test))


def _plan(standing: Standing, test: Item) -> Plan | None:
    """Return what to run for a test, or nothing if it is about a patch that is no longer in question."""
    repeat = test.text("repeat")
    judged = TestJudged(
        test=test.id,
        basis="",
        command=test.text("command"),
        folder=standing.inquiry.source.folder,
        rev=test.text("rev"),
        patch=test.text("patch"),
        control=test.text("control"),
        runs=min(MOST_REPEATS, max(1, int(repeat[:9]))) if repeat.isdecimal() else 1,
    )
    earlier, cure = [one for one in standing.judgements.all if one.test == test.id], None
    if item := _hypothesis_named(standing, test):
        original = standing.artifact.items.get(item.text("same_as"), item)
        cure = standing.cure(original) if _is_of_cure(standing, test) else None
        offered = item.text("patch") or next((offer.text for offer in standing.offers(original)), "")
        if earlier and (item.killed or (_is_of_cure(standing, test) and cure is None)):
            return None
        judged.patch_of, judged.patch = item.id, cure.patch if cure else offered
        judged.patch_id = cure.patch_id if cure else digest_of(offered)
        judged.void = "" if judged.patch else f"{item.id} has no patch to apply"
        # An explanation that has passed a test with one patch is not to blame if a later patch fails it.
        is_retest = any(one.patch_id != judged.patch_id and one.verdicts for one in earlier)
        judged.about_patch = _says_about_patch(test) or bool(cure and is_retest)
    elif short_id(judged.patch):
        judged.void = f"its patch names {judged.patch}, which is no hypothesis"
    elif judged.patch:
        judged.patch_id = digest_of(judged.patch)
    return _completed(judged, verdicts.checks_of(test), test, of_cure=cure is not None)


def _earlier_objections(standing: Standing) -> Iterator[Plan]:
    """Yield each test that has brought down a patch, for each cure, since the same fault may be offered again."""
    cures = standing.cures()
    for objection in standing.borne_out_objections():
        test = standing.artifact.items[objection.test]
        condition = next(one.condition for one in objection.verdicts if one.verdict == "violated")
        tested = {one.patch_id for one in standing.judgements.all if one.test == test.id}
        for item, cure in cures:
            own = {one.id for one in standing.family(item)}
            if cure.patch_id not in tested and objection.patch_of not in own:
                target = {"patch": cure.patch, "patch_id": cure.patch_id, "patch_of": item.id, "verdicts": []}
                yield _completed(objection.model_copy(update=target), {item.id: condition}, test, of_cure=True)


def _completed(judged: TestJudged, checks: dict[str, str], test: Item, *, of_cure: bool) -> Plan:
    judged.basis = digest_of(test.id, judged.command, judged.rev, judged.patch, judged.control, judged.runs, checks)
    return Plan(judged, checks, test.sources.get("command", test.added).author, of_cure)


def _approved(work: Work, plan: Plan) -> Runner:
    judged = plan.judged
    try:
        return (
            work.runner
            if judged.void
            else work.runner.approved(plan.author, [judged.command], judged.patch, judged.rev)
        )
    except NotApproved:
        judged.void = "there is no sandbox, and the operator did not approve it"
        return work.runner


def _record(work: Work, plan: Plan) -> None:
    judged, project = plan.judged, work.runner.project
    with work.transaction():
        if plan.runs and not judged.void:
            judged.void, judged.verdicts, deciding = judgement_of(plan)
            # The deciding run comes last, so that it is the one shown on the test.
            for started_at, ran in [*plan.runs[:deciding], *plan.runs[deciding + 1 :], plan.runs[deciding]]:
                judged.output_seq = experiments.keep_run(
                    work.lab,
                    work.thread,
                    COCKPIT,
                    judged.test,
                    ran,
                    cwd=project.root / project.folder,
                    argv=["/bin/sh", "-c", judged.command],
                    started_at=started_at,
                    copy={
                        "sandboxed": work.runner.sandboxed,
                        "rev": judged.rev,
                        "patch": judged.patch_of or judged.patch_id,
                    },
                )
            judged.runs, judged.exit_code, judged.seconds = len(plan.runs), ran.exit_code, round(ran.seconds, 3)
        verdicts.record(work.lab, work.thread, judged)
