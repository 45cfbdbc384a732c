"""Governed learning from the first correction to a recall, with scripted agents in real panes."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from cockpit.agents import supervision
from cockpit.agents.prompts import Prompts
from cockpit.demo.pupil import CONTROL
from cockpit.errors import CockpitError, Refused
from cockpit.governance import dawn, evals, overrides, releases
from cockpit.lab.lab import Lab, is_lab
from cockpit.lab.names import OPERATOR
from cockpit.threads import sessions, staffing
from cockpit.threads.directory import state_of
from cockpit.threads.events import ThreadOpened
from cockpit.threads.roster_file import Member
from cockpit.threads.rules import acting, carrying, harness, learning, recalling, sheets, tracing
from cockpit.threads.rules.runners import Runner
from panes.tmux import Tmux

PUPIL = [sys.executable, "-P", "-m", "cockpit.demo.pupil"]
_DRAFTS = (
    "Search the logs for the time-out.",
    "Count the dropped packets on the link.",
    "Look for the leak with the heap profiler.",
    "Check whether the flag changes the output.",
)
_REASON = "Give every test a positive control, or finding nothing proves nothing."
_ROLE, _GROUP = "test_designer", "mission_group:reviewers"
_STEP_SECONDS = 60


def run(folder: str | None, say: Callable[[str], None]) -> dict[str, Any]:
    Tmux(Path("/nonexistent")).require_version()
    root = Path(os.path.expanduser(folder or tempfile.mkdtemp(prefix="cockpit-demo-"))).resolve()
    if is_lab(root) and Lab(root).ledger.head() > 0:
        raise CockpitError("LAB_IN_USE", f"{root} is a lab that is in use. Name a new folder.")
    with closing(Lab.create(root, scratch=True)) as lab:
        install_profile(lab)
        try:
            return _loop(lab, say)
        finally:
            staffing.shut_down(lab, OPERATOR)


def install_profile(lab: Lab) -> None:
    (lab.folder / "profiles").mkdir(exist_ok=True)
    shutil.copyfile(Path(__file__).with_name("scripted.toml"), lab.folder / "profiles" / "scripted.toml")


def _loop(lab: Lab, say: Callable[[str], None]) -> dict[str, Any]:
    say("The agents here are scripted, and so is the operator. The panes, the eval and the ledger are real.")
    before = _design(lab, "RS-before", "BlueLake")
    say(f"0. Work: with no rule, BlueLake (scripted) designs: {before}")
    for draft in _DRAFTS:
        overrides.record(
            lab, OPERATOR, draft=draft, final=f"{draft} {CONTROL}", reason=_REASON, tags=["control"], family=_ROLE
        )
    say(f"1. Override: {len(_DRAFTS)} such drafts are corrected, each for the same reason.")
    (rule,) = learning.mine(lab, OPERATOR).candidates
    say(f"2. Dream: one candidate, {rule.id}, with no authority. {rule.content.text}")
    _refused(
        say, "3. Dawn: a machine can't promote it.", lambda: dawn.decision(lab, rule.id, "promote", "dream:nightly")
    )
    say(f"   {sheets.outcome_text(acting.submit(lab, OPERATOR, dawn.decision(lab, rule.id, 'promote', _GROUP)))}")

    def release() -> acting.Outcome:
        return acting.submit(lab, OPERATOR, releases.release(lab, harness.surroundings(lab), _GROUP, "production"))

    _refused(say, "4. Evals: it can't be released untested.", release)
    result = evals.to_json(learning.evaluate(lab, OPERATOR, Runner(command=PUPIL), repeats=1))
    say(f"   {sheets.eval_row(result).text}")
    say(f"5. Release: {sheets.outcome_text(release())}")
    after = _design(lab, "RS-after", "RedForest")
    kickoff = lab.ledger.fold(Prompts, "RS-after").of("RedForest").sent[0]
    say(f"   The next kickoff carries {', '.join(carrying.carried(kickoff))}. RedForest (scripted) designs: {after}")
    act = dawn.recall(lab, rule.id, _GROUP, "Some tests have no positive control to run.")
    say(f"6. Recall: {sheets.outcome_text(acting.submit(lab, OPERATOR, act))}")
    notices = recalling.await_notices(lab, rule.id, _STEP_SECONDS, patient=True)
    impact = recalling.impact(lab, rule.id)
    made = ", ".join(f"{one['id']} of {one['thread_id']}" for one in impact["items"])
    say(f"   Receipt: {', '.join(map(sheets.notice_text, notices))}. Written under the rule: {made}.")
    say(f"7. Verify: {' '.join(tracing.problems(lab)) or 'the lock is as it was signed.'}")
    return {"lab": str(lab.root), "rule": rule.id, "eval": result, "before": before, "after": after, "impact": impact}


def _design(lab: Lab, thread: str, name: str) -> str:
    """Start a thread, and return the test that its agent answers with."""
    member = Member(name=name, profile="scripted", role=_ROLE, command=PUPIL, scripted=True)
    sessions.start(lab, thread, ThreadOpened(question="Why is the build slow?"), [member], OPERATOR)
    deadline = time.monotonic() + _STEP_SECONDS
    while (test := state_of(lab, thread).artifact.items.get("T1")) is None:
        if time.monotonic() > deadline:
            raise Refused("DEMO_STUCK", f"{name} did not answer. Run `cockpit doctor --lab {lab.root}`.")
        supervision.ensure_running(lab)
        time.sleep(0.1)
    return test.text("procedure")


def _refused(say: Callable[[str], None], what: str, attempt: Callable[[], object]) -> None:
    try:
        attempt()
    except Refused as refusal:
        say(f"{what} Refused: {refusal.code}.")
    else:
        raise CockpitError("INTERNAL", f"The demo expected a refusal, and there was none: {what}")
