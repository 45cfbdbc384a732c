"""Taking a recalled rule back from the agents, and what was done under it."""

import math
from typing import Any

from cockpit.agents.prompt_events import PromptEdited
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.governance import active, wording
from cockpit.governance.book import Rule, rulebook
from cockpit.governance.events import RecallAnnounced, recall_key
from cockpit.lab.lab import Lab
from cockpit.ledger.events import epoch_seconds
from cockpit.threads import sending
from cockpit.threads.directory import state_of
from cockpit.threads.rules import carrying

_NOTICE = """\
RECALL: rule {id} is withdrawn

Stop following this rule now: {text}

The reason: {reason}

If any of your work rests on it, say which. No deltas are needed."""


def announce(lab: Lab, actor: str, rule: Rule, reason: str) -> None:
    """Take it out of prompts that wait or could be resent, and tell each agent that has had it, ahead of its queue."""
    for prompt in list(carrying.holding(lab, rule.id)):
        lines = [line for line in prompt.text.split("\n") if not line.startswith(active.line_start(rule.id))]
        if prompt.status != "delivered" and (text := "\n".join(lines)) != prompt.text:
            once = carrying.cut_key(prompt, rule.id) if prompt.attempted_at is None else None
            edit = PromptEdited(id=prompt.id, text=text, typed=False)
            lab.ledger.append(edit, actor=actor, thread=prompt.thread, once=once)
    notice, prompts = _NOTICE.format(id=rule.id, text=rule.content.text, reason=wording.one_line(reason)[:2000]), []
    for thread, name in dict.fromkeys((one.thread, one.agent) for one in carrying.given(lab, rule.id)):
        agent, state = lab.ledger.fold(Roster).find(name), state_of(lab, thread)
        # One that is stopped may be resumed, with the rule still in its conversation.
        if agent and thread in agent.roles:
            details: dict[str, Any] = {"purpose": "recall", "round": state.round.number, "first": True}
            prompts.append(sending.prompt(lab, thread, agent, notice, actor, **details))
    announced = RecallAnnounced(id=rule.id, prompts=prompts, fingerprints=[*map(wording.fingerprint, rule.wordings())])
    lab.ledger.append(announced, actor=actor, once=recall_key(rule.id))


def impact(lab: Lab, rule_id: str) -> dict[str, Any]:
    """An item counts if an agent wrote to it after it was given the rule, and before it was told of the recall."""
    book = rulebook(lab)
    rule, since = book.get(rule_id), dict[tuple[str, str], float]()
    given = carrying.given(lab, rule.id)
    for one in given:
        since.setdefault((one.thread, one.agent), one.time)
    threads = list(dict.fromkeys(thread for thread, _ in since))
    sent = (lab.ledger.fold(Prompts, thread).all for thread in threads)
    notices = [known[one] for known in sent for one in book.announcements.get(rule.id, ()) if one in known]
    # Mail in an inbox may not have been read, so it ends nothing.
    told = {(one.thread, one.queued.agent): one.attempted_at for one in notices if one.status == "delivered"}
    items: dict[tuple[str, str, str], dict[str, Any]] = {}
    for thread in threads:
        state = state_of(lab, thread)
        for step in state.steps.values():
            who = thread, step.stamp.author
            if since.get(who, math.inf) <= epoch_seconds(step.stamp.time) <= (told.get(who) or math.inf):
                for item in filter(None, (state.artifact.items.get(delta.target) for delta in step.deltas)):
                    row = {"thread_id": thread, "id": item.id, "title": item.title, "agent": step.stamp.author}
                    items.setdefault((*who, item.id), row | {"event": step.stamp.seq})
    return {
        "id": rule.id,
        "status": rule.status,
        "releases": [lock.model_dump(include={"version", "channel"}) for lock in book.shipped(rule.id)],
        "threads": threads,
        "prompts": [one.prompt.id for one in given if one.prompt],
        "items": list(items.values()),
        "notices": [one.receipt_json() | {"thread_id": one.thread} for one in notices],
    }


def await_notices(lab: Lab, rule_id: str, seconds: float, *, patient: bool) -> list[dict[str, Any]]:
    for notice in impact(lab, rule_id)["notices"]:
        sending.await_receipts(lab, notice["thread_id"], [notice["prompt_id"]], seconds, patient=patient)
    return list(impact(lab, rule_id)["notices"])
