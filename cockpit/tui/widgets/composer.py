"""The broadcast box, open."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message

from cockpit.tui.widgets.editing import Editor

_REQUESTS = {"escape": "close", "tab": "next_recipient", "ctrl+t": "choose_recipients", "ctrl+o": "snippet"}
HINTS = (
    ("enter", "send", "key:enter"),
    ("tab", "to whom", "next_recipient"),
    ("↑", "history", "key:up"),
    ("ctrl+j", "new line", "key:ctrl+j"),
    ("ctrl+t", "select", "choose_recipients"),
    ("ctrl+o", "snippet", "snippet"),
    ("ctrl+g", "editor", "key:ctrl+g"),
    ("esc", "keep draft", "close"),
)


class Composer(Editor):
    @dataclass
    class Requested(Message):
        action: str

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._history: Sequence[str] = ()
        self._steps_back, self._own = 0, ""

    @property
    def draft(self) -> str:
        """What the operator wrote, even while an earlier prompt is on show."""
        return self._own if self._steps_back and self._own else self.text

    def address(self, to: str) -> None:
        self.border_title = Content(f"to {to}")

    def recall(self, history: Sequence[str]) -> None:
        self._history, self._steps_back = history, 0

    def on_key(self, event: events.Key) -> None:
        if event.key in _REQUESTS:
            self.post_message(self.Requested(_REQUESTS[event.key]))
        elif event.key == "up" and self.cursor_at_first_line and self._steps_back < len(self._history):
            self._step(1)
        elif event.key == "down" and self.cursor_at_last_line and self._steps_back:
            self._step(-1)
        else:
            return
        event.stop()
        event.prevent_default()

    def _step(self, steps: int) -> None:
        self._own, self._steps_back = self._own if self._steps_back else self.text, self._steps_back + steps
        self.set_text(self._history[-self._steps_back] if self._steps_back else self._own)
