"""Sends prompts: through the queue to an agent with a pane, and as mail to one without."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cockpit.agents import queue, supervision, tool_server
from cockpit.agents.prompt_events import PromptEdited, Receipt
from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import observe, profile_of
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.mail import messages
from cockpit.mail.messages import Message, MessageSent
from cockpit.protocol.phrases import clip
from cockpit.threads.compose import Addressee
from cockpit.threads.directory import open_state
from cockpit.threads.mail import filing
from cockpit.threads.roles import role_named
from corpus.decoding import unix_lines, without_colours

BRIEF_WAIT_SECONDS = 5
_SUBJECT_CHARACTERS = 120
_LOOK_SECONDS = 0.02
_RECALLED = 200
# The purposes of the prompts that set an agent to work, or brief it anew.
_CARRY_RULES = ("kickoff", "round", "brief", "recovery", "operator", "debate")


def addressee(lab: Lab, agent: Agent, thread: str) -> Addressee:
    if (home := agent.spec.home) and not placement.is_local(lab, agent):
        folder = placement.mail_folder(lab, agent) / "outbox"
        return Addressee(agent.name, agent.roles[thread], folder if home.answers_by_file else None, home.has_tools)
    profile = profile_of(lab, agent)
    outbox = lab.mail / agent.name / "outbox" if profile.replies.source == "outbox" else None
    return Addressee(agent.name, agent.roles[thread], outbox, tool_server.is_given(lab, profile))


def recipients(lab: Lab, thread: str, names: Sequence[str]) -> list[Agent]:
    """Agents by name or by role. No name, or `all`, means everyone on the thread."""
    roster = lab.ledger.fold(Roster)
    chosen: list[Agent] = []
    for name in names or ["all"]:
        if roster.find(name) is None and name.lower() == "all":
            chosen += roster.on(thread)
        elif roster.find(name) is None and (role := role_named(name)):
            chosen += [agent for agent in roster.on(thread) if agent.roles[thread] == role]
        else:
            chosen.append(roster.get(name, thread))
    if not chosen:
        who = f"is {' or '.join(names)}" if names else "is on the roster"
        raise CockpitError("NO_AGENTS", f"Nobody in {thread} {who}. Add an agent with `cockpit agent add`.")
    return list({agent.name: agent for agent in chosen}.values())


def prompt(lab: Lab, thread: str, agent: Agent, text: str, actor: str, *, subject: str = "", **details: Any) -> str:
    """Queue one prompt. With a subject, or for an agent with no pane, it is mail too. Returns its id."""
    with lab.ledger.transaction():
        if details.get("purpose") in _CARRY_RULES and lab.ledger.store.last("rules.released") >= 0:
            from cockpit.threads.rules import carrying

            text, carried = carrying.attach(lab, thread, agent, text, actor)
            details |= carried
        prompt_id = queue.enqueue(lab, thread, agent.name, text, actor, **details)
        # What is typed in a pane meets the reflexes in the supervisor.
        if not agent.spec.pane and lab.usable_settings.reflexes.select == "active":
            from cockpit.threads.reflexes import selecting

            queued = lab.ledger.fold(Prompts, thread).all[prompt_id]
            if picked := selecting.for_prompt(lab, agent, queued, may_judge=False):
                text += picked
                lab.ledger.append(PromptEdited(id=prompt_id, text=text), actor=COCKPIT, thread=thread)
        if subject or not agent.spec.pane:
            sent = MessageSent(
                to=[agent.name], subject=subject_line(subject or text), body=text, source="cockpit", prompt=prompt_id
            )
            message = messages.record(lab, thread, actor, sent)
            lab.ledger.after_commit(lambda: filing.deliver(lab, message, [agent.name]))
        if not agent.spec.pane and placement.is_local(lab, agent):
            queue.give_receipt(lab, thread, prompt_id, "delivered", "in its inbox")
        elif not agent.spec.pane:
            waits = f"waits for {placement.host_name(lab, agent)} to take in its mail"
            queue.give_receipt(lab, thread, prompt_id, "queued", waits)
    return prompt_id


def post(lab: Lab, thread: str, names: Sequence[str], subject: str, text: str, actor: str) -> Message:
    """One message to several agents, which those with a pane also get as a prompt."""
    with lab.ledger.transaction():
        number, agents = open_state(lab, thread).round.number, recipients(lab, thread, names)
        sent = MessageSent(
            to=[agent.name for agent in agents], subject=subject_line(subject), body=text, source="cockpit"
        )
        message = messages.record(lab, thread, actor, sent)
        for agent in agents:
            if agent.spec.pane:
                queue.enqueue(lab, thread, agent.name, text, actor, round=number)
        lab.ledger.after_commit(lambda: filing.deliver(lab, message, sent.to))
    return message


def subject_line(text: str) -> str:
    start = without_colours(unix_lines(text.lstrip()[: 4 * _SUBJECT_CHARACTERS]))
    line = " ".join(start.partition("\n")[0].strip("# ").split())
    return clip(line, _SUBJECT_CHARACTERS)


def broadcast(
    lab: Lab, thread: str, names: Sequence[str], text: str, actor: str, *, typed: bool, raw: bool = False
) -> list[str]:
    """Returns the prompts' ids. One for an agent whose program has ended fails at once."""
    queue.check_text(text)
    agents = recipients(lab, thread, names)
    sightings, batch, sent = observe(lab, agents), secrets.token_hex(4), []
    with lab.ledger.transaction():
        details: dict[str, Any] = {
            "batch": batch,
            "typed": typed,
            "raw": raw,
            "round": open_state(lab, thread).round.number,
        }
        for agent in agents:
            sent.append(prompt(lab, thread, agent, text, actor, **details))
            if (sighting := sightings[agent.name]).state == "dead":
                fix = f"`cockpit agent restart {agent.name}`" if sighting.pane else "`cockpit session resume`"
                status: Receipt = "failed" if sighting.pane else "held"
                queue.give_receipt(lab, thread, sent[-1], status, f"{sighting.note}; bring it back with {fix}")
            elif sighting.state == "unreachable":
                queue.give_receipt(lab, thread, sent[-1], "held", f"{sighting.note}; the prompt waits for it")
    return sent


