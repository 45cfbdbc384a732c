"""Ends an inquiry: records its outcome, publishes an answer, writes the report and stops the agents."""

import logging

from cockpit.agents import supervision
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import path_to
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads import sessions, staffing
from cockpit.threads.answers import permits, stages, storage
from cockpit.threads.answers.events import AskEnded
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.directory import state_of
from cockpit.threads.editing.changes import Author, change, delta
from cockpit.threads.record import report
from panes.errors import PaneError


def record(lab: Lab, thread: str, ended: AskEnded, actor: str = COCKPIT) -> None:
    with lab.ledger.transaction():
        stages.withdraw_prompts(lab, thread, lab.ledger.fold(Roster).on(thread), "the inquiry has ended")
        lab.ledger.append(ended, actor=actor, thread=thread)
        permits.settle(lab, thread)
        if ended.outcome == "confirmed":
            validate(lab, thread, Author(COCKPIT), state_of(lab, thread).artifact.items[ended.hypothesis])


def validate(lab: Lab, thread: str, author: Author, item: Item) -> None:
    if deltas := [delta("EDIT", HYPOTHESES, item.id, {"state": state}) for state in path_to(item, "validated")]:
        change(lab, thread, author, deltas, routine=author.name == COCKPIT)


def wrap_up(lab: Lab, thread: str) -> None:
    """Do what follows an inquiry's end, once. Its mark of open work stays until then, so a kill loses none of it."""
    with locked(lab.run / "wrap-up.lock", seconds=120):
        inquiry = inquiry_of(lab, thread)
        if inquiry.running or thread not in supervision.open_work(lab):
            return
        try:
            if inquiry.ended:
                storage.forget_secrets(lab, thread, inquiry.terms)
                write_out(lab, thread, COCKPIT, publish=bool(inquiry.ended.hypothesis))
        except (CockpitError, OSError) as error:
            logging.warning("%s's report could not be written: %s", thread, error)
        try:
            if inquiry.ended and not inquiry.terms.keep_agents:
                staffing.stop(lab, lab.ledger.fold(Roster).on(thread), COCKPIT)
        except (CockpitError, PaneError) as error:
            logging.warning("%s's agents could not be stopped: %s", thread, error)
        with lab.ledger.transaction():
            if not inquiry_of(lab, thread).running:
                supervision.remove_work(lab, thread)


def write_out(lab: Lab, thread: str, actor: str, *, publish: bool) -> None:
    """Write the report, after publishing the artifact if it has changed."""
    if publish and (state := state_of(lab, thread)).unpublished and not state.closed:
        # An agent's slip, such as a wrong line in an anchor, does not undo what was tested. It stays on record.
        reason = "Its answer stands, whatever lint finds in the agents' other words."
        sessions.publish(lab, thread, actor, reason=reason, to=[OPERATOR])
    report.write(lab, thread, "html", None, actor)
