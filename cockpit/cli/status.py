"""`cockpit session status`. Scripts ask it often, so it imports the ledger only if no supervisor answers."""

import time
from collections.abc import Callable

from cockpit.cli.framework import Answer, Call, arg, command, flag, seconds, warn
from cockpit.cli.views import status_answer, status_text
from cockpit.supervisor import status_socket

_WATCH_SECONDS = 0.2


@command(
    "session status",
    "Show a thread's phase, agents, funnel and lint",
    flag("--watch", "wait until everyone has answered, or unattended rounds have stopped"),
    arg("--timeout", "give up watching after this long", type=seconds, metavar="TIME"),
)
def status(call: Call) -> Answer:
    if not call.args.watch:
        reply = status_socket.ask(call.lab, call.args.thread_id)
        for refusal in reply.refused:
            warn(refusal)
        if reply.status:
            return Answer(reply.status, status_text(reply.status))
    finished = not call.args.watch or watch_until_done(call, call.thread, call.args.timeout)
    answer = status_answer(call.lab, call.thread)
    answer.status = int(not finished)
    return answer


def watch_until_done(call: Call, thread: str, timeout: float | None, awaited: Callable[[], list[str]] = list) -> bool:
    """Progress goes to stderr. False if the time ran out, or if only the operator can get the round further.

    `awaited` names those who have yet to answer a result, in a replay.
    """
    from cockpit.agents import supervision
    from cockpit.lab.lab import Lab
    from cockpit.lab.moves import OpenFolder
    from cockpit.threads import rounds
    from cockpit.threads.directory import state_of
    from cockpit.threads.status import agent_statuses

    start, shown, folder = time.monotonic(), "", OpenFolder(call.lab.folder)
    while True:
        state, owing = state_of(call.lab, thread), ", ".join(awaited())
        if rounds.is_done(call.lab, state) and (state.closed or not owing):
            return True
        names = f"{owing} to answer a result" if owing else ", ".join(rounds.waiting_for(call.lab, state))
        needs = [f"{agent.name} {agent.need.reason}" for agent in agent_statuses(call.lab, thread) if agent.need]
        needs += filter(None, [supervision.problem(call.lab)])
        line = "; ".join([f"round {state.round.number}: waiting for {names}", *needs])
        if line != shown and (names or needs):
            warn(shown := line)
        if rounds.is_stuck(call.lab, state) or (timeout is not None and time.monotonic() - start >= timeout):
            return False
        time.sleep(_WATCH_SECONDS)
        if (root := folder.root()) and root != call.lab.root:
            call.lab = Lab(root)
        call.take_in()
