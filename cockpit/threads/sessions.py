"""A thread's life: starting, publishing, closing, reopening and forking."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail import messages
from cockpit.mail.messages import MAX_MESSAGE_BYTES, MessageSent
from cockpit.threads import review, rounds, staffing, vetting
from cockpit.threads.directory import open_state, state_of
from cockpit.threads.editing import interventions
from cockpit.threads.events import (
    ArtifactInherited,
    ArtifactPublished,
    InheritedStep,
    RoundPolicy,
    ThreadClosed,
    ThreadOpened,
    ThreadReopened,
)
from cockpit.threads.findings import evidence, predictions
from cockpit.threads.mail import filing
from cockpit.threads.opening import awaits_kickoff, check_unused, open_thread
from cockpit.threads.outputs import write_output
from cockpit.threads.roster_file import Member
from cockpit.threads.state import ThreadState, Version


def start(
    lab: Lab,
    thread: str,
    opened: ThreadOpened,
    members: Sequence[Member],
    actor: str,
    policy: RoundPolicy | None = None,
) -> None:
    """Nothing is recorded unless every agent can be started."""
    if not opened.question.strip():
        raise CockpitError("NO_QUESTION", "The question is empty. Say what the group should find out.")
    if not awaits_kickoff(lab, thread):
        check_unused(lab, thread)
    hires = vetting.vet(lab, thread, members)
    with lab.ledger.transaction():
        open_thread(lab, thread, opened, actor, policy)
        staffing.enrol(lab, thread, hires, actor)
    staffing.start_all(lab, hires, actor)


@dataclass
class Publication:
    version: int
    path: Path
    message: int
    lint: dict[str, int]
    # A hand-edited artifact.md that was moved aside.
    kept: Path | None
    # The ids of the memories that it made.
    memories: list[str]


def publish(lab: Lab, thread: str, actor: str, *, reason: str = "", to: Sequence[str] = ()) -> Publication:
    """Record a version, write it out and mail it. With lint errors it needs a reason, which is recorded."""
    from cockpit.threads.memory import lessons
    from cockpit.threads.record import proofs

    with lab.ledger.transaction():
        state = open_state(lab, thread)
        report, version = review.lint(lab, state, publishing=True), len(state.versions) + 1
        errors = [found for found in report.violations if found.severity == "error"]
        if errors and not reason.strip():
            listed = "; ".join(f"{found.id} {found.message}" for found in errors[:3]) + (
                "; …" if len(errors) > 3 else ""
            )
            fix = "Mend them, or publish anyway with --reason, which is recorded."
            raise Refused("LINT_ERRORS", f"The artifact has lint errors ({len(errors)}): {listed}. {fix}")
        checkpoint = proofs.seal_sources(lab, actor)
        if errors:
            interventions.record(
                lab, thread, actor, "decision_override", reason, target=f"v{version}, lint errors: {len(errors)}"
            )
        previous = published_text(lab, state.versions[-1]) if state.versions else None
        text, path = review.markdown(state_of(lab, thread), version=version), lab.artifacts(thread) / "artifact.md"
        text = proofs.naming(checkpoint, text)
        published = lab.ledger.append(
            ArtifactPublished(version=version, markdown=text, errors=len(errors)), actor=actor, thread=thread
        )
        remembered = [one.id for one in lessons.keep(lab, state_of(lab, thread), actor)]
        sent = MessageSent(
            to=list(to) or [agent.name for agent in lab.ledger.fold(Roster).on(thread)] or [OPERATOR],
            subject=f"COMPILED: v{version} [{thread}]",
            body=text
            if len(text.encode(errors="replace")) <= MAX_MESSAGE_BYTES
            else f"Too long for mail. It is in {path}.",
            source="cockpit",
            withheld=state.round.sealed,
        )
        message = messages.record(lab, thread, actor, sent)
        # Before the commit: if the file can't be written, no version is recorded.
        kept = write_output(path, text, previous=previous)
    filing.deliver(lab, message, message.inboxes)
    proofs.attest(lab, published, path, actor)
    return Publication(version, path, message.id, report.summary, kept, remembered)


def markdown(lab: Lab, state: ThreadState) -> str:
    """The artifact's text. If it is just as it was published, it names that version's checkpoint too."""
    text = review.markdown(state)
    published = published_text(lab, state.versions[-1]) if state.versions and not state.unpublished else ""
    return published if re.sub(r"\ncheckpoint: .*", "", published, count=1) == text else text


def published_text(lab: Lab, version: Version) -> str:
    event = lab.ledger.get(version.seq)
    return event.body(ArtifactPublished).markdown if event else ""


def stop(lab: Lab, thread: str, actor: str) -> list[str]:
    """Stop a thread's agents, and its inquiry if one is running. Returns who was stopped."""
    running = [agent.name for agent in lab.ledger.fold(Roster).on(thread) if agent.spec.pane and not agent.stopped]
    if state_of(lab, thread).asking:
        from cockpit.threads.answers import control

        control.stop(lab, thread, actor)
    staffing.stop(lab, lab.ledger.fold(Roster).on(thread), actor)
    return running


