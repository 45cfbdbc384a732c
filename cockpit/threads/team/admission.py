"""Whether this host types a prompt that it found in a shared ledger."""

import re

from cockpit.agents.prompts import Prompt
from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import profile_of
from cockpit.lab import provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.lab.provenance import Origin
from cockpit.threads.events import PolicySet
from panes.screen import Pane
from panes.terminal import foreground, is_shell, takes_commands

# What sets the cockpit to write prompts by itself, by their purpose.
_CAUSES = {"round": [PolicySet.KIND], "kickoff": [PolicySet.KIND], "debate": ["debate.opened", "debate.question_put"]}
_CLI_COMMAND = re.compile(r"^\s*(?:!(?!\[)|/[a-z][\w:-]*(?:\s|$))", re.MULTILINE | re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def origin_of(lab: Lab, prompt: Prompt) -> Origin:
    """Of the least trusted event that had a say in its text, or in its being typed."""
    causes = _CAUSES.get(prompt.queued.purpose) if prompt.by == COCKPIT else None
    caused = [event.seq for event in lab.ledger.read(thread=prompt.thread, kinds=causes)] if causes else []
    latest = [seq for seq in caused if seq < prompt.sources[0]][-1:]
    return provenance.weakest(provenance.origin(lab, seq) for seq in (*prompt.sources, *latest))


def quotes_the_record(prompt: Prompt) -> bool:
    """The cockpit wrote it from the ledger, so it holds other hosts' words whoever signed it."""
    return prompt.by == COCKPIT or not prompt.queued.batch


def by_origin(lab: Lab, agent: Agent, prompt: Prompt) -> str:
    """Why it is refused, with the fix; or empty."""
    origin, here = origin_of(lab, prompt), placement.host_name(lab, agent)
    if origin is Origin.FORGED:
        return "is not signed by a key of this lab, so someone has written to the database; run `cockpit verify`"
    if origin is Origin.ELSEWHERE and not lab.usable_settings.team.remote_prompts:
        return f"{heartbeat.refusal(here or 'this host', 'prompts')}, or run `cockpit queue resend {prompt.id}`"
    return ""


def by_effect(lab: Lab, agent: Agent, prompt: Prompt, pane: Pane | None) -> str:
    """No setting lets words from elsewhere run as a command."""
    if origin_of(lab, prompt) is Origin.HERE and not quotes_the_record(prompt):
        return ""
    profile, fix = profile_of(lab, agent), f"send it from {placement.host_name(lab, agent) or 'its own host'}"
    programs = [agent.spec.command or profile.launch.command, foreground(pane) if pane else []]
    if any(map(is_shell if profile.input_box else takes_commands, programs)):
        return f"would run as a command, since {agent.name} is a shell or the like; {fix}, with `cockpit send`"
    bare = not profile.typing.framed and _CLI_COMMAND.search(_CONTROLS.sub("", prompt.text).replace("\r", "\n"))
    return f"would act as a /command or a !command of the CLI; {fix}" if prompt.queued.raw or bare else ""
