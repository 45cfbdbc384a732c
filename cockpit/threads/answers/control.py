"""What the operator does to an inquiry: starts, stops and resumes it, accepts its answer and applies the patch."""

import math
import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cockpit.agents import supervision
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.names import OPERATOR, check_operator
from cockpit.lab.profiles import Profiles
from cockpit.protocol.schema import HYPOTHESES
from cockpit.sandbox.project import Project
from cockpit.threads import roster_file, staffing, vetting
from cockpit.threads.answers import answer, ending, private_files, storage
from cockpit.threads.answers.events import AskEnded, AskResumed, AskStarted, CheckAccepted, PatchApplied, Source, Terms
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.answers.protection import Protection
from cockpit.threads.answers.standing import Standing
from cockpit.threads.directory import Directory, choose, open_state, state_of
from cockpit.threads.editing.changes import Author, find_item
from cockpit.threads.events import PolicySet, RoundPolicy, ThreadOpened
from cockpit.threads.opening import awaits_kickoff, check_unused, open_thread
from cockpit.threads.roles import PREFERRED_PROFILE, ROLES
from cockpit.threads.roster_file import Member
from panes.tmux import Tmux

_MOST_UNCOMMITTED_CHARACTERS = 2**21


def default_profiles(installed: Sequence[str]) -> dict[str, str]:
    """Return a profile for each role: one agent for each CLI, and two where there is only one."""
    cast = roster_file.cast_roles(installed)
    if len(installed) >= len(ROLES):
        return cast
    first = cast[ROLES[0]]
    return {ROLES[0]: first, ROLES[1]: next((name for name in installed if name != first), first)}


def check_project(root: Path) -> None:
    if Path.home().resolve().is_relative_to(root.resolve()):
        raise CockpitError(
            "BAD_PROJECT", f"{root} holds your home folder, and is no project. Go to the project's folder."
        )


def check_can_start(root: Path, members: Sequence[Member], terms: Terms) -> None:
    """Raise the commonest reasons why an inquiry can't start, so that no lab is made for nothing."""
    check_project(root)
    storage.grants_of(terms).check()
    Tmux(Path("/nonexistent")).require_version()
    profiles = Profiles(root / FOLDER)
    for member in members:
        profiles.get(member.profile or "generic")
    if not members and not roster_file.installed_profiles(profiles):
        hints = "; ".join(profiles.get(name).launch.install_hint for name in PREFERRED_PROFILE.values())
        fix = f"Install one ({hints}), name agents with --agent, or try `cockpit demo`."
        raise CockpitError("NO_CLI", f"None of claude, codex and gemini is on PATH. {fix}")


def chosen_thread(lab: Lab, given: str | None) -> str:
    """Return the thread that is named. Where none is and several are open, the newest, if `ask` started it."""
    try:
        return choose(lab, given)
    except CockpitError as error:
        threads = lab.ledger.fold(Directory).open()
        if error.code == "WHICH_THREAD" and not given and threads and state_of(lab, threads[-1]).asked:
            return threads[-1]
        raise


def start(
    lab: Lab,
    thread: str,
    opened: ThreadOpened,
    members: Sequence[Member],
    terms: Terms,
    actor: str,
    folder: Path,
    variables: Mapping[str, str] = os.environ,
) -> None:
    """Freeze the project, start the agents, and hand the inquiry to the supervisor.

    Commands will run in `folder`, with `variables`. With no members, the installed CLIs are used.
    """
    check_operator(actor, "ask a question")
    if not opened.question.strip():
        raise CockpitError("NO_QUESTION", "The question is empty. Say what the group should find out.")
    if not awaits_kickoff(lab, thread):
        check_unused(lab, thread)
    check_can_start(lab.root, members, terms)
    members = members or roster_file.with_new_names(lab, default_profiles(roster_file.installed_profiles(lab.profiles)))
    for place, member in enumerate(members):
        member.role, member.read_only, member.worktree = member.role or ROLES[place % len(ROLES)], True, False
    hires = vetting.vet(lab, thread, members)
    folder = folder if folder.is_relative_to(lab.root) else lab.root
    storage.remove(lab, thread)
    project = _freeze(lab, thread, folder)
    try:
        storage.keep_variables(lab, thread, variables)
        started = AskStarted(terms=terms, source=_source_of(project, terms))
        with lab.ledger.transaction():
            open_thread(lab, thread, opened, actor, RoundPolicy(blind=True))
            lab.ledger.append(PolicySet(policy=RoundPolicy()), actor=actor, thread=thread)
            lab.ledger.append(started, actor=actor, thread=thread)
            staffing.enrol(lab, thread, hires, actor)
            supervision.add_work(lab, thread)
    except BaseException:
        storage.remove(lab, thread)
        raise
    try:
        staffing.start_all(lab, hires, actor)
    except CockpitError as error:
        stop(lab, thread, actor, str(error))
        raise


