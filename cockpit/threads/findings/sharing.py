"""Posts evidence and results to a thread."""

from collections.abc import Sequence

from cockpit.agents.roster import Roster
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name
from cockpit.mail import messages
from cockpit.mail.messages import Message, MessageSent
from cockpit.threads import sending
from cockpit.threads.directory import open_state
from cockpit.threads.findings import evidence
from cockpit.threads.mail import filing


def share(lab: Lab, thread: str, names: Sequence[str], subject: str, text: str, actor: str) -> Message:
    """Before a thread has a roster, any name is taken for a mailbox. After that, an unknown one is a mistake."""
    if not names or lab.ledger.fold(Roster).on(thread):
        return sending.post(lab, thread, names, subject, text, actor)
    to = [check_name(name, "a recipient") for name in dict.fromkeys(names)]
    with lab.ledger.transaction():
        open_state(lab, thread)
        sent = MessageSent(to=to, subject=sending.subject_line(subject), body=text, source="cockpit")
        message = messages.record(lab, thread, actor, sent)
        lab.ledger.after_commit(lambda: filing.deliver(lab, message, to))
    return message


def share_evidence(lab: Lab, thread: str, names: Sequence[str], subject: str | None, actor: str) -> Message:
    if not (text := evidence.summary(lab, thread)):
        raise Refused("NO_EVIDENCE", "The pack is empty. Add a source with `cockpit evidence add`.")
    text = f"Evidence for {thread}. Cite it by these ids.\n\n{text}"
    return share(lab, thread, names, subject or f"EVIDENCE: [{thread}]", text, actor)
