"""The main screen of one thread. It turns keys into actions, and snapshots into bars and panels."""

from __future__ import annotations

import asyncio
import importlib
import inspect
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult

from cockpit import collector
from cockpit.tui import keyboard
from cockpit.tui.drafts import Drafts
from cockpit.tui.hints import hints
from cockpit.tui.model import Model
from cockpit.tui.navigator import Navigator
from cockpit.tui.page import Ref
from cockpit.tui.prompt_box import PromptBox
from cockpit.tui.text import spans, width_of, wrapped
from cockpit.tui.widgets import bars
from cockpit.tui.widgets.bars import Bar, Piece
from cockpit.tui.widgets.rows import Rows
from cockpit.tui.widgets.workspace import JUMP_LABELS, Workspace
from panes.screen import Frame

if TYPE_CHECKING:
    from cockpit.tui.actions.table import Action
    from cockpit.tui.app import CockpitApp
    from cockpit.tui.method.coaching import Coach
    from cockpit.tui.notices import Notice
    from cockpit.tui.widgets.composer import Composer
    from cockpit.tui.widgets.editing import Editor

SMALLEST = (40, 12)
_WARM_UP_SECONDS = 0.3
_BARS = ("header", "roster", "next-test", "notice", "prompt", "footer")
_KEY_WORDS = {"escape": "esc", "down": "↓", "up": "↑"}


