"""Who may read the instruments that span threads, and who may steer them."""

from collections.abc import Iterable

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads import rounds
from cockpit.threads.directory import Directory


def check_may_survey(lab: Lab, reader: str, threads: Iterable[str] | None = None) -> None:
    """A summary of several threads would show a blind round's answers too."""
    if reader != OPERATOR:
        for thread in lab.ledger.fold(Directory).open() if threads is None else threads:
            rounds.check_may_look(lab, thread, reader)
