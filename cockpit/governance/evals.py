"""Overrides as test cases, and the conservative gate."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cockpit.errors import Refused
from cockpit.governance import active
from cockpit.governance.active import Active
from cockpit.governance.book import rulebook
from cockpit.governance.dream import consenting
from cockpit.governance.events import EvalRun, Half, Rates, Trial, content_hash
from cockpit.governance.overrides import Override
from cockpit.lab.lab import Lab

HALVES: tuple[Half, Half] = ("held_in", "held_out")


class RunFailed(Exception):
    """A runner crashed, timed out or gave no answer."""


class Case(NamedTuple):
    override: Override
    half: Half
    hash: str


@dataclass
class Suite:
    current: list[Active]
    proposed: list[Active]
    cases: list[Case]

    def binding(self) -> dict[str, Any]:
        return {
            "current": active.digest(one.entry for one in self.current),
            "proposed": active.digest(one.entry for one in self.proposed),
            "cases": content_hash([(case.override.id, case.half, case.hash) for case in self.cases]),
        }

    def result(self, by: str, **found: Any) -> EvalRun:
        rules = [one.id for one in self.proposed]
        return EvalRun(id=f"eval_{secrets.token_hex(4)}", by=by, rules=rules, **self.binding(), **found)


def suite(lab: Lab, overrides: Sequence[Override], without: Sequence[str] = ()) -> Suite:
    """Cases are dealt alternately in order of their hash: those behind new rules, then old rules, then the rest.

    Those behind new rules get at most half of the places while others wait, or a regression could not be seen.
    """
    current, proposed = active.of_lock(lab, active.lock_on(lab, "production")), active.proposed(lab, without)
    old = {one for rule in current for one in rule.entry.overrides}
    new = {one for rule in proposed for one in rule.entry.overrides} - old
    hashed = sorted(((_hash(one), one) for one in consenting(lab, overrides)), key=lambda pair: (pair[0], pair[1].seq))
    own = [pair for pair in hashed if pair[1].id in new]
    # Each new rule's first case, then each one's second, so that a rule with much evidence crowds out no other.
    turn: dict[str, int] = {}
    for rule in proposed:
        behind = set(rule.entry.overrides)
        turn |= {key: n for n, key in enumerate(one.id for _, one in own if one.id in behind)}
    own.sort(key=lambda pair: turn[pair[1].id])
    others = sorted((pair for pair in hashed if pair[1].id not in new), key=lambda pair: pair[1].id not in old)
    most = lab.settings.rules.max_cases
    chosen = [*own[: max(most // 2, most - len(others))], *others][:most]
    return Suite(current, proposed, [Case(one, HALVES[n % 2], hashed) for n, (hashed, one) in enumerate(chosen)])


def check_differs(found: Suite) -> None:
    binding = found.binding()
    if binding["current"] == binding["proposed"]:
        fix = "Promote a candidate with `cockpit rules dawn` first."
        raise Refused("NOTHING_TO_TEST", f"The promoted rules are the ones in production. {fix}")


def check_runnable(found: Suite) -> None:
    check_differs(found)
    if len(found.cases) < len(HALVES):
        fix = "Record more with `cockpit rules override`."
        raise Refused("TOO_FEW_CASES", f"An eval needs an override for each half, and has {len(found.cases)}. {fix}")


def measure(found: Suite, passes: Callable[[Case, list[Active]], bool], repeats: int) -> dict[str, Any]:
    """One failed run fails it all: a crash under the current rules would otherwise look like a gain."""
    trials = []
    for case in found.cases:
        trials.append(trial := Trial(case=case.override.id, half=case.half))
        try:
            for _ in range(repeats):
                trial.before += passes(case, found.current)
                trial.after += passes(case, found.proposed)
        except RunFailed as error:
            return {"repeats": repeats, "trials": trials[:-1], "error": f"on {trial.case}, {error}"}
    rates: dict[str, Rates] = {}
    for half in HALVES:
        own = [one for one in trials if one.half == half]
        before, after, runs = sum(one.before for one in own), sum(one.after for one in own), len(own) * repeats
        rates[half] = Rates(before=before / runs, after=after / runs, delta=(after - before) / runs)
    return {"repeats": repeats, "trials": trials, **rates}


def failure(run: EvalRun) -> str:
    """Why it does not pass the gate, if it doesn't."""
    if run.error or run.held_in is None or run.held_out is None:
        return f"it did not finish: {run.error}"
    deltas = {"held-in": run.held_in.delta, "held-out": run.held_out.delta}
    if worse := [half for half, delta in deltas.items() if delta < 0]:
        return f"the {' and the '.join(worse)} half got worse"
    return "" if any(delta > 0 for delta in deltas.values()) else "neither half got better"


def to_json(run: EvalRun) -> dict[str, Any]:
    return run.model_dump(exclude={"v"}) | {"passed": not failure(run), "failure": failure(run) or None}


def check_attesting(lab: Lab) -> None:
    if not lab.settings.rules.allow_attested:
        cause = "This lab forbids results that were only typed in (`allow_attested` under [rules])."
        raise Refused("ATTESTED_FORBIDDEN", f"{cause} Measure one with `cockpit rules eval`.")


def gate(lab: Lab, found: Suite, eval_id: str = "") -> EvalRun:
    """The passing eval of just these rules and cases: the one named, else the latest."""
    runs, binding, again = rulebook(lab).evals, found.binding(), "Run `cockpit rules eval`."
    if (eval_id := eval_id.strip().lower()) and eval_id not in runs:
        raise Refused("UNKNOWN_EVAL", f"There is no eval {eval_id[:80]!r}. `cockpit rules evals` lists them.")
    if not runs:
        raise Refused("NO_EVAL", f"Trial and production need a passing eval, and none was run. {again}")
    fitting = [one for one in runs.values() if one.model_dump(include=set(binding)) == binding]
    run = runs[eval_id] if eval_id else (fitting or list(runs.values()))[-1]
    names = {"current": "rules in production", "proposed": "proposed rules", "cases": "cases"}
    if changed := [name for key, name in names.items() if getattr(run, key) != binding[key]]:
        raise Refused("STALE_EVAL", f"{run.id} was run on other {' and '.join(changed)}, so it is stale. {again}")
    if why := failure(run):
        raise Refused("GATE_FAILED", f"{run.id} failed the gate: {why}. Mend the rules or the runner. {again}")
    for later in fitting[fitting.index(run) + 1 :]:
        if why := failure(later):
            raise Refused("GATE_FAILED", f"{later.id} ran the same after {run.id}, and failed: {why}. {again}")
    if run.attested:
        check_attesting(lab)
    return run


def _hash(one: Override) -> str:
    return content_hash([one.task_family, one.task, one.draft, one.final, one.reason])
