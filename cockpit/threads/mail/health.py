"""Whether any mail is stuck on its way."""

from dataclasses import asdict, dataclass
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.mail import messages, outbox


@dataclass
class Health:
    waiting: list[str]
    rejected: list[str]
    unfiled: list[int]

    def problems(self) -> list[str]:
        return [
            *(f"Still in an outbox, as a file that is being written is: {file}" for file in self.waiting),
            *(f"Rejected; the note beside it says why: {file}" for file in self.rejected),
            *(f"Message {number} is not in every inbox. Check its recipients' folders." for number in self.unfiled),
        ]

    def to_json(self) -> dict[str, Any]:
        return {"ok": not self.problems(), **asdict(self)}


def examine(lab: Lab) -> Health:
    waiting = [str(dropped.path) for dropped in outbox.waiting(lab.mail, outbox.OUTBOX)]
    return Health(waiting, list(map(str, outbox.rejected(lab.mail))), list(messages.unfiled(lab)))
