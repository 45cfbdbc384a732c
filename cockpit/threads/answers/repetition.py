"""Runs a recipe's deciding tests again, and compares each verdict with the recorded one."""

import shlex
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.lab import FOLDER
from cockpit.sandbox.project import Project
from cockpit.threads.answers import comparison, guards, offered_tests, wording
from cockpit.threads.answers.events import PatchTried, Terms, TestJudged
from cockpit.threads.answers.intervention import Intervention
from cockpit.threads.answers.offered_tests import MOST_REPEATS, Plan
from cockpit.threads.answers.recipe import Recipe
from cockpit.threads.answers.runner import Runner, output_of
from cockpit.threads.answers.verdicts import void_reason

_AUTHOR = "the report"


class Repeat(NamedTuple):
    what: str
    recorded: str
    found: str
    detail: str

    @property
    def same(self) -> bool:
        return self.recorded == self.found


@contextmanager
def project_for(recipe: Recipe, folder: Path, leave_out: Sequence[Path] = ()) -> Iterator[Project]:
    """Freeze the state that a recipe studied, from the clone or the folder at hand, for as long as this lasts."""
    source, stores = recipe.source, places.user_state() / "repeats"
    if source.commit:
        folder = next((one for one in (folder, *folder.parents) if (one / ".git").exists()), folder)
    inner = (folder / source.folder).resolve()
    if not (inner.is_relative_to(folder) and inner.is_dir()):
        raise CockpitError(
            "NO_FOLDER", f"The report's commands ran in {source.folder}, which is not in {folder}. Go to its project."
        )
    stores.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=stores, ignore_cleanup_errors=True) as scratch:
        own = [folder / FOLDER, inner / FOLDER, *leave_out]
        project = Project.freeze(
            inner,
            Path(scratch, "project"),
            within=folder,
            leave_out=own,
            commit=source.commit,
            uncommitted=source.uncommitted,
        )
        try:
            yield project
        finally:
            project.remove()


def grants_lacking(recorded: Terms, given: Terms) -> str:
    """Return the flags for the grants that a report's runs had and that these don't."""
    flags = {"allow_paths": "--allow-path", "allow_ports": "--allow-port", "allow_env": "--allow-env"}
    return " ".join(
        f"{flag} {shlex.quote(str(one))}"
        for name, flag in flags.items()
        for one in getattr(recorded, name)
        if one not in getattr(given, name)
    )


def repeat(recipe: Recipe, runner: Runner, say: Callable[[str], None]) -> Iterator[Repeat]:
    """Yield each verdict as it is found. `say` is told what is about to run."""
    terms = recipe.terms
    if terms.check and recipe.patch:
        say(f"Running the check with and without {recipe.hypothesis}'s patch: {terms.check}")
        yield _intervention(
            recipe, runner.approved(_AUTHOR, list(filter(None, (terms.check, terms.guard))), recipe.patch)
        )
    elif terms.check:
        say(f"Running the check: {terms.check}")
        yield _check(recipe, runner.approved(_AUTHOR, [terms.check]))
    for test in recipe.tests:
        say(f"Running {test.test}: {test.command}")
        yield from _test(test, runner.approved(_AUTHOR, [test.command], test.patch, test.rev))


def _intervention(recipe: Recipe, runner: Runner) -> Repeat:
    terms, what, baseline = recipe.terms, f"{recipe.hypothesis}'s patch", None
    if terms.guard:
        ran = runner.run(guards.to_the_end(terms.guard))
        if void := void_reason(ran.exit_code, ran.timed_out):
            return Repeat(what, "cures", "void", f"The guard says nothing here: {void}.")
        baseline = guards.read(ran.exit_code, output_of(ran))
    try:
        patch = runner.project.read_patch(recipe.patch)
    except CockpitError as error:
        return Repeat(what, "cures", "does not apply", str(error))
    ran = runner.run(terms.check)
    if void := void_reason(ran.exit_code, ran.timed_out):
        return Repeat(what, "cures", "void", f"The check says nothing here: {void}.")
    fields = Intervention(runner, terms, terms.check, terms.guard, baseline, bool(terms.admitted)).run(patch, "")
    tried = PatchTried(hypothesis=recipe.hypothesis, author="", offered="", basis="", **fields)
    detail = wording.arms(tried) if tried.result == "cures" else f"{tried.reason[:1].upper()}{tried.reason[1:]}."
    return Repeat(
        what, "cures", tried.result.replace("_", " "), detail + (f" The guard: {tried.guard}." if tried.guard else "")
    )


def _check(recipe: Recipe, runner: Runner) -> Repeat:
    recorded, runs, since = "fails" if recipe.reproduced else "passes", 0, time.monotonic()
    while True:
        ran, runs = runner.run(recipe.terms.check), runs + 1
        if void := void_reason(ran.exit_code, ran.timed_out):
            return Repeat("The check", recorded, "void", f"It says nothing here: {void}.")
        if ran.exit_code:
            return Repeat("The check", recorded, "fails", f"It ended with status {ran.exit_code} in run {runs}.")
        is_enough = not recipe.reproduced and runs >= recipe.check_runs
        if is_enough or not comparison.is_patient(runs, since, recipe.terms.repeat):
            return Repeat("The check", recorded, "passes", f"It passed in all {runs} runs.")


def _test(test: TestJudged, runner: Runner) -> Iterator[Repeat]:
    decided = [one for one in test.verdicts if one.verdict != "void"]
    again = test.model_copy(update={"runs": min(test.runs, MOST_REPEATS), "void": ""})
    checks = {one.hypothesis: one.condition for one in decided}
    plan = offered_tests.carry_out(runner, Plan(again, checks, _AUTHOR, of_cure=test.about_patch))
    void, verdicts = (again.void, []) if again.void else offered_tests.judgement_of(plan)[:2]
    found = {one.hypothesis: one for one in verdicts}
    for recorded in decided:
        what, now = f"{test.test} on {recorded.hypothesis}", found.get(recorded.hypothesis)
        detail = f"`{recorded.condition}`: {now.observed if now else void}"
        yield Repeat(what, recorded.verdict, now.verdict if now else "void", detail)
