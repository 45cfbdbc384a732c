"""The help screen: the focused panel first, then every action with the keys that it really has."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from cockpit.tui.page import PANELS, Line
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.actions.table import Action
    from cockpit.tui.main import MainScreen

_LIVE = "{type} types into it, and {attach} attaches to it at full size."
_ABOUT = {
    "pane": _LIVE,
    "panes": _LIVE,
    "artifact": "{open} on a citation shows its source; on any other line, who wrote the item and when.",
    "changes": "+ is added, ~ changed, ✗ killed. {open} shows the change field by field.",
    "diff": "What differs between two points, by item and field. {open} goes to the item.",
    "contribution": "What one agent wrote. Put another's beside it with {view}; they scroll together.",
    "blame": "Every change to one item. {open} shows the message that made it.",
    "hypotheses": "{open} on a bar or a name goes to the hypothesis.",
    "lint": "✗ is an error, ! a warning, i a note. {open} goes to the item, or to the rejected message.",
    "queue": "A prompt is typed only when its agent is idle. An uncertain one is never resent unless you ask.",
    "mail": "● is unread, ! urgent, and ack? waits to be acknowledged. +n counts deltas, and ✗ marks a rejection.",
    "inbox": "One reader's mail, from every thread. ● is what they have not marked read.",
    "channel": "A channel's latest posts. {reply} answers one in the channel.",
    "summary": "Lines picked out of the mail by rule. {open} shows a line's message.",
    "reservations": "A reservation locks nothing. ✗ marks those that overlap another agent's.",
    "message": "A message, verbatim, under what was made of it.",
    "timeline": "Move up and down to step through it: the other panel shows the artifact as it stood.",
    "source": "A cited source. The bar marks what was cited.",
    "scrollback": "What the pane has printed. A full-screen CLI keeps no scrollback: its whole replies are in {mail}.",
    "worktree": "All that the agent has changed in its worktree, as of when this was opened.",
    "debate": "While it runs, the latest round is first. {open} on a speaker shows the whole speech.",
    "operators": "{open} shows a card. To send one to an agent, choose {apply_operator}.",
    "threads": "{open} switches to a thread.",
    "prompt": "The whole text of a prompt.",
}


def help_lines(main: MainScreen) -> list[Line]:
    kind = main.view.kind
    about = " ".join(filter(None, (f"{PANELS[kind]}." if kind in PANELS else "", main.with_keys(_ABOUT.get(kind, "")))))
    here = [action for action in main.actions.values() if action.word and action.applies(main)]
    lines = [
        Line(spans((f"This panel: {kind}", "bold accent"))),
        *prose(about),
        *(_line(main, action) for action in here),
    ]
    for group, members in groupby(main.actions.values(), key=lambda action: action.group):
        lines += [Line(), Line(spans((group, "bold accent"))), *(_line(main, action) for action in members)]
    mouse = (
        "Click to focus, double-click to open, right-click for the palette. Drag an edge to resize, or lines to select."
    )
    keys = "The grey names are the ids that keys.toml uses."
    return [*lines, Line(), Line(spans(("Mouse", "bold accent"))), *prose(mouse), Line(), *prose(keys, look="muted")]


def _line(main: MainScreen, action: Action) -> Line:
    return Line(spans((f"{main.key_for(action.id):>10}  ", "bold"), action.title, (f"  {action.id}", "muted")), wrap=12)