def stop(
    lab: Lab, thread: str, actor: str, reason: str = "The operator stopped it.", *, keep_agents: bool = False
) -> bool:
    """End a running inquiry as `stopped`, and write its report. False if it was not running."""
    with lab.ledger.transaction():
        if not inquiry_of(lab, thread).running:
            return False
        ending.record(lab, thread, AskEnded(outcome="stopped", reason=reason), actor)
        if keep_agents:
            supervision.remove_work(lab, thread)
    ending.wrap_up(lab, thread)
    return True


def stop_all(lab: Lab, actor: str) -> None:
    """Stop the inquiries that run on this host."""
    for thread in supervision.open_work(lab):
        if not stop(lab, thread, actor):
            ending.wrap_up(lab, thread)


def can_resume(lab: Lab, thread: str) -> bool:
    inquiry = inquiry_of(lab, thread)
    return inquiry.ended is not None and answer.outcome_of(Standing(lab, thread)) != "confirmed"


def is_stopped(lab: Lab, thread: str) -> bool:
    """Return whether an inquiry was stopped or has a test left to run, and no round was opened by hand since."""
    state, ended = state_of(lab, thread), inquiry_of(lab, thread).ended
    is_own_round = ended is not None and state.inquiry_round == state.round.number
    return is_own_round and bool((ended and ended.outcome == "stopped") or Standing(lab, thread).late_tests())


def resume(
    lab: Lab,
    thread: str,
    actor: str,
    reason: str,
    changes: Mapping[str, Any] | None = None,
    *,
    with_agents: bool = True,
) -> list[dict[str, str]]:
    """Take an ended inquiry up again, with its rounds and budget anew, and say what became of each agent.

    Lists in `changes` add to its terms, and other values replace them.
    """
    check_operator(actor, "take an inquiry up again")
    open_state(lab, thread)
    inquiry = inquiry_of(lab, thread)
    if not can_resume(lab, thread):
        state = "is running" if inquiry.running else "is confirmed" if inquiry.exists else "is run by hand"
        raise Refused(
            "NOT_RESUMABLE", f"{thread} {state}, so there is nothing to take up. See `cockpit session answer`."
        )
    project = storage.project_of(lab, thread)
    given = inquiry.terms.model_dump()
    for name, value in (changes or {}).items():
        given[name] = list(dict.fromkeys([*given[name], *value])) if isinstance(value, list) else value
    storage.grants_of(terms := Terms.model_validate(given)).check()
    # The loop waits for this, or it would find the agents stopped and pass them over.
    with storage.working(lab, thread, seconds=60):
        ending.wrap_up(lab, thread)
        kept = storage.variables_of(lab, thread)
        granted = {name: os.environ[name] for name in terms.allow_env if name in os.environ}
        storage.keep_variables(lab, thread, dict(os.environ) | kept | granted)
        # Before the first round, what went wrong was the check or the project, which the operator may have mended.
        source = None if inquiry.stages else _source_of(_freeze(lab, thread, project.root / project.folder), terms)
        with lab.ledger.transaction():
            lab.ledger.append(AskResumed(terms=terms, reason=reason, source=source), actor=actor, thread=thread)
            supervision.add_work(lab, thread)
        reports = staffing.resume(lab, thread, actor) if with_agents else []
    supervision.ensure_running(lab)
    return reports


def resume_after_result(lab: Lab, thread: str, actor: str, test_id: str) -> bool:
    """Take up an inquiry that ended short of an answer, now that a test has a result. Returns whether it was."""
    state, ended = state_of(lab, thread), inquiry_of(lab, thread).ended
    waits = (
        ended is not None and ended.outcome in ("unresolved", "supported") and state.inquiry_round == state.round.number
    )
    if not waits or lab.ledger.fold(Roster).find(actor) or not storage.has_project(lab, thread):
        return False
    resume(lab, thread, OPERATOR, f"{test_id} has a result")
    return True