class MainScreen(Navigator, inherit_bindings=False):
    def __init__(
        self,
        app: CockpitApp,
        thread: str,
        agent: str = "",
        *,
        overview: bool = False,
        frames: dict[str, Frame] | None = None,
    ) -> None:
        super().__init__()
        self.thread, self.paint = thread, app.paint
        self.model = Model(app.root, thread, self._snapshot_changed, self._panes_changed, frames or {})
        self.drafts = Drafts(self.model.lab.private / "drafts.json")
        self.prompt_box = PromptBox(self)
        self.attended = agent
        self.notices: list[Notice] = []
        self._coach: Coach | None = None
        self._overview, self._keyboard = overview, keyboard.Keyboard(self.model.lab.tmux)
        self._needs: set[tuple[str, str]] | None = None
        self._outcome = ""
        self._bars = {name: Bar(self.paint, id=name) for name in _BARS}
        self._too_small = Rows(self.paint, id="too-small")

    @property
    def actions(self) -> Mapping[str, Action]:
        return self.cockpit.actions

    @property
    def is_ready(self) -> bool:
        wanted = self.workspace.arrangement.focused.ref
        loaded = self.model.snapshot.progress and (self.page is None or wanted in self.model.snapshot.pages)
        box = self.prompt_box.composer
        return bool(loaded) and not self.is_between_steps and (not self.prompt_box.is_open or self.focused is box)

    def compose(self) -> ComposeResult:
        self.workspace = Workspace(self.model, self.home(), self.paint, self.with_keys)
        self.select(self.attended)
        header, roster, *below = self._bars.values()
        yield from (self._too_small, header, roster, self.workspace, *below)

    def on_mount(self) -> None:
        if self._overview:
            self.split(Ref("threads"), Ref("agents"))
        self.redraw()
        if self.actions:
            self.start()

    async def drawn(self) -> None:
        """Returns once its panels have been placed and painted."""
        while not (hasattr(self, "workspace") and self.workspace.shown and self.workspace.shown[-1][1].size):
            await asyncio.sleep(0.005)
        self.call_after_refresh((painted := asyncio.Event()).set)
        await painted.wait()

    def start(self) -> None:
        """Once the app has loaded everything."""
        self.run_worker(self.model.run(), group="model")
        self.run_worker(self._warm_up(), group="model")

    async def _warm_up(self) -> None:
        """Import the dialogs and make the broadcast box after the first frame, so that neither is waited for."""
        await self.model.has_read.wait()
        await asyncio.sleep(_WARM_UP_SECONDS)
        importlib.import_module("cockpit.tui.widgets.dialogs")
        collector.resume()
        self.prompt_box.prepare()
        from cockpit.tui.method.coaching import Coach

        self._coach = Coach(self.model, self.thread, self.redraw)
        self.run_worker(self._coach.run(), group="model")

    def key_for(self, action: str) -> str:
        key = next(iter(self.preferences.keys[action]), "")
        return _KEY_WORDS.get(key, key)

    def with_keys(self, text: str) -> str:
        """Put each action's key in place of `{action}`."""

        def key(found: re.Match[str]) -> str:
            return (
                self.key_for(found[1]) or f"“{self.actions[found[1]].title}” in the palette"
                if found[1] in self.actions
                else found[0]
            )

        return re.sub(r"\{(\w+)\}", key, text) if self.actions else ""

    def run(self, action_id: str) -> None:
        if not self.actions:
            return
        if action_id.startswith("agent:"):
            self.select(action_id.removeprefix("agent:"))
        elif action_id not in self.actions:
            self.work(self.prompt_box.handle(action_id))
        elif self.actions[action_id].applies(self) and inspect.isawaitable(job := self.actions[action_id].run(self)):
            self.work(job)
        self.redraw()

    def on_key(self, event: events.Key) -> None:
        if self.prompt_box.is_open:
            return
        event.stop()
        event.prevent_default()
        pointing, agents = self.workspace.pointing, self.model.snapshot.agents
        key = event.character if event.is_printable and event.character and event.key != "space" else event.key
        action = next((action for action, keys in self.preferences.keys.items() if key in keys), None)
        if event.key == "escape":
            self.app.clear_notifications()
        if self.has_class("-too-small"):
            if action == "quit":
                self.run(action)
        elif pointing.typing:
            self._type(event)
        elif pointing.jumping:
            pointing.jumping = False
            if chosen := dict(zip(JUMP_LABELS, self.workspace.shown, strict=False)).get(key):
                self.workspace.point_at(chosen[0])
        elif action:
            self.run(action)
            return
        elif key in "123456789" and len(key) == 1 and int(key) <= len(agents):
            self.select(agents[int(key) - 1].name)
        elif key == "ctrl+c":
            self.say(self.with_keys("{quit} quits, and the agents keep running. {interrupt} interrupts one."))
        self.redraw()

    def _type(self, event: events.Key) -> None:
        frame = self.model.watcher.frames.get(self.live_agent)
        if event.key in keyboard.LEAVE:
            self.workspace.pointing.typing = False
        elif frame is None or frame.pane.dead:
            # Leaving the mode here would run the rest of their sentence as commands.
            self.say(f"{self.live_agent} is not running, so that key went nowhere. ctrl+] stops typing.", trouble=True)
        else:
            self._keyboard.press(frame.pane, event)

    def on_paste(self, event: events.Paste) -> None:
        """A paste is never read as keys: it goes to the pane that is being typed into, or to the broadcast box."""
        if self.workspace.pointing.typing and (frame := self.model.watcher.frames.get(self.live_agent)):
            self._keyboard.paste(frame.pane, event.text)
        elif not self.prompt_box.is_open:
            self.prompt_box.open(event.text)
            self.redraw()

    def on_workspace_pointed(self, event: Workspace.Pointed) -> None:
        self.prompt_box.close()
        self.redraw()
        self.follow_cursor()
        if event.action:
            self.run(event.action)
        self.redraw()

    def on_bar_clicked(self, event: Bar.Clicked) -> None:
        self.workspace.pointing.typing = False
        if event.action.startswith("key:"):
            self.app.simulate_key(event.action.removeprefix("key:"))
        elif event.action:
            self.run(event.action)
        self.redraw()

    def on_composer_requested(self, event: Composer.Requested) -> None:
        self.run(event.action)

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        self.work(self.prompt_box.send(event.text))

    def on_text_area_changed(self) -> None:
        self.prompt_box.keep_draft()

    def on_resize(self) -> None:
        self.go_home(even_if_there=False)
        self.redraw()

    def look_changed(self, *, layouts_too: bool) -> None:
        self.paint = self.workspace.paint = self.cockpit.paint
        for widget in self.query(Rows):
            widget.repaint(self.paint)
        self.go_home(even_if_there=layouts_too)
        self.redraw()

    def settings_changed(self) -> None:
        self.model.settings_changed()
        if self._coach:
            self._coach.settings_changed()
        self.redraw()

    def _snapshot_changed(self) -> None:
        from cockpit.agents.supervision import KEEPS_DYING
        from cockpit.tui.actions.mail import mark_shown_read

        snapshot = self.model.snapshot
        if snapshot.agents and snapshot.agent(self.workspace.pointing.agent) is None:
            self.step_agent(0)
        needs = {(agent.name, agent.need.kind): agent.need.reason for agent in snapshot.needy if agent.need}
        if any(notice.startswith(KEEPS_DYING) for notice in snapshot.notices):
            needs["The supervisor", "dying"] = "keeps dying"
        for name, kind in needs.keys() - self._needs if self._needs is not None else ():
            self.cockpit.alert(f"{name} {needs[name, kind]}")
        if self._needs is not None and snapshot.outcome and snapshot.outcome != self._outcome:
            self.cockpit.alert(snapshot.outcome_line)
        self._needs, self._outcome = set(needs), snapshot.outcome
        if snapshot.asked:
            self.go_home(even_if_there=False)
        mark_shown_read(self)
        self.redraw()
        if self.page and self.page.page.previews:
            self.follow_cursor()
            self.redraw()

    def _panes_changed(self) -> None:
        self.workspace.update_panes()

    def redraw(self) -> None:
        if not self.is_attached or not hasattr(self, "workspace"):
            return
        snapshot, (width, height), box = self.model.snapshot, self.app.size, self.prompt_box
        self.set_class(width < SMALLEST[0] or height < SMALLEST[1], "-too-small")
        message = (
            f"The terminal is {width}x{height}; the cockpit needs {SMALLEST[0]}x{SMALLEST[1]}. The agents keep running."
        )
        self._too_small.draw([(row, "background") for row in wrapped(spans(message), max(2, width))])
        self.workspace.update()
        self._bars["header"].show(
            *bars.header(
                snapshot,
                [*(f"Running {test}" for test in self.cockpit.runs.running), *self.busy],
                self.model.ledger.label,
            ),
            ground="surface",
        )
        self._bars["roster"].show(*bars.roster(snapshot, self.workspace.pointing.agent, width))
        self._bars["next-test"].set_class(not snapshot.next_test, "-hidden")
        if not self.actions:
            return
        self._bars["next-test"].show([((*spans(" "), *snapshot.next_test), "next_test")])
        self._bars["notice"].show(*self._with_hint(self._notice(), width))
        self._bars["prompt"].show(
            *bars.prompt_line(snapshot, box.addressed, box.draft, self.key_for("broadcast"), width)
        )
        if box.composer:
            box.composer.styles.max_height = max(3, min(10, height // 3))
        self._bars["prompt"].set_class(box.is_open, "-hidden")
        self._bars["footer"].show(bars.footer(hints(self), width), ground="surface")

    def _notice(self) -> list[Piece]:
        """The one thing that most deserves the operator's eye; or, with none, the question."""
        from cockpit.tui.notices import Notice, notices

        self.notices = list(notices(self))
        text, look, action = next(iter(self.notices), Notice(self.model.snapshot.question, "muted", "review"))
        more = f"  +{len(self.notices) - 1} more" if self.notices[1:] else ""
        return [(spans((f" {text}", look), (more, "muted")), action)]

    def _with_hint(self, notice: list[Piece], width: int) -> tuple[list[Piece], list[Piece]]:
        """The coach gets what room a notice leaves. It may take the question's place, but never a notice's."""
        if self.model.snapshot.asked or not (hint := self._coach and self._coach.hint):
            return notice, []
        piece = spans((" Coach: ", "accent"), hint.text, (f" ({self.key_for('palette')} coach) ", "muted")), "coach"
        if width_of(notice[0][0]) + width_of(piece[0]) < width:
            return notice, [piece]
        return notice if self.notices else [piece], []
