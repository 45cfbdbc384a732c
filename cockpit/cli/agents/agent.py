"""`cockpit agent`."""

import shlex
import time
from typing import get_args

from cockpit.agents import controls
from cockpit.agents.roster import Agent, Roster
from cockpit.cli.framework import (
    Answer,
    Argument,
    Call,
    arg,
    command,
    flag,
    names,
    path,
    positive,
    seconds,
    table,
    usage_error,
    warn,
)
from cockpit.cli.views import agent_lines
from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import FOLDER, find_root
from cockpit.lab.names import check_name
from cockpit.lab.profiles import Profiles
from cockpit.threads import rounds, staffing
from cockpit.threads.directory import GENERAL_THREAD, Directory
from cockpit.threads.roles import check_role
from cockpit.threads.roster_file import Member
from cockpit.threads.status import agent_status, agent_statuses, await_state, explain
from corpus.decoding import unix_lines
from panes.attach import attach
from panes.classify import classify
from panes.profile import State
from panes.screen import Screen

_WHO: tuple[Argument, ...] = (arg("agent", "the agent's name", nargs="?"), arg("--name", "the same", metavar="NAME"))


def _agent(call: Call) -> Agent:
    if not (name := call.args.agent or call.args.name):
        raise usage_error("Name an agent. `cockpit agent list` shows them.")
    return call.lab.ledger.fold(Roster).get(name)


@command(
    "agent add",
    "Add an agent to a thread. With no role it gets no kickoff",
    arg("--name", "its name", required=True, metavar="NAME"),
    arg("--profile", "default: generic with a command, and external without", default=""),
    arg("--role", "hypothesis_generator, test_designer or adversarial_critic"),
    arg("--model", "the model that its CLI should use", default=""),
    arg("--arg", "an extra argument for its CLI, as --arg=--flag; repeat it", action="append", default=[]),
    arg("--env", "a variable for it; repeat it", action="append", default=[], metavar="NAME=VALUE"),
    arg("--cwd", "its working folder (default: the lab)", type=path, metavar="DIR"),
    flag("--worktree", "give it a git worktree and branch"),
    flag("--scripted", "show it as a scripted stand-in"),
    rest="the command to run, in place of the profile's",
)
def add(call: Call) -> Answer:
    args, lab = call.args, call.lab
    if (bad := next((pair for pair in args.env if pair.find("=") < 1), None)) is not None:
        raise usage_error(f"--env takes NAME=VALUE, not {bad!r}.")
    member = Member(
        name=check_name(args.name, "an agent"),
        profile=args.profile,
        role=check_role(args.role) if args.role else None,
        model=args.model,
        command=call.rest,
        args=args.arg,
        env=dict(pair.split("=", 1) for pair in args.env),
        cwd=str(args.cwd.absolute()) if args.cwd else ".",
        worktree=args.worktree,
        scripted=args.scripted,
    )
    thread = call.thread if lab.ledger.fold(Directory).threads else args.thread_id or GENERAL_THREAD
    staffing.add(lab, thread, member, call.actor)
    status = agent_status(lab, member.name)
    starting = " It is starting." if status.sighting.state == "starting" else ""
    return Answer(status.to_json(), f"Added {member.name} to {status.thread}.{starting}")


@command("agent list", "List the lab's agents, or with --thread-id one thread's")
def list_agents(call: Call) -> Answer:
    call.take_in()
    threads = [call.thread] if call.args.thread_id else call.lab.ledger.fold(Directory).threads
    agents = [agent for thread in threads for agent in agent_statuses(call.lab, thread)]
    data = [agent.to_json() for agent in agents]
    return Answer(data, agent_lines(data, with_thread=len(threads) > 1))


@command(
    "agent explain",
    "Show which rule fires on an agent's screen, or on a captured one, which needs no lab",
    *_WHO,
    arg("--profile", "the profile to judge a captured screen by"),
    arg("--screen", "a file from `tmux capture-pane -p`, with or without -e", type=path, metavar="FILE"),
    arg("--title", "the pane's title", default="", metavar="TEXT"),
)
def explain_state(call: Call) -> Answer:
    args = call.args
    if args.screen and args.profile:
        capture = unix_lines(read_text(args.screen, MIB, "a screen"))
        verdict = classify(_profiles(call).get(args.profile), Screen(capture, args.title.strip()))
    elif args.screen or args.profile:
        raise usage_error("A captured screen needs both --profile and --screen.")
    else:
        verdict = explain(call.lab, _agent(call))
    data = {name: getattr(verdict, name) for name in ("state", "rule", "matched", "note", "reset", "draft")}
    rows = ([name, value] for name, value in (data | {"rule": verdict.rule or "none fired"}).items() if value)
    return Answer(data, table(rows))


@command("agent profiles", "List the profiles")
def profiles(call: Call) -> Answer:
    found, listed = _profiles(call), []
    for name in found.names():
        try:
            listed.append({"name": name, "description": found.get(name).description})
        except CockpitError as error:
            warn(str(error))
    return Answer(listed, table(list(one.values()) for one in listed))


