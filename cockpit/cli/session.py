"""`cockpit session`: a thread from start to close. Importing the other modules here adds their commands."""

import argparse

from cockpit.agents.roster import Roster
from cockpit.cli import answer, export, history, kickoff_flags, replay, status  # noqa: F401
from cockpit.cli.framework import SENDER, Answer, Call, arg, clipped, command, flag, names, path, table, warn
from cockpit.cli.views import status_answer
from cockpit.lab.files import write_whole
from cockpit.lab.names import check_name
from cockpit.threads import review, roster_file, rounds, sessions
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.events import RoundPolicy
from cockpit.threads.opening import suggest_id
from cockpit.threads.status import thread_status

_REASON = arg("--reason", "why; it is recorded", default="")


@command(
    "session start",
    "Start a thread: spawn its agents and queue their kickoffs. With no agents named, the installed CLIs are used",
    arg("--question", "what the group should find out", required=True),
    *kickoff_flags.ROSTER,
    *kickoff_flags.KICKOFF,
    *kickoff_flags.POLICY,
    flag("--blind", "keep each answer from the rivals until all have answered"),
    arg("--transcript", "add this file as the source of §n anchors", type=path, metavar="FILE"),
    SENDER,
)
def start(call: Call) -> Answer:
    lab, args = call.lab, call.args
    members = kickoff_flags.members(call) or kickoff_flags.with_worktrees(call, roster_file.from_installed(lab))
    thread, opened = (
        suggest_id(lab, args.question) if args.thread_id is None else args.thread_id,
        kickoff_flags.opening(call),
    )
    if args.transcript:
        from cockpit.lab.corpus import library

        library.add(lab, [], call.actor, transcript=args.transcript)
    policy = RoundPolicy(blind=args.blind, deadline_seconds=args.deadline, max_rounds=args.rounds)
    sessions.start(lab, thread, opened, members, call.actor, policy)
    started = status_answer(lab, thread)
    started.text += "\n\nRun `cockpit` to watch."
    return started


@command("session list", "List the lab's threads")
def list_threads(call: Call) -> Answer:
    call.take_in()
    found = [thread_status(call.lab, thread) for thread in call.lab.ledger.fold(Directory).threads]
    rows = (
        [one.state.id, f"round {one.state.round.number}", one.phase, clipped(one.state.opened.question, 60)]
        for one in found
    )
    return Answer([one.to_json() for one in found], table(rows, "No threads. Run `cockpit session start`."))


@command(
    "session compile",
    "Print the artifact as Markdown. Records no version",
    arg("--at", "as it stood at v2, r1 (a round's end) or an event's number", metavar="POINT"),
    arg("--version", "the same as --at vN", dest="at", type=lambda number: f"v{number.lstrip('vV')}", metavar="N"),
    arg("--out-file --out", "write it here as well", type=path, metavar="FILE"),
)
def compile_artifact(call: Call) -> Answer:
    state = history.state_for(call, call.args.at)
    data, text = review.compiled_json(state), sessions.markdown(call.lab, state)
    if call.args.out_file:
        write_whole(call.args.out_file, text)
    for rejected in [] if call.args.json else data["rejected"]:
        warn("rejected from {sender}, message {message_id}, line {line}: {message}. {fix}".format_map(rejected))
    if not call.args.json and (data["repairs"] or data["conflicts"]):
        warn(f"repairs: {len(data['repairs'])}, conflicts: {len(data['conflicts'])}. `cockpit delta list` shows them.")
    return Answer(data, text)


@command(
    "session publish",
    "Record a version, write artifacts/<thread>/artifact.md, and mail it",
    arg("--reason", "why it is published despite lint errors; it is recorded", default=""),
    names("--to", "mail it to these (default: the roster)"),
    SENDER,
)
def publish(call: Call) -> Answer:
    to = [check_name(name, "a recipient") for name in call.args.to]
    done = sessions.publish(call.lab, call.state.id, call.actor, reason=call.args.reason, to=to)
    if done.kept:
        warn(f"artifact.md had been edited by hand; that copy is now {done.kept}.")
    data = {
        "thread_id": call.thread,
        "version": done.version,
        "path": str(done.path),
        "message_id": done.message,
        "lint": done.lint,
        "memories": done.memories,
    }
    return Answer(data, f"Published v{done.version}: {done.path}")


@command(
    "session advance",
    "Open the next round: each role gets the artifact, what changed, and its lint findings",
    arg("--note", "add your own words to the prompts", default=""),
    arg("--reason --force", "why a blind round is cut short; it is recorded", default=""),
)
def advance(call: Call) -> Answer:
    rounds.advance(call.lab, call.state.id, call.actor, note=call.args.note, force=call.args.reason)
    return status_answer(call.lab, call.thread)


@command(
    "session policy",
    "Change how a thread's rounds run",
    *kickoff_flags.POLICY,
    arg("--blind", "from the next round", action=argparse.BooleanOptionalAction),
    flag("--manual", "stop advancing unattended"),
)
def policy(call: Call) -> Answer:
    given = {"blind": call.args.blind, "deadline_seconds": call.args.deadline, "max_rounds": call.args.rounds}
    changes = {name: value for name, value in given.items() if value is not None} | (
        {"max_rounds": None} if call.args.manual else {}
    )
    current = (
        rounds.set_policy(call.lab, call.thread, call.actor, **changes)
        if changes
        else state_of(call.lab, call.thread).policy
    )
    rounds.move_on(call.lab)
    return Answer(current.model_dump(), table(current.model_dump().items()))


@command("session stop", "Stop a thread's agents, and its `ask`. Their queues are kept")
def stop(call: Call) -> Answer:
    call.lab.reload_settings()
    thread = call.thread
    was_asking = state_of(call.lab, thread).asking
    stopped = _stopped(thread, sessions.stop(call.lab, thread, call.actor))
    if was_asking:
        stopped.text = f"Stopped {thread} and its agents. `cockpit ask` goes on where it was."
    return stopped


@command("session resume", "Bring a thread's agents back, each in its own conversation, and go on with a stopped `ask`")
def resume(call: Call) -> Answer:
    reports = sessions.resume(call.lab, call.thread, call.actor)
    text = table(([report["agent"], report["detail"]] for report in reports), "This thread has no agent with a pane.")
    return Answer(reports, text, int(any(report["outcome"] == "failed" for report in reports)))


@command("session close", "Stop a thread's agents, and take no more changes", _REASON)
def close(call: Call) -> Answer:
    closed = _stopped(call.thread, sessions.close(call.lab, call.thread, call.actor, call.args.reason))
    closed.text = f"Closed {call.thread}. `cockpit session reopen` opens it again."
    if left := [one.name for one in call.lab.ledger.fold(Roster).on(call.thread) if one.spec.pane and not one.stopped]:
        warn(f"Not stopped: {', '.join(left)}. Run `cockpit session stop` on their hosts.")
    return closed


@command("session reopen", "Open a closed thread again", _REASON)
def reopen(call: Call) -> Answer:
    sessions.reopen(call.lab, call.thread, call.actor, call.args.reason)
    return status_answer(call.lab, call.thread)


def _stopped(thread: str, stopped: list[str]) -> Answer:
    text = (
        f"Stopped {', '.join(stopped)}. `cockpit session resume` brings them back."
        if stopped
        else "No agent was running."
    )
    return Answer({"thread_id": thread, "stopped": stopped}, text)
