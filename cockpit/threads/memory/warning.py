"""Tells an agent at once that what it has just proposed was already killed."""

from collections.abc import Sequence

from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import Delta
from cockpit.protocol.lint.content import REPEAT_RULE
from cockpit.protocol.reading import Setting, meaning_of
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads import compose, sending
from cockpit.threads.directory import state_of
from cockpit.threads.memory import repeats

_MOST = 10


def warn(lab: Lab, thread: str, agent: Agent, deltas: Sequence[Delta], round_number: int) -> None:
    added = {one.target: one.alias for one in deltas if one.section == HYPOTHESES.name and one.operation == "ADD"}
    if {rule.upper(): level for rule, level in lab.usable_settings.lint.severity.items()}.get(REPEAT_RULE) == "off":
        return
    state = state_of(lab, thread)
    setting = Setting(state.artifact, state.ids, agent.name, round_number, hidden=state.hidden_from(agent.name))
    lines = [
        found.message + "." + _handle(setting, found.item, added[found.item.id])
        for found in repeats.among_own(lab, thread, agent.name, added)
    ]
    if lines:
        text = compose.already_killed(thread, sending.addressee(lab, agent, thread), lines[:_MOST])
        subject = f"ALREADY KILLED: [{thread}]"
        sending.prompt(lab, thread, agent, text, COCKPIT, subject=subject, purpose="warning", round=round_number)


def _handle(setting: Setting, item: Item, alias: str | None) -> str:
    """During a round, its author's own numbering may give the real id to another item."""
    fitting = (name for name in (item.id, item.text("name"), alias) if name and meaning_of(name, setting) == item.id)
    name = next(fitting, item.id)
    return "" if name == item.id else f' Its target_id is "{name}".'
