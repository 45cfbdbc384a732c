"""The text box that prompts, comments and reasons are written in."""

from dataclasses import dataclass

from textual import events
from textual.app import SuspendNotSupported
from textual.message import Message
from textual.widgets import TextArea

from cockpit.errors import CockpitError
from cockpit.lab.editor import edit_text
from cockpit.tui.text import clean
from corpus.decoding import unix_lines


def _editable(text: str) -> str:
    return "\t".join(map(clean, unix_lines(text).split("\t")))


class Editor(TextArea):
    """Enter submits, and ctrl+j breaks the line: most terminals can't report shift+enter."""

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, text: str = "") -> None:
        super().__init__(_editable(text), compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def set_text(self, text: str) -> None:
        self.text = _editable(text)
        self.move_cursor(self.document.end)

    def on_paste(self, event: events.Paste) -> None:
        event.text = _editable(event.text)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self.post_message(self.Submitted(self.text))
        elif event.key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.insert("\n")
        elif event.key == "ctrl+g":
            self._edit_outside()
        else:
            return
        event.stop()
        event.prevent_default()

    def _edit_outside(self) -> None:
        problem = ""
        try:
            with self.app.suspend():
                try:
                    self.set_text(edit_text(self.text))
                except CockpitError as error:
                    problem = str(error)
        except SuspendNotSupported:
            problem = "An editor needs a real terminal."
        if problem:
            self.notify(clean(problem), severity="error", markup=False)
