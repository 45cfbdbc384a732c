"""Stands between a queue that other hosts can write to and the keyboard."""

from dataclasses import replace

from cockpit.agents import queue
from cockpit.agents.prompts import Conversation, Prompt
from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.lab.provenance import Origin
from cockpit.threads.team import admission
from cockpit.threads.team.forgeries import Forgeries
from panes.screen import Pane


class Doorkeeper:
    def __init__(self, lab: Lab) -> None:
        self._lab, self.forgeries = lab, Forgeries(lab)
        # By agent: the sources of its waiting prompts, when they were last found fit.
        self._admitted: dict[str, list[tuple[int, ...]]] = {}

    def admits(self, agent: Agent, conversation: Conversation, pane: Pane | None, *, idle: bool) -> bool:
        """Whether every waiting prompt may be typed. One that never may gets a receipt. False asks for a new look."""
        waiting = [replace(one) for one in conversation.queue if one.waiting]
        sources = [one.sources for one in waiting]
        # What the pane runs can change, so the prompt that is about to be typed is looked at again.
        for prompt in waiting[:idle] if sources == self._admitted.get(agent.name) else waiting:
            if self._is_unchecked(prompt):
                return False
            if refusal := self._refusal(agent, prompt, pane):
                queue.give_receipt(self._lab, prompt.thread, prompt.id, "failed", refusal)
                return False
        self._admitted[agent.name] = sources
        # Looking has brought the folds up to date, and what came meanwhile has not been looked at.
        return [one.sources for one in conversation.queue if one.waiting] == sources

    def is_from_here(self, prompt: Prompt) -> bool:
        return admission.origin_of(self._lab, prompt) is Origin.HERE

    def _is_unchecked(self, prompt: Prompt) -> bool:
        behind = admission.quotes_the_record(prompt) and self.forgeries.checked < prompt.sources[-1]
        return behind and self.forgeries.check_some()

    def _refusal(self, agent: Agent, prompt: Prompt, pane: Pane | None) -> str:
        lab = self._lab
        if refusal := admission.by_origin(lab, agent, prompt) or admission.by_effect(lab, agent, prompt, pane):
            return refusal
        forged = self.forgeries.first_before(prompt.sources[-1]) if admission.quotes_the_record(prompt) else None
        fix = f"see `cockpit verify`, and take it out with `cockpit redact {forged}`"
        return "" if forged is None else f"may quote event {forged}, which no key of this lab signed; {fix}"
