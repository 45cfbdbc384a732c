"""Mining candidates, having one worded better, and putting the promoted rules to the test."""

import json
from collections.abc import Callable, Sequence
from itertools import count
from typing import TYPE_CHECKING

from cockpit.errors import Refused
from cockpit.governance import active, dream, evals, identity, wording
from cockpit.governance.active import Active
from cockpit.governance.book import Rule
from cockpit.governance.evals import Case, RunFailed
from cockpit.governance.events import GENERAL, EvalRun, Rates, Scope
from cockpit.governance.overrides import Override
from cockpit.lab.lab import Lab
from cockpit.threads import compose
from cockpit.threads.roles import PERSONA_ROLES, ROLES, check_role, role_named
from cockpit.threads.rules import capture

if TYPE_CHECKING:
    from cockpit.threads.rules.runners import Runner

_CHECK_IT = (
    "Check this draft before a reviewer sees it. Answer with the draft as it should stand, and with nothing else. "
    f"If it should not be made at all, answer {capture.WITHDRAWN}. Use no tools."
)
_WORD_IT = (
    "Reviewers made the corrections below, and a program worded a rule from them. Word it better: one or two plain "
    "sentences that tell an agent what to do, and when. Answer with the rule and nothing else. Use no tools."
)
_MOST_EXAMPLES = 8
_EXAMPLE_CHARACTERS = 1000


def mine(lab: Lab, actor: str, least: int | None = None) -> dream.Dreamt:
    identity.outside_a_pane(actor)
    roles = (*ROLES, *PERSONA_ROLES)
    return dream.dream(lab, actor, capture.overrides(lab), roles, least or lab.settings.rules.min_overrides)


def scope(base: Scope, roles: Sequence[str], threads: Sequence[str]) -> Scope:
    """What is not given stays, and `all` lifts a limit."""
    found = base.model_copy()
    if roles:
        found.roles = [] if "all" in map(str.lower, roles) else sorted(set(map(check_role, roles)))
        found.task_family = GENERAL if role_named(base.task_family) else base.task_family
    if threads:
        found.threads = [] if "all" in map(str.lower, threads) else list(dict.fromkeys(threads))
    return found


def receipt(rule: Rule) -> dict[str, str]:
    """All that the proposer is told, since an agent must not learn of the evidence."""
    return {"id": rule.id, "layer": rule.layer, "status": rule.status}


def evidence(lab: Lab, rule: Rule) -> list[Override]:
    return [one for one in capture.overrides(lab) if str(one.seq) in rule.proposed.overrides]


def assist(lab: Lab, actor: str, rule_id: str, runner: "Runner") -> Rule:
    identity.outside_a_pane(actor)
    rule = dream.rewordable(lab, rule_id)
    examples = [
        {name: getattr(one, name)[:_EXAMPLE_CHARACTERS] for name in ("draft", "final", "reason")}
        for one in dream.consenting(lab, evidence(lab, rule))[-_MOST_EXAMPLES:]
    ]
    listed = "\n".join(json.dumps(one, ensure_ascii=False) for one in examples)
    prompt = f"{_WORD_IT}\n\n# The corrections\n\n{listed}\n\n# The rule\n\n{rule.content.text}"
    try:
        with runner.opened(lab) as ask:
            text = ask(prompt, {"rule": rule.content.text, "overrides": examples})
    except RunFailed as error:
        raise Refused("ASSIST_FAILED", f"{rule.id} keeps its wording: {error}. Try again, or edit it.") from error
    return dream.reword(lab, actor, rule.id, text, f"model:{runner.profile or 'command'}")


def evaluate(
    lab: Lab,
    actor: str,
    runner: "Runner",
    *,
    repeats: int | None = None,
    judge: Sequence[str] = (),
    without: Sequence[str] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> EvalRun:
    """The result is recorded whether it passes or not."""
    identity.outside_a_pane(actor)
    suite, repeats = evals.suite(lab, capture.overrides(lab), without), repeats or lab.settings.rules.repeats
    evals.check_runnable(suite)
    _check_covered(suite)
    numbers, runs = count(1), 2 * repeats * len(suite.cases)
    with runner.opened(lab) as ask:

        def passes(case: Case, rules: list[Active]) -> bool:
            one, role = case.override, role_named(case.override.task_family)
            progress(f"Run {next(numbers)} of {runs}: {one.id}")
            rules = [rule for rule in rules if _applies(rule, one)]
            data = {"id": one.id, "task_family": one.task_family, "task": one.task, "draft": one.draft}
            answer = ask(_prompt(lab, one, role, rules), data | {"rules": [rule.to_json() for rule in rules]})
            if not judge:
                return wording.follows(answer, one.draft, one.final, one.reason)
            data |= {"final": one.final, "reason": one.reason, "answer": answer}
            verdict = runner.run(lab, judge, answer, data).stdout.strip().lower()
            if verdict not in ("pass", "fail"):
                raise RunFailed(f"the judge printed {verdict[:40]!r}, and not pass or fail")
            return verdict == "pass"

        measured = evals.measure(suite, passes, repeats)
    run = suite.result(identity.of_actor(actor), runner=str(runner), judge=" ".join(judge), **measured)
    lab.ledger.append(run, actor=actor)
    return run


def attest(lab: Lab, actor: str, by: str | None, deltas: tuple[float, float], without: Sequence[str] = ()) -> EvalRun:
    identity.outside_a_pane(actor)
    who, suite = identity.decider(by), evals.suite(lab, capture.overrides(lab), without)
    evals.check_attesting(lab)
    evals.check_differs(suite)
    run = suite.result(who, attested=True, held_in=Rates(delta=deltas[0]), held_out=Rates(delta=deltas[1]))
    lab.ledger.append(run, actor=actor)
    return run


def _applies(rule: Active, one: Override) -> bool:
    """A rule is tried on its own evidence even if it is meant for other threads."""
    return one.id in rule.entry.overrides or rule.reaches(one.thread_id or None, role_named(one.task_family))


def _check_covered(suite: evals.Suite) -> None:
    """A new rule that no case is run under would pass on the others' gains."""
    known = {rule.entry.hash for rule in suite.current}
    for rule in suite.proposed:
        if rule.entry.hash not in known and not any(_applies(rule, case.override) for case in suite.cases):
            fix = f"Record an override in its scope, raise `max_cases`, or give --without {rule.id}."
            raise Refused("UNTESTED_RULE", f"No case is in the scope of {rule.id}, so it would not be tested. {fix}")


def _prompt(lab: Lab, one: Override, role: str | None, rules: list[Active]) -> str:
    """The final and the reason stay out of it."""
    work = compose.role_brief(lab, role) if role else f"This is {one.task_family} work."
    task = one.task and f"# The task\n\n{one.task}"
    return "\n\n".join(filter(None, (work, active.section(rules), task, _CHECK_IT, f"# The draft\n\n{one.draft}")))
