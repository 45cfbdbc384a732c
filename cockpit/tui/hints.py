"""Which keys the footer offers, most useful first."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

_ALWAYS = (("broadcast", "broadcast"), ("approvals", "approvals"), ("review", "review"), ("search", "search"))
_IF_ROOM = (
    ("advance", "next round"),
    ("run_test", "run test"),
    ("publish", "publish"),
    ("mail", "mail"),
    ("view", "view"),
    ("zoom", "zoom"),
    ("quit", "quit"),
)
_BY_HAND = ("advance", "run_test", "publish")


def hints(main: MainScreen) -> list[tuple[str, str, str]]:
    """Each is a key, its word, and the action that a click on it runs."""
    if main.prompt_box.is_open:
        from cockpit.tui.widgets.composer import HINTS

        return list(HINTS)
    if main.workspace.pointing.typing:
        return [("ctrl+]", f"stop typing. Every other key goes to {main.live_agent}", "")]
    if main.workspace.pointing.jumping:
        return [("letter", "go to that panel", ""), ("esc", "stay", "")]
    here = [(action.id, action.word) for action in main.actions.values() if action.word and action.applies(main)]
    live = main.model.snapshot.agent(main.live_agent)
    typing = [("type", "type")] * bool(live and not live.remote)
    here.sort(key=lambda pair: pair[0] not in ("back", "open"))
    first = [*here, *typing, *_ALWAYS] if main.can_go_back else [*_ALWAYS, *typing, *here]
    if main.model.snapshot.asked and not main.can_go_back:
        # Rounds, tests and publishing are the cockpit's here.
        first = [*here, *typing, ("quit", "quit"), *_ALWAYS]
    more = [one for one in _IF_ROOM if one not in first and not (main.model.snapshot.asked and one[0] in _BY_HAND)]
    chosen = [*first, *more, ("palette", "commands"), ("help", "help")]
    return [(key, word, action) for action, word in chosen if (key := main.key_for(action))]
