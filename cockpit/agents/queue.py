"""What can be done to an agent's queue of prompts."""

import re
import secrets
from collections.abc import Iterable
from typing import Any

from cockpit.agents.prompt_events import PromptEdited, PromptQueued, PromptReceipt, PromptReleased, Receipt
from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.roster import Roster
from cockpit.agents.sightings import observe
from cockpit.errors import CockpitError, Refused
from cockpit.lab import hosts
from cockpit.lab.files import MIB
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR

MAX_PROMPT_BYTES = MIB
_RESENT = "resent as"
# Control characters are never pasted.
_VISIBLE = re.compile(r"[^\s\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_UNDECODED = re.compile(r"[\ud800-\udfff]")


def check_text(text: str) -> None:
    if _UNDECODED.search(text):
        raise CockpitError(
            "BAD_TEXT", "The prompt is not valid UTF-8. Send it with --file, which reads other encodings."
        )
    if not _VISIBLE.search(text):
        raise CockpitError("EMPTY_PROMPT", "The prompt is empty. Give it some text.")
    if len(text.encode()) > MAX_PROMPT_BYTES:
        raise CockpitError("TOO_LARGE", "The prompt is over the limit of 1 MiB. Put it in a file and send the path.")


def enqueue(lab: Lab, thread: str, agent: str, text: str, actor: str, **details: Any) -> str:
    """`details` are further fields of PromptQueued. Returns the prompt's id."""
    check_text(text)
    queued = PromptQueued(id=f"p-{secrets.token_hex(4)}", agent=agent, text=text, **details)
    queued.operator = hosts.operator_now(lab, actor)
    lab.ledger.append(queued, actor=actor, thread=thread)
    return queued.id


def give_receipt(lab: Lab, thread: str, prompt_id: str, status: Receipt, reason: str = "") -> None:
    """Records only news. A prompt that has left the queue can change only to `delivered`."""
    with lab.ledger.transaction():
        prompt = lab.ledger.fold(Prompts, thread).all[prompt_id]
        open_to_it = prompt.status in ("queued", "held") or (prompt.status, status) == ("uncertain", "delivered")
        if open_to_it and (prompt.status, prompt.reason) != (status, reason):
            lab.ledger.append(PromptReceipt(id=prompt_id, status=status, reason=reason), actor=COCKPIT, thread=thread)


def listed(lab: Lab, threads: Iterable[str], only: str | None, *, everything: bool) -> list[Prompt]:
    """Those that wait or are uncertain, or else all; of one agent, or of each on these threads."""
    roster, prompts = lab.ledger.fold(Roster), []
    for thread in threads:
        for agent in [roster.get(only)] if only else roster.on(thread):
            conversation = lab.ledger.fold(Prompts, thread).of(agent.name)
            prompts += conversation.sent if everything else conversation.outstanding()
    return prompts


def find(lab: Lab, prompt_id: str) -> Prompt:
    roster = lab.ledger.fold(Roster)
    for thread in dict.fromkeys(thread for agent in roster.agents.values() for thread in agent.roles):
        if prompt := lab.ledger.fold(Prompts, thread).all.get(prompt_id.lower()):
            return prompt
    raise CockpitError("UNKNOWN_PROMPT", f"There is no prompt {prompt_id!r}. `cockpit queue list` shows their ids.")


def edit(lab: Lab, prompt_id: str, text: str, actor: str, *, typed: bool = True) -> Prompt:
    """`typed` is false for text from a file. Neither that nor an agent's text may act as a CLI's syntax."""
    check_text(text)
    typed = typed and actor == OPERATOR
    with lab.ledger.transaction():
        prompt = _waiting(lab, prompt_id)
        if prompt.queued.raw and not typed:
            raise Refused("RAW_PROMPT", f"{prompt.id} is raw, so only the operator's own typing can replace it.")
        lab.ledger.append(PromptEdited(id=prompt.id, text=text, typed=typed), actor=actor, thread=prompt.thread)
    return find(lab, prompt_id)


def cancel(lab: Lab, prompt_id: str, actor: str) -> Prompt:
    """An uncertain prompt may have arrived, so it stays uncertain, and only stops calling for the operator."""
    with lab.ledger.transaction():
        prompt = find(lab, prompt_id)
        if prompt.in_doubt:
            receipt = PromptReceipt(id=prompt.id, status="uncertain", reason="set aside", set_aside=True)
        else:
            receipt = PromptReceipt(id=_waiting(lab, prompt_id).id, status="failed", reason="cancelled")
        lab.ledger.append(receipt, actor=actor, thread=prompt.thread)
    return find(lab, prompt_id)


def release(lab: Lab, prompt_id: str, actor: str) -> Prompt:
    """Let a prompt through a rate limit or an unknown screen."""
    if actor != OPERATOR:
        raise Refused("NOT_RELEASABLE", "Only the operator can release a prompt. Run this outside an agent's pane.")
    name = _waiting(lab, prompt_id).queued.agent
    sighting = observe(lab, [lab.ledger.fold(Roster).get(name)])[name]
    if sighting.state not in ("limited", "unknown") or sighting.forbids_release:
        cause = f"{name} {sighting.forbids_release or 'is ' + sighting.state}."
        fix = f"Only a rate limit or an unknown screen can be overridden; see `cockpit agent attach {name}`."
        raise Refused("NOT_RELEASABLE", f"{cause} {fix}")
    with lab.ledger.transaction():
        prompt = _waiting(lab, prompt_id)
        if (first := lab.ledger.fold(Prompts, prompt.thread).of(name).queue[0]) is not prompt:
            raise Refused("NOT_RELEASABLE", f"{first.id} is ahead of {prompt.id}. Release or cancel that one first.")
        lab.ledger.append(PromptReleased(id=prompt.id), actor=actor, thread=prompt.thread)
    return find(lab, prompt_id)


def resend(lab: Lab, prompt_id: str, actor: str) -> Prompt:
    """Queue an uncertain or failed prompt again, as a new one. Nothing else ever does."""
    with lab.ledger.transaction():
        old = find(lab, prompt_id)
        if old.status not in ("uncertain", "failed"):
            raise Refused("NOT_RESENDABLE", f"{old.id} is {old.status}. Only an uncertain or failed prompt is resent.")
        if old.reason.startswith(_RESENT):
            raise Refused("NOT_RESENDABLE", f"{old.id} was already {old.reason}. Send a new prompt to repeat it.")
        details = {name: getattr(old.queued, name) for name in ("purpose", "round", "batch", "raw")} | old.governed_by()
        agent = lab.ledger.fold(Roster).get(old.queued.agent, old.thread)
        new = enqueue(lab, old.thread, agent.name, old.text, actor, typed=old.typed, **details)
        receipt = PromptReceipt(id=old.id, status=old.status, reason=f"{_RESENT} {new}", set_aside=True)
        lab.ledger.append(receipt, actor=actor, thread=old.thread)
    return find(lab, new)


def _waiting(lab: Lab, prompt_id: str) -> Prompt:
    prompt = find(lab, prompt_id)
    if not prompt.waiting:
        state = "being typed" if prompt.in_flight else prompt.status
        raise Refused("NOT_WAITING", f"{prompt.id} is {state}, so it can't be changed. Send a new prompt.")
    return prompt
