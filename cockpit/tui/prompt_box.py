"""The broadcast box: who it goes to, its draft, and sending it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cockpit.lab.names import OPERATOR
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen
    from cockpit.tui.widgets.composer import Composer


class PromptBox:
    def __init__(self, main: MainScreen) -> None:
        self._main = main
        self._key = f"prompt:{main.thread}"
        self.draft = main.drafts.get(self._key)
        # Agents or a role. Empty means all.
        self.to = main.drafts.get(f"{self._key}:to").split()
        self.composer: Composer | None = None
        self._open = False

    @property
    def is_open(self) -> bool:
        return self._open

    @property
    def addressed(self) -> str:
        return ", ".join(self.to).replace("_", " ") or "all"

    def open(self, pasted: str = "") -> None:
        self.prepare()
        assert self.composer
        self.composer.display = self._open = True
        self.composer.set_text(self.composer.draft)
        self.composer.recall(())
        if pasted:
            self.composer.set_text(self.composer.text + pasted)
        self.composer.address(self.addressed)
        self.composer.focus()
        self._main.work(self._load_history())

    def prepare(self) -> None:
        """The text widget is slow to import, so it is made after the first frame."""
        from cockpit.tui.widgets.composer import Composer

        if self.composer is None:
            self.composer = Composer(self.draft)
            self.composer.display = False
            self._main.mount(self.composer, before="#footer")

    def close(self) -> None:
        if self.composer and self._open:
            self.keep_draft()
            self.composer.display = self._open = False
            self._main.set_focus(None)

    def keep_draft(self) -> None:
        self.draft = self.composer.draft if self.composer else self.draft
        self._main.drafts.put(self._key, self.draft)
        self._main.drafts.put(f"{self._key}:to", " ".join(self.to) if self.draft else "")

    async def send(self, text: str) -> None:
        """The text comes back if it can't be queued."""
        assert self.composer
        if not text.strip():
            return
        from cockpit.threads import sending

        thread, to = self._main.thread, list(self.to)
        self.to = []
        # A draft that was set aside for a recalled prompt is still the operator's.
        self.composer.set_text("" if self.composer.draft == text else self.composer.draft)
        self.composer.recall(())
        self.close()
        if not await self._main.attempt(lambda lab: sending.broadcast(lab, thread, to, text, OPERATOR, typed=True)):
            self.composer.set_text("\n".join(filter(None, (text, self.composer.text))))
            self.to = to
            self.keep_draft()

    async def handle(self, request: str) -> None:
        main, agents = self._main, self._main.model.snapshot.agents
        if request == "close":
            self.close()
        elif request == "next_recipient":
            roles = [[role] for role in dict.fromkeys(agent.role for agent in agents) if role]
            choices = [[], *([agent.name] for agent in agents), *roles]
            self.to = choices[(choices.index(self.to) + 1) % len(choices) if self.to in choices else 0]
        elif request == "choose_recipients":
            await self._choose([agent.name for agent in agents])
        elif request == "snippet" and self.composer:
            options = [
                (spans(f"{name}  ", (text, "muted")), text) for name, text in main.preferences.settings.snippets.items()
            ]
            empty = 'No snippet. Save one in cockpit.toml, under [snippets], as name = "text".'
            self.composer.insert(await main.pick("Snippet", options, empty=empty) or "")
        if self.composer:
            self.composer.address(self.addressed)
            self.keep_draft()

    async def _choose(self, names: list[str]) -> None:
        chosen = [name for name in self.to if name in names]
        while name := await self._main.pick(
            "Recipients: enter ticks one, escape when done",
            [(spans(f"[{'x' if name in chosen else ' '}] {name}"), name) for name in names],
        ):
            chosen = [other for other in names if (other in chosen) != (other == name)]
        self.to = chosen

    async def _load_history(self) -> None:
        from cockpit.threads import sending

        thread = self._main.thread
        texts = await self._main.attempt(lambda lab: sending.lately_typed(lab, thread))
        if self.composer:
            self.composer.recall(texts or [])