def await_receipts(lab: Lab, thread: str, prompt_ids: Sequence[str], seconds: float, *, patient: bool) -> list[Prompt]:
    """Wait for each prompt's last receipt; if not patient, only until it is known why each one waits."""
    deadline, checked = time.monotonic() + seconds, time.monotonic()
    while True:
        prompts = [lab.ledger.fold(Prompts, thread).all[prompt_id] for prompt_id in prompt_ids]
        open_ones = [one for one in prompts if one.in_flight or (one.waiting and (patient or not one.reason))]
        if not open_ones or time.monotonic() >= deadline:
            return prompts
        if time.monotonic() - checked > 1:
            supervision.ensure_running(lab)
            checked = time.monotonic()
        time.sleep(_LOOK_SECONDS)


@dataclass
class Broadcast:
    prompts: list[Prompt]

    @property
    def text(self) -> str:
        return self.prompts[0].first_text

    @property
    def operator(self) -> str:
        return self.prompts[0].queued.operator


def history(lab: Lab, thread: str) -> list[Broadcast]:
    """What was sent by hand, oldest first."""
    batches: dict[str, Broadcast] = {}
    for one in lab.ledger.fold(Prompts, thread).all.values():
        if one.queued.batch:
            batches.setdefault(one.queued.batch, Broadcast([])).prompts.append(one)
    return list(batches.values())


def lately_typed(lab: Lab, thread: str) -> list[str]:
    """The texts that the prompt box offers again, oldest first."""
    typed = [one for one in history(lab, thread) if one.prompts[0].queued.typed]
    return [one.text for one in typed[-_RECALLED:]]


def snippet(lab: Lab, name: str) -> str:
    if name not in lab.settings.snippets:
        known = ", ".join(lab.settings.snippets)
        fix = f"Use one of: {known}." if known else 'Save one in cockpit.toml, under [snippets], as name = "text".'
        raise CockpitError("UNKNOWN_SNIPPET", f"There is no snippet {name!r}. {fix}")
    return lab.settings.snippets[name]
