"""Select: what a prompt's agent is pointed to, and what it gets when it asks for more."""

import re
from typing import Any

from cockpit.agents import launch
from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import profile_of
from cockpit.instruments.operators import cards
from cockpit.lab.lab import Lab
from cockpit.reflexes.judge import Question, judge_for
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.reflexes.select import skills
from cockpit.reflexes.select.choosing import CARD, SKILL, TOOL, Capability, choose
from cockpit.reflexes.select.tools import OPTIONAL
from cockpit.threads import sending
from cockpit.threads.directory import state_of
from cockpit.threads.reflexes.acting import Reflex
from panes.terminal import is_shell

POLICY = "select-1"
HEADING = "The cockpit picked these for this task. They grant no permission."
_FINDING = re.compile(r"^(?:- [EWI][A-Z]-\w+:|From the operator:).*", re.MULTILINE)
_NO_CARD = "none"


def catalogue(lab: Lab, agent: Agent | None) -> list[Capability]:
    method = [
        Capability(CARD, card.id, card.summary, " ".join([*card.when, *card.questions])) for card in cards().values()
    ]
    has_tools = agent is None or not agent.spec.pane or sending.addressee(lab, agent, agent.thread).has_tools
    folder = launch.folder_of(lab, agent.spec) if agent else lab.root
    return [*(OPTIONAL if has_tools else ()), *skills.under(folder), *method]


def for_prompt(lab: Lab, agent: Agent, prompt: Prompt, *, may_judge: bool) -> str:
    """What to add to a prompt. Nothing, if the same was picked for the agent's last one."""
    if not (task := _task(lab, agent, prompt, prompt.text)):
        return ""
    available, judgment = catalogue(lab, agent), None
    chosen = choose(task, available)
    judge = judge_for(lab.root, lab.settings.reflexes) if may_judge else None
    if judge and not any(one.kind == CARD for one in chosen):
        method = {one.name: one for one in available if one.kind == CARD}
        evidence = {"task": masked(task), "cards": "\n".join(f"{one.name}: {one.summary}" for one in method.values())}
        asked = "Which method card does this task need, if any?"
        judgment = judge.ask(Question("select", asked, (*method, _NO_CARD), evidence, POLICY))
        chosen |= {one: "the judge's choice" for name, one in method.items() if name == judgment.choice}
    if not chosen:
        return ""
    reflex, lines = Reflex(lab, "select", POLICY, agent.name, prompt.thread), "\n".join(map(_line, chosen))
    # Picks are added by an edit.
    edited = (one.text for one in reversed(lab.ledger.fold(Prompts, prompt.thread).of(agent.name).sent) if one.edited)
    fresh = prompt.queued.purpose == "brief" or lines not in next((text for text in edited if HEADING in text), "")
    reasons, inputs = [f"{one.id}: {why}" for one, why in chosen.items()], {"source": f"prompt {prompt.id}"}
    reflex.record("select", reasons, inputs, applied=fresh, judgment=judgment, once=f"select:{prompt.id}")
    ask = "the ask_for tool" if any(one.kind == TOOL for one in available) else "`cockpit reflex select WORDS`"
    return f"\n\n{HEADING}\n{lines}\nFor these in full, or for others, use {ask}." if reflex.active and fresh else ""


def chosen_again(lab: Lab, agent: Agent, prompt: Prompt) -> list[str]:
    """The reasons that a past prompt would get from today's catalogue."""
    task = _task(lab, agent, prompt, without_picks(prompt.text))
    return [f"{one.id}: {why}" for one, why in choose(task, catalogue(lab, agent)).items()]


def without_picks(text: str) -> str:
    return text.partition(f"\n\n{HEADING}")[0]


def ask_for(lab: Lab, name: str, need: str) -> list[dict[str, Any]]:
    """What suits a need, in full. With no need, a line for each thing that there is."""
    agent = lab.ledger.fold(Roster).find(name)
    available = catalogue(lab, agent)
    if not need.strip():
        return [{"kind": one.kind, "name": one.name, "summary": one.summary} for one in available]
    chosen = choose(need, available, eager=True)
    if agent and lab.settings.reflexes.select != "off":
        reasons = [f"{one.id}: {why}" for one, why in chosen.items()]
        Reflex(lab, "select", POLICY, agent.name, agent.thread).record("grant", reasons, {"source": masked(need)[:200]})
    return [
        {"kind": one.kind, "name": one.name, "summary": one.summary, "reason": why}
        | ({"text": cards()[one.name].markdown()} if one.kind == CARD else {"path": one.path} if one.path else {})
        for one, why in chosen.items()
    ]


def _task(lab: Lab, agent: Agent, prompt: Prompt, text: str) -> str:
    """The words that say what a prompt is for. None, where added words could be taken for a command."""
    purpose, profile = prompt.queued.purpose, profile_of(lab, agent)
    reads_prose = not agent.spec.pane or profile.typing.framed or agent.roles.get(prompt.thread)
    if prompt.queued.raw or not reads_prose or is_shell(agent.spec.command or profile.launch.command):
        return ""
    if purpose == "message":
        return "" if text.lstrip().startswith(("/", "!")) else text
    if purpose not in ("kickoff", "brief", "round"):
        return ""
    opened = state_of(lab, prompt.thread).opened
    return "\n".join([opened.question, *_FINDING.findall(text), opened.context])


def _line(one: Capability) -> str:
    how = {TOOL: " Call it through use_tool.", SKILL: f" Read {one.path}"}.get(one.kind, "")
    # A skill's words are not the operator's, and must not attach a file to what the operator typed.
    return re.sub(r"(?<!\w)@", "", f"- {one.kind} {one.name}: {one.summary}{how}")
