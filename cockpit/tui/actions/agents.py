"""Tending agents: who needs a human, approvals, typing into a pane, and starting and stopping."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from cockpit.agents import controls
from cockpit.agents.approvals import Approval
from cockpit.agents.roster import Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.phrases import counted
from cockpit.threads import roster_file, sessions, staffing
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Line, Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans
from panes.attach import attach

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Agents")
_WHERE_TO_LOOK = {"uncertain": "queue", "rejected": "lint"}
_VERDICT_LOOKS = {"allow": "good", "ask": "warn", "deny": "bad"}
_DIFF_LOOKS = {"+": "good", "-": "bad"}


def _has_pane(main: MainScreen) -> bool:
    agent = main.model.snapshot.agent(main.agent)
    return agent is not None and agent.has_pane


def _is_remote(main: MainScreen) -> bool:
    """Says so too, for the actions that need the pane itself."""
    if (agent := main.model.snapshot.agent(main.agent)) and agent.remote:
        main.say(
            main.with_keys(f"{agent.name} runs on {agent.host}, and takes keys only there. {{broadcast}} prompts it.")
        )
    return bool(agent and agent.remote)


@actions.add("attend", "n", "Go to the next agent that needs you", lambda main: main.model.snapshot.needy, "next need")
def attend(main: MainScreen) -> None:
    needy = main.model.snapshot.needy
    names = [agent.name for agent in needy]
    agent = needy[(names.index(main.attended) + 1) % len(needy) if main.attended in names else 0]
    main.attended = agent.name
    if agent.thread != main.thread:
        main.cockpit.show_thread(agent.thread, agent.name)
    elif agent.need and (kind := _WHERE_TO_LOOK.get(agent.need.kind)):
        main.select(agent.name)
        main.split(Ref(kind), Ref("pane"))
    else:
        main.go_to_pane(agent.name)


@actions.add("approvals", "a", "Answer the approvals that agents wait for")
async def answer_approvals(main: MainScreen) -> None:
    from cockpit.threads.team import answering

    if not main.model.snapshot.approvals:
        main.say("Nobody is waiting for an approval.")
    passed: set[str] = set()
    while waiting := [one for one in main.model.snapshot.approvals if one.id not in passed]:
        approval = next((one for one in waiting if one.agent == main.live_agent), waiting[0])
        choices = {choice.key: choice.label for choice in approval.request.choices} | {"p": "Go to its pane"}
        choices |= {"n": f"Skip to the next ({len(waiting) - 1} more)"} if waiting[1:] else {}
        where = f" on {approval.thread}" if approval.thread != main.thread else ""
        key = await main.tell(
            f"{approval.asker} asks{where}",
            _request_lines(approval),
            choices,
            "esc leaves it waiting",
            guarded=bool(passed),
        )
        passed.add(approval.id)
        if key == "p" and where:
            main.cockpit.show_thread(approval.thread, approval.agent)
        elif key == "p":
            main.go_to_pane(approval.agent)
        if key in (None, "p"):
            return
        answer = partial(answering.answer, approval_id=approval.id, wanted=key, actor=OPERATOR)
        if key != "n" and await main.attempt(answer, "Answering") is not None:
            main.say(f"{approval.agent}: {choices[key]}")
            await main.model.caught_up()
            # Its dialog may linger in the snapshot for a moment, under a new id.
            passed |= {
                one.id
                for one in main.model.snapshot.approvals
                if (one.agent, one.request) == (approval.agent, approval.request)
            }


def _request_lines(approval: Approval) -> list[Line]:
    lines = list[Line]()
    # First, since a long request scrolls.
    if advice := approval.advice:
        lines += [Line(spans((advice.heading, _VERDICT_LOOKS[advice.verdict])))]
        lines += [*(line for reason in advice.reasons for line in prose(reason, "• ", indent=2)), Line()]
    lines += prose(approval.request.text)
    if approval.exact and approval.exact not in approval.request.text:
        lines += [Line(), Line(spans(("In full", "bold")))]
        lines += [
            line for text in approval.exact.splitlines() for line in prose(text, look=_DIFF_LOOKS.get(text[:1], ""))
        ]
    return lines


@actions.add("type", "i", "Type into the selected agent's pane; ctrl+] stops", _has_pane)
def type_into(main: MainScreen) -> None:
    name = main.agent
    frame = main.model.watcher.frames.get(name)
    if _is_remote(main):
        return
    if frame is None or frame.pane.dead:
        main.say(main.with_keys(f"{name} is not running. {{restart}} starts it again."))
    else:
        main.go_to_pane(name)
        main.workspace.pointing.typing = True


@actions.add("attach", "A", "Attach to its pane in tmux, full size; ctrl+] returns", _has_pane)
def attach_to(main: MainScreen) -> None:
    if not _is_remote(main) and (frame := main.model.watcher.frames.get(main.agent)):
        try:
            with main.app.suspend():
                attach(main.model.lab.tmux, frame.pane)
        except SuspendNotSupported:
            main.say("Attaching needs a real terminal.")


@actions.add("interrupt", "I", "Interrupt its turn", _has_pane)
async def interrupt(main: MainScreen) -> None:
    name = main.agent
    done = await main.attempt(lambda lab: controls.interrupt(lab, lab.ledger.fold(Roster).get(name)))
    if done is not None:
        main.say(f"Interrupted {name}." if done else f"{name} is not working.")


@actions.add("clear", "", "Clear the half-typed text in its input box", _has_pane)
async def clear(main: MainScreen) -> None:
    name = main.agent
    draft = await main.attempt(lambda lab: controls.clear_draft(lab, lab.ledger.fold(Roster).get(name)))
    if draft is not None:
        main.say(f"Cleared: {draft}" if draft else "There was nothing to clear.")


@actions.add("restart", "R", "Restart it, in its own conversation if it can", _has_pane)
async def restart(main: MainScreen) -> None:
    name = main.agent
    frame = main.model.watcher.frames.get(name)
    view = main.model.snapshot.agent(name)
    risk = f"It is on {view.host}, and any turn would be lost." if view and view.remote else ""
    risk = "It is running, and its turn would be lost." if frame and not frame.pane.dead else risk
    if risk and not await main.confirm(f"Restart {name}?", risk):
        return
    if report := await main.attempt(lambda lab: staffing.restart(lab, name, OPERATOR), f"Restarting {name}"):
        main.say(f"{name} is {report['detail']}.")


actions.add("next_agent", "]", "Select the next agent; 1 to 9 select by number")(lambda main: main.step_agent(1))
actions.add("previous_agent", "[", "Select the previous agent")(lambda main: main.step_agent(-1))


@actions.add("resume", "", "Resume the thread: bring back every agent that is not running")
async def resume(main: MainScreen) -> None:
    reports = await main.attempt(lambda lab: sessions.resume(lab, main.thread, OPERATOR), "Resuming")
    if reports:
        await main.tell(
            "Resumed",
            [line for one in reports for line in prose(one["detail"], (f"{one['agent']} ", "bold"), indent=2)],
            {},
        )


@actions.add("stop", "", "Stop this thread's agents")
async def stop(main: MainScreen) -> None:
    def stop_all(lab: Lab) -> list[str]:
        return sessions.stop(lab, main.thread, OPERATOR)

    if await main.confirm("Stop the agents?", "Their queues are kept, and Resume brings them back."):
        stopped = await main.attempt(stop_all, "Stopping")
        if stopped is not None:
            main.say(f"Stopped {counted(len(stopped), 'agent')}.")


@actions.add("add_agent", "", "Add an agent")
async def add_agent(main: MainScreen) -> None:
    about = list(
        prose(
            "NAME=PROFILE:ROLE, such as AmberCreek=claude:critic. A command for the generic profile may follow.",
            look="muted",
        )
    )
    written = await main.ask("Add an agent", "agent", about=about)

    def add(lab: Lab, flag: str, command: str) -> str:
        member = roster_file.from_flag(flag)
        member.command = ["/bin/sh", "-c", f"exec {command}"] if command else []
        staffing.add(lab, main.thread, member, OPERATOR)
        return member.name

    if written:
        flag, _, command = written.strip().partition(" ")
        await main.attempt(partial(add, flag=flag, command=command), "Starting", draft="agent")


@actions.add("remove_agent", "", "Remove the selected agent", lambda main: main.agent)
async def remove_agent(main: MainScreen) -> None:
    name = main.agent
    if await main.confirm(f"Remove {name}?", "It is stopped, and its queue is cancelled. Its messages stay."):
        kept = await main.attempt(lambda lab: staffing.remove(lab, main.thread, name, OPERATOR), "Removing")
        if kept is not None:
            main.say(f"Removed {name}. {kept}")
