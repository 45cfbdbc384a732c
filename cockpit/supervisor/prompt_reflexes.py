"""Runs the reflexes on a prompt, on threads of their own, so that a judge or a restart holds up only that prompt."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

from cockpit.agents.prompts import Prompt
from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.lab.places import settings_files
from cockpit.lab.pool import LabPool
from cockpit.lab.settings import Mode, Settings


class PromptReflexes:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._labs = lab, LabPool(lab.root, spare=5)
        self._acting, self._shadowing = ThreadPoolExecutor(4, "prompt"), ThreadPoolExecutor(1, "prompt-shadow")
        # By agent: the prompt and text that are ready for its present launch.
        self._ready: dict[str, tuple[str, str, str]] = {}
        self._stamps: list[int] = []

    def are_due(self, agent: Agent, prompt: Prompt) -> bool:
        # A reflex that has just been turned on must not miss a prompt.
        stamps = [path.stat().st_mtime_ns for path in settings_files(self._lab.root) if path.exists()]
        if stamps != self._stamps:
            self._stamps = stamps
            self._lab.reload_settings()
        on_cheaper_model = bool(agent.launched and agent.launched.model)
        wanted = self._any("active") or on_cheaper_model
        return wanted and self._ready.get(agent.name) != (agent.launch, prompt.id, prompt.text)

    async def act(self, agent: Agent, prompt: Prompt) -> None:
        """Before it is typed. A reflex that fails is logged, and the prompt goes as it is."""
        launch = agent.launch
        text = await asyncio.wrap_future(self._acting.submit(self._review, self._lab.settings, prompt, "active"))
        self._ready[agent.name] = launch, prompt.id, text

    def shadow(self, prompt: Prompt) -> None:
        """After it was typed."""
        if self._any("shadow"):
            self._shadowing.submit(self._review, self._lab.settings, prompt, "shadow")

    def _any(self, mode: Mode) -> bool:
        reflexes = self._lab.settings.reflexes
        return mode in (reflexes.sanitize, reflexes.select, reflexes.cheaper_models and reflexes.steer)

    def _review(self, settings: Settings, prompt: Prompt, mode: Mode) -> str:
        from cockpit.threads.reflexes.outgoing import review

        try:
            with self._labs.borrowed() as lab:
                lab.settings = settings
                return review(lab, prompt.thread, prompt.id, mode)
        except Exception:
            logging.exception("The reflexes failed on %s.", prompt.id)
            return prompt.text