def resume(lab: Lab, thread: str, actor: str) -> list[dict[str, str]]:
    """Bring a thread's agents back, and take up its inquiry if that was stopped. Says what became of each agent."""
    if state_of(lab, thread).asked:
        from cockpit.threads.answers import control

        if control.is_stopped(lab, thread):
            return control.resume(lab, thread, actor, "the operator resumed it")
    return staffing.resume(lab, thread, actor)


def close(lab: Lab, thread: str, actor: str, reason: str) -> list[str]:
    """Its agents stop, and its artifact takes no more changes. Returns who was stopped."""
    asked = open_state(lab, thread).asked
    try:
        stopped = stop(lab, thread, actor)
    except staffing.LeftRunning as left:
        # No host can keep a thread open by being away, or by taking no requests.
        stopped = left.stopped
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        finished = not state.unpublished
        if state.round.sealed:
            rounds.reveal(lab, state, "the thread was closed")
        event = lab.ledger.append(ThreadClosed(), actor=actor, thread=thread)
        if reason or not finished:
            why = reason or "Closed with unpublished work."
            interventions.record(
                lab,
                thread,
                actor,
                "session_control",
                why,
                target="close",
                severity="minor" if finished else None,
                event=event.seq,
            )
    if asked:
        from cockpit.threads.answers import ending, storage

        ending.wrap_up(lab, thread)
        storage.remove(lab, thread)
    return stopped


def reopen(lab: Lab, thread: str, actor: str, reason: str) -> None:
    with lab.ledger.transaction():
        if not state_of(lab, thread).closed:
            raise Refused("NO_CHANGE", f"{thread} is open already.")
        event = lab.ledger.append(ThreadReopened(), actor=actor, thread=thread)
        why = reason or "Reopened; no reason was given."
        interventions.record(lab, thread, actor, "session_control", why, target="reopen", event=event.seq)


def fork(lab: Lab, parent: str, seq: int, thread: str, members: Sequence[Member], actor: str, reason: str) -> None:
    """A new thread with the parent's artifact, evidence, locks and priors as they stood just after event `seq`."""
    from cockpit.threads.judging import planning

    then = lab.ledger.fold_until(ThreadState, parent, seq)
    if not then.id:
        raise CockpitError(
            "BAD_POINT", f"{parent} did not exist at event {seq}. `cockpit session log` lists its events."
        )
    check_unused(lab, thread)
    hires, origin = vetting.vet(lab, thread, members), f"{parent}@{seq}"
    opened = then.opened.model_copy(update={"forked_from": origin, "by_mail": False, "replay_of": ""})
    steps = [
        InheritedStep(stamp=step.stamp, deltas=step.deltas, excluded=sorted(step.excluded), seed=step.seed)
        for step in then.steps.values()
    ]
    with lab.ledger.transaction():
        open_thread(lab, thread, opened, actor, first_round=then.round.number)
        lab.ledger.append(ArtifactInherited(steps=steps), actor=actor, thread=thread)
        evidence.inherit(lab, thread, actor, parent, seq)
        predictions.inherit(lab, thread, actor, parent, seq)
        planning.inherit(lab, thread, actor, parent, seq)
        interventions.record(lab, thread, actor, "session_control", reason or f"Forked from {origin}.", target=origin)
        staffing.enrol(lab, thread, hires, actor)
    staffing.start_all(lab, hires, actor)
