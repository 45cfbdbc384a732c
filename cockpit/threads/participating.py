"""A thread from an agent's side: what it may see of it, and handing in deltas with an answer at once."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from cockpit.agents.introductions import AgentIntroduced, Introductions
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, spelled
from cockpit.mail.letters import Letter
from cockpit.mail.messages import Message
from cockpit.protocol import status as protocol
from cockpit.protocol.reading import NOTHING_TO_ADD
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads import review, rounds
from cockpit.threads.blind import blind_threads
from cockpit.threads.directory import open_state, state_of
from cockpit.threads.events import MessageRead
from cockpit.threads.memory import repeats
from cockpit.threads.receiving import BY_TOOL, Origin, receive
from cockpit.threads.state import ThreadState
from cockpit.threads.status import thread_status

# The rest of an agent's status may quote its screen.
_PUBLIC = ("name", "role", "profile", "scripted", "state", "responded")


def state_for(lab: Lab, thread: str, reader: str) -> ThreadState:
    return state_of(lab, thread).seen_by(reader)


def status_for(lab: Lab, thread: str, reader: str) -> dict[str, Any]:
    state = state_for(lab, thread, reader)
    status = thread_status(lab, thread, review.lint(lab, state)).to_json()
    funnel = protocol.funnel(state.artifact)
    return {name: status[name] for name in ("thread_id", "question", "phase", "round", "blind", "version", "lint")} | {
        "agents": [{name: agent[name] for name in _PUBLIC} for agent in status["agents"]],
        "funnel": {name: len(items) for name, items in funnel.items()},
        "hypotheses": [
            {"id": one.id, "state": name, "name": one.title} for name, items in funnel.items() for one in items
        ],
    }


def submit(lab: Lab, thread: str, sender: str, deltas: Sequence[dict[str, Any]] | None, text: str) -> dict[str, Any]:
    """They go in as a message, so they are read, blamed, excluded and sealed like any reply's."""
    # Each stands on one line, and before the text, whose own fences may be left open.
    fences = [f"```delta\n{json.dumps(delta, ensure_ascii=False)}\n```" for delta in deltas or ()]
    body = "\n".join([*fences, *([NOTHING_TO_ADD] if deltas is not None and not deltas else []), text]).rstrip("\n")
    with lab.ledger.transaction():
        state, agent = open_state(lab, thread), lab.ledger.fold(Roster).find(sender)
        role = agent.roles.get(thread) if agent else None
        subject = f"DELTA[{role or sender}]: round {state.round.number}"
        message = receive(lab, sender, Letter(body, subject, thread), Origin(BY_TOOL))
    answer = {"message_id": message.id, "thread_id": thread} | outcome(lab, message, listed=len(fences))
    rounds.move_on(lab)
    return answer


def outcome(lab: Lab, message: Message, *, listed: int = 0) -> dict[str, Any]:
    """What became of the deltas in a message that was just sent. The first `listed` came as a list, not as text."""
    events = lab.ledger.read(after=message.id, thread=message.thread, kinds=[MessageRead.KIND])
    read = next((body for event in events if (body := event.body(MessageRead)).message == message.id), None)
    # Plain talk may have no reading.
    read = read or MessageRead(message=message.id, parser=0, round=state_of(lab, message.thread).round.number)
    starts = range(1, 3 * listed + 2, 3)

    def place(line: int) -> dict[str, int]:
        index = bisect_right(starts, line) - 1
        return {"index": index} if 0 <= index < listed else {"line": line - 3 * listed}

    added = [one.target for one in read.deltas if (one.operation, one.section) == ("ADD", HYPOTHESES.name)]
    repeated = repeats.among_own(lab, message.thread, message.sender, added) if added else []
    return {
        "round": read.round,
        "rejected": [place(one.line) | one.model_dump(exclude={"line"}) for one in read.rejections],
        "applied": [
            place(one.line) | {"operation": one.operation, "section": one.section, "id": one.target}
            for one in read.deltas
        ],
        "already_killed": [{"id": one.item.id, "message": one.message} for one in repeated],
        "repairs": [place(one.line) | one.model_dump(exclude={"line"}) for one in read.repairs],
    }


def about_agent(lab: Lab, name: str, reader: str) -> dict[str, Any]:
    """From the roster and its own introduction. What it says that it is doing would tell a blind round's rivals."""
    roster, introduced = lab.ledger.fold(Roster), lab.ledger.fold(Introductions).latest
    known = list(dict.fromkeys([*roster.agents, *introduced, OPERATOR]))
    if (found := spelled(name.strip(), known)) is None:
        raise CockpitError("UNKNOWN_AGENT", f"There is no agent {name[:80]!r}. Use one of: {', '.join(known[-130:])}.")
    agent, said = roster.find(found), introduced.get(found, AgentIntroduced())
    sealed = found != reader and blind_threads(lab, found)
    return {
        "name": found,
        "program": said.program or (agent.spec.profile if agent else ""),
        "model": said.model or (agent.spec.model if agent else ""),
        "task_description": "" if sealed else said.task,
        "on_roster": agent is not None,
        "roles": dict(agent.roles) if agent else {},
    }
