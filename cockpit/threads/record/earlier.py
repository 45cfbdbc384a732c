"""The operator's experiments in a thread, as a replay needs to know them: when each came, and who took it up."""

from dataclasses import dataclass, field

from cockpit.agents.roster import Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail import messages
from cockpit.mail.messages import Message
from cockpit.threads import rounds
from cockpit.threads.findings.events import ExperimentCaptured
from cockpit.threads.findings.results import SUBJECT, Result
from cockpit.threads.state import ThreadState


@dataclass
class Earlier:
    """`result` is without its output, and `then` is the thread as it stood."""

    seq: int
    result: Result
    output_seq: int
    then: ThreadState
    # The round after which a replay gets it.
    due: int
    # The roles that were told of it, and those of them that wrote back apart from their answer to the round.
    told: set[str] = field(default_factory=set)
    answered: set[str] = field(default_factory=set)

    @property
    def was_run(self) -> bool:
        return self.result.capture_mode == "run" and bool(self.result.argv)


def experiments_in(lab: Lab, thread: str, until: int) -> list[Earlier]:
    """Up to that event. Those that an agent ran are left for the replay's agents to run."""
    found = []
    for event in list(lab.ledger.read(thread=thread, kinds=[ExperimentCaptured.KIND])):
        if event.actor == OPERATOR and event.seq <= until:
            body, then = event.body(ExperimentCaptured), lab.ledger.fold_until(ThreadState, thread, event.seq)
            found.append(
                Earlier(event.seq, Result.model_validate(body.result), body.output_seq, then, then.round.number)
            )
    mail = [one for one in messages.in_thread(lab, thread, after=found[0].seq) if one.id <= until] if found else []
    for one in found:
        _note_uptake(lab, one, mail, until)
    return sorted(found, key=lambda one: one.due)


def is_post(message: Message, result_id: str = "") -> bool:
    sent = message.sent
    return message.sender == OPERATOR and sent.subject.startswith(SUBJECT) and result_id in sent.body


def _note_uptake(lab: Lab, one: Earlier, mail: list[Message], until: int) -> None:
    thread, roster = one.then.id, lab.ledger.fold(Roster)
    awaited = set(rounds.waiting_for(lab, one.then))
    posts = [message for message in mail if is_post(message, one.result.result_id)]
    openings = [later.seq for later in lab.ledger.fold(ThreadState, thread).rounds]
    for post in posts:
        done = lab.ledger.fold_until(ThreadState, thread, post.id).round.answered
        for name in post.sent.to:
            role = (agent.roles.get(thread) or "") if (agent := roster.find(name)) else ""
            one.told.add(role)
            # What follows the next result, or the next round's opening, answers that.
            ends = [*openings, *(other.id for other in mail if is_post(other) and name in other.sent.to)]
            end = min((seq for seq in ends if seq > post.id), default=until + 1)
            if name in done and any(other.sender == name and post.id < other.id < end for other in mail):
                one.answered.add(role)
    # One that could shape the round's answers must come before that round, if its test was there by then.
    test = one.then.artifact.items.get(one.result.test_id)
    readers = {name for post in posts for name in post.sent.to} or awaited
    if readers & awaited and test and test.added.seq < one.then.round.seq and one.due > 1:
        one.due -= 1