def accept(lab: Lab, thread: str, actor: str, hypothesis: str = "") -> str:
    """Accept an agent's check, a patch that was held, or the answer, and say what was done."""
    check_operator(actor, "accept an answer")
    state, standing = open_state(lab, thread), Standing(lab, thread)
    if standing.inquiry.running:
        raise Refused("ASK_RUNNING", f"{thread} is still running. Wait for its end, or run `cockpit session stop`.")
    item = find_item(state, hypothesis, HYPOTHESES) if hypothesis else None
    pending = answer.pending(standing, item)
    if pending.check:
        lab.ledger.append(CheckAccepted(command=pending.check), actor=actor, thread=thread)
        is_challenged = any(stage.answered for cured in standing.cures() for stage in standing.challenges(*cured))
        resume(lab, thread, actor, "the operator accepted the check", with_agents=not is_challenged)
        return "Accepted the check."
    if pending.held:
        patch = f"{pending.held.hypothesis}'s patch"
        resume(lab, thread, actor, f"the operator admitted {patch}", {"admitted": [pending.held.offered]})
        return f"Admitted {patch}."
    if pending.hypothesis is None:
        ids = ", ".join(one.id for one in standing.rivals())
        fix = f"Name one of {ids}, as in `cockpit session answer --accept H1`." if ids else "No hypothesis is alive."
        raise Refused("NO_ANSWER", f"Nothing in {thread} waits to be accepted. {fix}")
    ending.validate(lab, thread, Author(actor, "Accepted as the answer."), pending.hypothesis)
    ending.write_out(lab, thread, actor, publish=True)
    return f"Accepted {pending.hypothesis.id} as the answer."


def apply_patch(lab: Lab, thread: str, actor: str) -> list[str]:
    """Apply the answer's patch to the project's own files, and return their paths."""
    check_operator(actor, "apply a patch")
    standing = Standing(lab, thread)
    item = answer.hypothesis_of(standing)
    if item is None or not (text := answer.patch_of(standing, item)):
        lacks = f"{item.id} has no patch" if item else f"{thread} has no answer"
        raise Refused("NO_PATCH", f"{lacks}, so nothing was changed. See `cockpit session answer`.")
    with tempfile.TemporaryDirectory() as scratch:
        if storage.has_project(lab, thread):
            project = storage.project_of(lab, thread)
        else:
            project = Project.freeze(
                lab.root, Path(scratch, "project"), within=lab.root, leave_out=storage.own_files(lab, thread)
            )
        project.apply_to_project(patch := project.read_patch(text))
    lab.ledger.append(PatchApplied(hypothesis=item.id), actor=actor, thread=thread)
    return patch.files


def next_steps(lab: Lab, standing: Standing) -> list[tuple[str, str]]:
    """Return what the operator could do now, each with the command's words."""
    thread, item, pending = standing.state.id, answer.hypothesis_of(standing), answer.pending(standing)
    steps = []
    if item and answer.patch_of(standing, item) and not standing.inquiry.applied:
        steps.append(("Apply the fix", "session answer --apply"))
    if deed := pending.deed if pending.check or pending.held or item else "":
        steps.append((deed, "session answer --accept"))
    if is_stopped(lab, thread):
        # A trial that the time cut short starts again, so the same time would cut it short again.
        seconds = standing.inquiry.terms.budget_seconds
        steps.append(("Go on", f"ask --budget {max(1, math.ceil(seconds / 30))}m" if seconds else "ask"))
    elif standing.inquiry.exists and answer.outcome_of(standing) == "unresolved":
        steps.append(("Try more rounds", "ask --rounds 2"))
    is_only = lab.ledger.fold(Directory).open()[-1:] == [thread] and (
        standing.state.asked or len(lab.ledger.fold(Directory).open()) == 1
    )
    return [(deed, words if is_only else f"{words} --thread-id {thread}") for deed, words in steps]


def running_with(lab: Lab, question: str) -> str | None:
    """Return the thread of a running inquiry into this very question."""
    threads = lab.ledger.fold(Directory).threads
    same = (name for name in supervision.open_work(lab) if name in threads and threads[name].question == question)
    return next((name for name in same if inquiry_of(lab, name).running), None)


def _freeze(lab: Lab, thread: str, folder: Path) -> Project:
    store = storage.store_of(lab, thread)
    return Project.freeze(folder, store, within=lab.root, leave_out=storage.own_files(lab, thread))


def _source_of(project: Project, terms: Terms) -> Source:
    """Return what a stranger needs, besides a clone, to get the project as it was studied."""
    used = Protection(project, filter(None, (terms.check, terms.guard, terms.setup)), (), ()).mentioned
    is_private = partial(private_files.is_private, project, used)
    uncommitted, left_out = project.uncommitted(is_private)
    if len(uncommitted) > _MOST_UNCOMMITTED_CHARACTERS:
        uncommitted, left_out = project.uncommitted(lambda path, known: path not in used or is_private(path, known))
    return Source(
        commit=project.commit,
        folder=project.folder,
        fingerprint=project.digest,
        uncommitted=uncommitted,
        left_out=left_out,
    )
