"""What the operator should hear about mail and reservations. Finding it reads no thread's mail."""

from collections.abc import Iterator

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail.reservations import Reservations
from cockpit.threads.mail import inbox

CONFLICT, OVERDUE, ASKED = "Reservations conflict", "Acknowledgement overdue", "To acknowledge"


def notices(lab: Lab, thread: str) -> Iterator[str]:
    if conflicts := lab.ledger.fold(Reservations).conflicts():
        one, other = conflicts[-1]
        yield f"{CONFLICT}: {one.agent} holds {one.pattern}, {other.agent} {other.pattern}{_more(len(conflicts))}."
    owed = inbox.owed(lab, OPERATOR, thread)
    if overdue := [one for one in owed if one.overdue]:
        who = "you" if overdue[0].by == OPERATOR else overdue[0].by
        yield f"{OVERDUE}: {who} on message {overdue[0].message}{_more(len(overdue))}."
    if asked := [one for one in owed if one.by == OPERATOR and not one.overdue]:
        yield f"{ASKED}: message {asked[0].message} from {asked[0].sender}{_more(len(asked))}."


def _more(count: int) -> str:
    return f", and {count - 1} more" if count > 1 else ""
