"""The one form between a project and a running `cockpit ask`."""

import asyncio
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, Static

from cockpit.lab import places
from cockpit.lab.lab import is_lab
from cockpit.threads import first_run
from cockpit.threads.answers import control
from cockpit.threads.roles import ROLES
from cockpit.tui.drafts import Drafts
from cockpit.tui.looks.themes import Paint
from cockpit.tui.model import FAULTS
from cockpit.tui.text import clean
from cockpit.tui.widgets.dialogs import Dialog

_NOBODY = "nobody"
_FIELDS = (
    ("question", "What should the agents find out?", "Why is the nightly job slow?"),
    ("check", "A command that fails while the problem is there (optional)", "./slow.sh"),
    ("guard", "The project's own tests, which a fix must not break (optional)", "pytest"),
    ("context", "What is already known? (optional)", "It was fast at v1.4."),
)


class RoleRow(Static, can_focus=True):
    """An agent, and its CLI. Left, right, space or a click changes that."""

    def __init__(self, role: str, choices: list[str], chosen: str) -> None:
        super().__init__()
        self.role, self.chosen, self._choices = role, chosen, choices

    def render(self) -> Content:
        marker = "▸" if self.has_focus else " "
        options = [
            (f"[{name}]", "bold $accent") if name == self.chosen else (f" {name} ", "$text-muted")
            for name in self._choices
        ]
        return Content.assemble(f"{marker} Agent {ROLES.index(self.role) + 1}  ", *options)

    def on_key(self, event: events.Key) -> None:
        if step := {"left": -1, "right": 1, "space": 1}.get(event.key):
            event.stop()
            self._step(step)

    def on_click(self) -> None:
        self._step(1)

    def _step(self, step: int) -> None:
        self.chosen = self._choices[(self._choices.index(self.chosen) + step) % len(self._choices)]
        self.refresh()


class StartForm(Dialog[str]):
    """Gives the new thread's id. The lab is made only when the form is sent."""

    def __init__(self, paint: Paint, root: Path) -> None:
        super().__init__(paint, "Ask", "enter starts · tab moves · ←→ choose · esc")
        self._root, self._starting = root, False
        self._drafts = Drafts(places.user_state() / "drafts.json")

    def parts(self) -> ComposeResult:
        where = f"The lab is {self._root}." if is_lab(self._root) else f"A lab will be made in {self._root}."
        try:
            found = first_run.installed(self._root)
        except FAULTS as error:
            found, where = [], f"✗ {error}"
        yield Static(Content(clean(where)), id="status")
        for name, label, example in _FIELDS:
            yield Static(label, classes="label")
            yield Input(self._drafts.get(f"{self._root}:{name}"), placeholder=example, id=name, compact=True)
        none = "No agent CLI is on PATH. Install claude, codex or gemini, or try `cockpit demo`."
        yield Static(f"Agent CLIs found: {', '.join(found)}" if found else none, classes="label", markup=False)
        chosen = control.default_profiles(found or ["external"])
        for role in ROLES:
            yield RoleRow(role, [*found, "external", _NOBODY], chosen.get(role, _NOBODY))

    def on_mount(self) -> None:
        for field in self.query(Input):
            field.cursor_blink = False

    def on_input_changed(self, event: Input.Changed) -> None:
        self._drafts.put(f"{self._root}:{event.input.id}", event.value)

    def on_input_submitted(self) -> None:
        self._submit()

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and isinstance(self.focused, RoleRow):
            self._submit()
        elif event.key in ("up", "down"):
            self.focus_previous() if event.key == "up" else self.focus_next()

    def give(self, result: str | None) -> None:
        """Once agents are starting, leaving would only hide them."""
        if result or not self._starting:
            super().give(result)

    def _submit(self) -> None:
        if not self._starting:
            self._starting = True
            self.run_worker(self._start())

    async def _start(self) -> None:
        status = self.query_one("#status", Static)
        fields = {str(field.id): field.value.strip() for field in self.query(Input)}
        profiles = {row.role: row.chosen for row in self.query(RoleRow) if row.chosen != _NOBODY}
        status.update(Content.styled("Starting the agents…", "$accent"))
        try:
            thread = await asyncio.to_thread(first_run.start, self._root, profiles, **fields)
        except FAULTS as error:
            status.update(Content.styled(clean(f"✗ {error}"), "$error"))
            self._starting = False
            return
        for name in fields:
            self._drafts.put(f"{self._root}:{name}", "")
        self.give(thread)
