"""A screen from which actions can ask questions and run slow work."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from textual.screen import Screen

from cockpit.lab.lab import Lab
from cockpit.tui.drafts import Drafts
from cockpit.tui.looks.themes import Paint
from cockpit.tui.model import FAULTS, Model, explained
from cockpit.tui.page import Line
from cockpit.tui.text import Spans, clean

R = TypeVar("R")


class DialogHost(Screen[None], inherit_bindings=False):
    """The dialogs are imported when first used, so that the first frame does not wait for them."""

    AUTO_FOCUS = ""
    model: Model
    paint: Paint
    drafts: Drafts
    thread: str

    def __init__(self) -> None:
        super().__init__()
        # What slow work is going on.
        self.busy: list[str] = []
        self._jobs = 0

    @property
    def is_between_steps(self) -> bool:
        """An action is under way that is not slow work, so it is about to open a dialog or to end."""
        return self._jobs > len(self.busy)

    def redraw(self) -> None:
        """Show what has changed."""

    def say(self, message: str, *, trouble: bool = False) -> None:
        self.app.clear_notifications()
        self.app.notify(
            clean(message), severity="error" if trouble else "information", timeout=12 if trouble else 5, markup=False
        )

    def work(self, job: Awaitable[None]) -> None:
        """A fault in it is shown, and the app goes on."""

        async def guarded() -> None:
            try:
                await job
            except Exception as error:
                self.say(explained(error), trouble=True)
            finally:
                self._jobs -= 1
            self.redraw()

        self._jobs += 1
        self.run_worker(guarded(), group="actions")

    async def attempt(self, operation: Callable[[Lab], R], doing: str = "", *, draft: str = "") -> R | None:
        """None if it failed, and then the operator has been told. The named draft is dropped only on success."""
        self.busy += [doing] * bool(doing)
        self.redraw()
        try:
            result = await self.model.do(operation)
        except FAULTS as error:
            self.say(str(error), trouble=True)
            return None
        finally:
            if doing:
                self.busy.remove(doing)
            self.redraw()
        if draft:
            self.drafts.put(f"{self.thread}:{draft}", "")
        return result

    async def pick(
        self,
        title: str,
        options: Sequence[tuple[Spans, R]] | Callable[[str], Awaitable[Sequence[tuple[Spans, R]]]],
        *,
        empty: str = "Nothing matches. Type less, or press escape.",
        wrap: int | None = None,
    ) -> R | None:
        from cockpit.tui.widgets.dialogs import Picker

        return await self.app.push_screen_wait(Picker(self.paint, title, options, empty=empty, wrap=wrap))

    async def ask(self, title: str, draft: str, *, about: list[Line] | None = None, text: str = "") -> str | None:
        """What is typed is kept under the name `draft`, unless that is empty."""
        from cockpit.tui.widgets.dialogs import Ask

        key = f"{self.thread}:{draft}"
        keep = partial(self.drafts.put, key) if draft else lambda _: None
        return await self.app.push_screen_wait(Ask(self.paint, title, about or [], self.drafts.get(key) or text, keep))

    async def tell(
        self, title: str, lines: list[Line], choices: Mapping[str, str], hint: str = "esc", *, guarded: bool = False
    ) -> str | None:
        from cockpit.tui.widgets.dialogs import Notice

        return await self.app.push_screen_wait(Notice(self.paint, title, lines, choices, hint, guarded=guarded))

    async def confirm(self, title: str, text: str) -> bool:
        from cockpit.tui.pages.context import prose

        return await self.tell(title, list(prose(text)), {"y": "Yes", "n": "No"}) == "y"
