"""How released rules reach agents, in prompts and on request, and the record of who was given which."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.governance import active, lockfiles
from cockpit.governance.active import Active
from cockpit.governance.events import Lock, RulesServed
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import epoch_seconds
from cockpit.threads.directory import Directory, state_of

_NONE_LEFT = "# The lab's rules\n\nNone of the rules that you were given before is in force now."


class Given(NamedTuple):
    """One time that an agent got a rule: in a prompt, or else by asking."""

    thread: str
    agent: str
    time: float
    prompt: Prompt | None


def carried(prompt: Prompt) -> list[str]:
    return list(prompt.queued.more.get("rules", ()))


def attach(lab: Lab, thread: str, agent: Agent, text: str, actor: str) -> tuple[str, dict[str, Any]]:
    """The prompt with its rules, and the fields that record them.

    A changed file stops a person's command. What the cockpit sends by itself goes on, with the ledger's wording.
    """
    lock, shadow = active.lock_for(lab, thread), active.lock_on(lab, "shadow")
    if lock and actor != COCKPIT:
        lockfiles.check(lab, [lock])
    rules = _for(lab, lock, thread, agent)
    fields: dict[str, Any] = {"rules": [one.id for one in rules], "release": lock.version if lock else ""}
    if shadow:
        fields["shadow_rules"] = [one.id for one in _for(lab, shadow, thread, agent)]
    earlier = (one for one in reversed(lab.ledger.fold(Prompts, thread).of(agent.name).sent) if _is_governed(one))
    section = active.section(rules) or (_NONE_LEFT if (last := next(earlier, None)) and carried(last) else "")
    return f"{text.rstrip()}\n\n{section}\n" if section else text, fields


def serve(lab: Lab, reader: str, thread: str | None) -> dict[str, Any]:
    """The rules in force for a reader. An agent's asking is recorded, so that a recall can reach it."""
    agent = lab.ledger.fold(Roster).find(reader)
    thread = thread if agent is None or thread in agent.roles else agent.thread
    lock = active.lock_for(lab, thread)
    lockfiles.check(lab, [lock] if lock else [])
    rules = _for(lab, lock, thread, agent)
    if agent and lock and rules:
        served = RulesServed(rules=[one.id for one in rules], release=lock.version)
        once = f"rules.served:{agent.name}:{agent.launch}:{thread}:{lock.version}:{served.rules}"
        lab.ledger.append(served, actor=agent.name, thread=thread, once=once)
    return {
        "release": lock.version if lock else None,
        "channel": lock.channel if lock else None,
        "rules": [one.to_json() for one in rules],
    }


def holding(lab: Lab, rule_id: str) -> Iterator[Prompt]:
    """Every prompt that was written with the rule, whether or not it was sent."""
    for thread in lab.ledger.fold(Directory).threads:
        yield from (one for one in lab.ledger.fold(Prompts, thread).all.values() if rule_id in carried(one))


def given(lab: Lab, rule_id: str) -> list[Given]:
    """Oldest first. A prompt that may or may not have arrived counts."""
    found = [
        Given(one.thread, one.queued.agent, one.attempted_at or epoch_seconds(one.time), one)
        for one in holding(lab, rule_id)
        if (one.attempted_at or one.status == "delivered") and not lab.ledger.find(cut_key(one, rule_id))
    ]
    for event in lab.ledger.read(kinds=[RulesServed.KIND]):
        if rule_id in event.body(RulesServed).rules:
            found.append(Given(event.thread or "", event.actor, epoch_seconds(event.time), None))
    return sorted(found, key=lambda one: one.time)


def cut_key(prompt: Prompt, rule_id: str) -> str:
    """Marks the edit by which a recall took the rule out of a prompt that still waited."""
    return f"rules.cut:{prompt.id}:{rule_id}"


def _is_governed(prompt: Prompt) -> bool:
    return "rules" in prompt.queued.more


def _for(lab: Lab, lock: Lock | None, thread: str | None, agent: Agent | None) -> list[Active]:
    role = (agent.roles[thread] or "") if agent and thread and not state_of(lab, thread).opened.unified else None
    return [one for one in active.of_lock(lab, lock) if one.reaches(thread, role)]
