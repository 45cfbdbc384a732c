"""What the notice bar has to say, most pressing first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from cockpit.agents.supervision import KEEPS_DYING
from cockpit.threads.mail import alerts

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

_RESTART = re.compile(r"`cockpit (?:agent restart \S+|session resume)`")
_WAKE = re.compile(r"`cockpit mail wake \S+`")
# By how a notice starts, the view that shows more.
_LEADS_TO = {alerts.CONFLICT: "reservations", alerts.OVERDUE: "mail", alerts.ASKED: "mail", KEEPS_DYING: "notices"}
_ROUND_DONE = "Everyone has answered. {review} reviews, {advance} opens the next round, {publish} publishes."


class Notice(NamedTuple):
    text: str
    look: str
    # What a click on it runs.
    action: str


def _of_the_thread(text: str, debate: str) -> Notice:
    action = _LEADS_TO.get(text.partition(":")[0])
    return (
        Notice(f"! {text}", "warn", action)
        if action
        else Notice(text, "info", "debate" if text == debate else "notices")
    )


def notices(main: MainScreen) -> Iterator[Notice]:
    model, keyed = main.model, main.with_keys
    snapshot = model.snapshot
    if model.ledger.fault:
        yield Notice(keyed(f"✗ {model.ledger.fault}. See {{ledger}}."), "bad", "ledger")
    if outage := model.ledger.outage:
        count = f" ({outage.waiting})" * bool(outage.waiting)
        yield Notice(f"! The database is away. Mail waits in the outboxes{count}.", "warn", "notices")
        yield Notice(f"! {outage.why} What is shown is from before, but for this host's panes.", "warn", "notices")
    for fault in filter(None, (*model.problems.values(), model.watcher.problem, *main.preferences.problems)):
        yield Notice(f"✗ {fault}", "bad", "notices")
    for agent in snapshot.needy:
        reason = _RESTART.sub(lambda _: keyed("{attend} then {restart}"), agent.need.reason) if agent.need else ""
        reason = _WAKE.sub(lambda _: keyed("{wake}"), reason)
        how = keyed(". {attend} then {type} answers it") if agent.awaits_keys else ""
        yield Notice(f"! {agent.name} {reason}{how}", "warn", "attend")
    if main.cockpit.guidance:
        yield Notice(keyed(main.cockpit.guidance), "info", "notices")
    if snapshot.closed:
        yield Notice(keyed("This thread is closed. To work on it, choose {reopen}."), "info", "reopen")
    if snapshot.acceptable:
        lead = f"{snapshot.outcome_line.rstrip('.')}. " if snapshot.outcome in ("confirmed", "supported") else ""
        deed = snapshot.acceptable[0].lower() + snapshot.acceptable[1:]
        yield Notice(f"{lead}Press {keyed('{accept}')} to {deed}.", "good", "accept")
    elif snapshot.outcome == "stopped":
        yield Notice(f"{snapshot.outcome_line} {keyed('To go on, choose {resume}.')}", "warn", "resume")
    own = (_of_the_thread(text, snapshot.debate) for text in snapshot.notices)
    yield from sorted(own, key=lambda notice: notice.look != "warn")
    if snapshot.round_done:
        yield Notice(keyed(_ROUND_DONE), "good", "review")
    elif (
        snapshot.agents
        and not (snapshot.closed or snapshot.outcome)
        and not any(one.has_pane or one.responded for one in snapshot.agents)
    ):
        yield Notice("External agents read .cockpit/mail/NAME/inbox and answer in its outbox.", "muted", "mail")
