"""What an action is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import TYPE_CHECKING, TypeVar

from cockpit.protocol.phrases import spoken
from cockpit.tui.page import PANELS, Ref

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

Run = Callable[["MainScreen"], Awaitable[None] | None]
When = Callable[["MainScreen"], object]
F = TypeVar("F", bound=Run)


@dataclass(frozen=True)
class Action:
    """`id` is its name in keys.toml. With a `word`, the footer shows it whenever it applies."""

    id: str
    keys: tuple[str, ...]
    title: str
    group: str
    run: Run
    when: When | None = None
    word: str = ""

    def applies(self, main: "MainScreen") -> bool:
        return self.when is None or bool(self.when(main))


class Group(list[Action]):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def add(self, action_id: str, keys: str, title: str, when: When | None = None, word: str = "") -> Callable[[F], F]:
        """A plain function runs at once. A coroutine runs as a worker, and may open dialogs."""

        def register(run: F) -> F:
            self.append(Action(action_id, tuple(keys.split()), title, self._name, run, when, word))
            return run

        return register

    def add_charts(self, *kinds: str) -> None:
        """An action with no key for each of these views."""
        for kind in kinds:
            self.add(kind, "", view_title(kind))(methodcaller("show_chart", Ref(kind)))


def view_title(kind: str) -> str:
    return f"{spoken(kind).capitalize()}: {PANELS[kind][0].lower()}{PANELS[kind][1:]}"