def _profiles(call: Call) -> Profiles:
    root = find_root(call.args.lab)
    return Profiles(root / FOLDER if root else None)


@command(
    "agent wait",
    "Wait for an agent to reach a state. It is not idle while a prompt of its own is due",
    *_WHO,
    names("--until", "one or more states (default: idle)"),
    arg("--timeout", "give up after this long (default: 10m)", type=seconds, default=600, metavar="TIME"),
)
def wait(call: Call) -> Answer:
    known, wanted = get_args(State), [state.lower() for state in call.args.until] or ["idle"]
    if unknown := set(wanted) - set(known):
        raise usage_error(f"{unknown.pop()!r} is not a state. Use one of: {', '.join(known)}.")
    status, reached = await_state(call.lab, _agent(call).name, wanted, call.args.timeout)
    late = "" if reached else f", and did not become {' or '.join(wanted)}"
    return Answer(status.to_json(), f"{status.name} is {status.sighting.state}{late}.", int(not reached))


@command(
    "agent tail",
    "Print the end of an agent's pane",
    *_WHO,
    arg("--lines -n", "how many (default: 40)", type=positive, default=40),
    flag("--follow -f", "print again whenever it changes"),
)
def tail(call: Call) -> Answer:
    agent, count = _agent(call), min(call.args.lines, 10**6)
    if agent.name != call.caller:
        rounds.check_may_look(call.lab, agent.thread, call.caller)
    lines: list[str] = []
    while call.args.follow and not call.args.json:
        latest = controls.tail(call.lab, agent, count)
        for line in controls.added_lines(lines, latest):
            print(line, flush=True)
        lines = latest
        time.sleep(0.25)
    lines = controls.tail(call.lab, agent, count)
    return Answer({"agent": agent.name, "lines": lines}, "\n".join(lines))


@command("agent interrupt", "Stop an agent's current turn", *_WHO)
def interrupt(call: Call) -> Answer:
    agent = _agent(call)
    done = controls.interrupt(call.lab, agent, call.caller)
    return Answer(
        {"agent": agent.name, "interrupted": done},
        f"Interrupted {agent.name}." if done else f"{agent.name} is not working.",
    )


@command("agent clear", "Empty an agent's input box, and print what it held", *_WHO)
def clear(call: Call) -> Answer:
    agent = _agent(call)
    draft = controls.clear_draft(call.lab, agent, call.caller)
    return Answer(
        {"agent": agent.name, "cleared": draft}, f"Cleared: {draft}" if draft else "There was nothing to clear."
    )


@command(
    "agent restart",
    "Start an agent again, in its own conversation if its CLI can",
    *_WHO,
    flag("--fresh", "in a new conversation, with a brief"),
)
def restart(call: Call) -> Answer:
    report = staffing.restart(call.lab, _agent(call).name, call.actor, fresh=call.args.fresh)
    return Answer(report, f"{report['agent']} is {report['detail']}.")


@command("agent remove", "Stop an agent and take it off the roster. Its messages stay", *_WHO)
def remove(call: Call) -> Answer:
    agent = _agent(call)
    kept = staffing.remove(call.lab, call.thread if len(agent.roles) > 1 else agent.thread, agent.name, call.actor)
    return Answer({"agent": agent.name, "removed": True, "note": kept}, f"Removed {agent.name}. {kept}".strip())


@command(
    "agent adopt",
    "Take over an agent whose host is gone, and start it here",
    *_WHO,
    flag("--yes", "you have read its command, which is shown first without this"),
)
def adopt(call: Call) -> Answer:
    from cockpit.threads.team import adopting

    spec = adopting.proposal(call.lab, _agent(call).name)
    if spec.pane and not call.args.yes:
        words = shlex.join(spec.command + spec.args) or "no command of its own"
        what = f"{spec.name} would run in {call.lab.root / spec.cwd}, with the profile {spec.profile} and: {words}"
        raise Refused("NOT_CONFIRMED", f"{what}\nIt was not started. Read that, then add --yes.")
    report = adopting.adopt(call.lab, spec, call.caller)
    return Answer(report, f"{report['agent']} is now this host's, and is {report['detail']}.")


@command("agent attach", "Go to an agent's pane; ctrl+] comes back. Works inside your own tmux too", *_WHO)
def attach_to(call: Call) -> Answer | int:
    pane = controls.pane_of(call.lab, _agent(call))
    if call.args.json:
        return Answer({"agent": pane.agent, "pane": pane.id, "socket": str(call.lab.tmux.socket)}, "")
    return attach(call.lab.tmux, pane)


@command(
    "agent role",
    "Give an agent another role midway, and brief it",
    *_WHO,
    arg("--role", "the new role", required=True),
    arg("--reason", "why; it is recorded", required=True),
)
def role(call: Call) -> Answer:
    agent, new = _agent(call), check_role(call.args.role)
    staffing.reassign(
        call.lab, call.thread if len(agent.roles) > 1 else agent.thread, agent.name, new, call.actor, call.args.reason
    )
    return Answer({"agent": agent.name, "role": new}, f"{agent.name} is now the {new}.")
