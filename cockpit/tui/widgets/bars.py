"""The one-line bars around the workspace. Whatever they show can also be clicked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message

from cockpit.protocol.phrases import counted
from cockpit.tui.looks import glyphs
from cockpit.tui.snapshot import AgentView, Receipts, Snapshot
from cockpit.tui.text import Spans, clipped, spans, width_of
from cockpit.tui.widgets.rows import Rows

# Some text, and the action that a click on it runs.
Piece = tuple[Spans, str]


class Bar(Rows):
    @dataclass
    class Clicked(Message):
        action: str

    _zones: Sequence[tuple[range, str]] = ()

    def show(self, left: Sequence[Piece], right: Sequence[Piece] = (), *, ground: str = "background") -> None:
        """When they don't both fit, the left is cut."""
        width = self.app.size.width
        room = max(0, width - sum(width_of(text) for text, _ in right))
        text = clipped(tuple(span for piece, _ in left for span in piece), room)
        line = (*text, *spans(" " * (room - width_of(text))), *(span for piece, _ in right for span in piece))
        self.draw([(clipped(line, width), ground)], ground)
        self._zones = [*_zones(right, room), *_zones(left, 0)]

    def on_click(self, event: events.Click) -> None:
        self.post_message(self.Clicked(next((action for zone, action in self._zones if event.x in zone), "")))


def _zones(pieces: Sequence[Piece], start: int) -> list[tuple[range, str]]:
    zones = []
    for text, action in pieces:
        zones.append((range(start, start := start + width_of(text)), action))
    return zones


def header(snapshot: Snapshot, busy: Sequence[str], ledger: Spans) -> tuple[list[Piece], list[Piece]]:
    needy = len(snapshot.needy)
    right: list[Piece] = [(spans((f" {busy[-1]}… ", "accent")), "")] if busy else []
    right += (
        [(spans(f" round {snapshot.round} · {snapshot.progress} "), "timeline")]
        if snapshot.progress and not busy
        else []
    )
    right += [(spans((f" {needy} need{'s' * (needy == 1)} you ", "bold reverse warn")), "attend")] if needy else []
    return [(spans((f" {snapshot.thread}", "bold")), "threads")], [*right, (ledger, "ledger")]


def roster(snapshot: Snapshot, selected: str, width: int) -> tuple[list[Piece], list[Piece]]:
    """A pane's title says that its agent is scripted, but not every layout has the panes."""
    scripted = sum(agent.kind == "scripted" for agent in snapshot.agents)
    label = " scripted " if scripted == len(snapshot.agents) else f" {scripted} scripted "
    note = spans((label, "muted") if scripted else None)
    return _agents(snapshot, selected, width - width_of(note)), [(note, "agents")]


def _agents(snapshot: Snapshot, selected: str, width: int) -> list[Piece]:
    """Each agent and its state. With too many for the line, those around the selected one."""
    pieces: list[Piece] = []
    for detail in (2, 1, 0):
        pieces = [_agent_piece(number, agent, selected, detail) for number, agent in enumerate(snapshot.agents, 1)]
        if sum(width_of(text) for text, _ in pieces) <= width:
            return pieces
    place = next((place for place, agent in enumerate(snapshot.agents) if agent.name == selected), 0)
    first = 0
    while first < place and sum(width_of(text) for text, _ in pieces[first : place + 1]) > width - 6:
        first += 1
    return [*([(spans((f" +{first}", "muted")), "agents")] if first else []), *pieces[first:]]


def _agent_piece(number: int, agent: AgentView, selected: str, detail: int) -> Piece:
    """`detail` is 2 for the state and its age, 1 for the state, and 0 for its mark alone."""
    look = "bold underline" if agent.name == selected else ""
    name = spans((f" {number} " if number < 10 else " ", "muted"), (agent.name, look), " ")
    state = agent.state[:detail] or spans((agent.state[0].text[0], agent.state[0].look))
    return (
        *name,
        *state,
        *spans((" ✓", "good") if agent.responded else None, " " * bool(detail)),
    ), f"agent:{agent.name}"


def prompt_line(snapshot: Snapshot, to: str, draft: str, key: str, width: int) -> tuple[list[Piece], list[Piece]]:
    hint = (f"{draft[:200]}  (draft)", "") if draft else (f"press {key} to write", "muted")
    comments = (
        spans((f"  ✎ {counted(snapshot.unsent_comments, 'comment')} to send", "info"))
        if snapshot.unsent_comments
        else ()
    )
    right = [
        (_receipts(snapshot.receipts, max(0, width - 24 - width_of(comments))), "queue"),
        (comments, "comments"),
        (spans(" "), ""),
    ]
    return [(spans((f" to {to} › ", "accent"), hint), "broadcast")], right


def _receipts(receipts: Receipts, room: int) -> Spans:
    """By name while there is room. Then the delivered ones are only counted, and at last all are."""
    line: Spans = ()
    for counted_up in ((), ("delivered",), tuple(glyphs.RECEIPT)):
        counts = Counter(status for _, status in receipts if status in counted_up)
        named = [(name, status) for name, status in receipts if status not in counted_up]
        line = ()
        for who, status in (*named, *((str(count), status) for status, count in counts.items())):
            mark, look = glyphs.RECEIPT[status]
            line += spans(f"  {who} ", (f"{mark} {status}", look))
        if width_of(line) <= room:
            break
    return clipped(line, room)


def footer(hints: Sequence[tuple[str, str, str]], width: int) -> list[Piece]:
    """`hints` are (key, word, action). The last two always show; of the rest, as many as fit."""
    pieces = [(spans((f" {key}", "bold accent"), f" {word} "), action) for key, word, action in hints]
    while len(pieces) > 2 and sum(width_of(text) for text, _ in pieces) > width:
        del pieces[-3]
    return pieces
