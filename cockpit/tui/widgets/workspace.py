"""The middle of the main screen: puts a panel on each cell of the arrangement, and takes the mouse."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget

from cockpit.tui.arrangement import Arrangement, Cell
from cockpit.tui.looks.layouts import Divider
from cockpit.tui.looks.themes import Paint
from cockpit.tui.model import Model
from cockpit.tui.page import Page
from cockpit.tui.text import Spans, spans
from cockpit.tui.widgets.panels import LivePanel, PagePanel
from cockpit.tui.widgets.rows import Frame, Rows

P = TypeVar("P", PagePanel, LivePanel)
JUMP_LABELS = "asdfjklghqwertyuiopzxcvbnm"
_LOADING = Page(spans(("…", "muted")))


@dataclass
class Focus:
    """What the operator is pointing at, beyond the arrangement's own focus."""

    agent: str = ""
    typing: bool = False
    jumping: bool = False


class Workspace(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Pointed(Message):
        """The mouse has moved the focus or a cursor. `action` is what the gesture also asks for."""

        action: str = ""

    def __init__(self, model: Model, arrangement: Arrangement, paint: Paint, with_keys: Callable[[str], str]) -> None:
        super().__init__()
        self.model, self.arrangement, self.paint, self.pointing = model, arrangement, paint, Focus()
        self._with_keys = with_keys
        self._pages: list[PagePanel] = []
        self._tiles: list[LivePanel] = []
        self._placed: dict[Rows, Region] = {}
        self.shown: list[tuple[Cell, Rows]] = []
        self._dragging: Divider | PagePanel | None = None

    @property
    def area(self) -> Region:
        return self.size.region

    @property
    def current(self) -> tuple[Cell, Rows] | None:
        own = [(cell, panel) for cell, panel in self.shown if cell.slot == self.arrangement.focus]
        return next((pair for pair in own if pair[0].agent == self.pointing.agent), own[0] if own else None)

    def page_in(self, slot: int | None) -> PagePanel | None:
        return next((panel for cell, panel in self.shown if cell.slot == slot and isinstance(panel, PagePanel)), None)

    def point_at(self, cell: Cell) -> None:
        self.arrangement.focus = cell.slot
        self.pointing.agent = cell.agent or self.pointing.agent

    def update(self) -> None:
        arrangement, snapshot = self.arrangement, self.model.snapshot
        if snapshot.progress or snapshot.agents:
            arrangement.suit(has_panes=any(agent.has_pane for agent in snapshot.agents))
        self.model.want(frozenset(slot.ref for slot in arrangement.slots if slot.ref.kind not in ("pane", "panes")))
        if not self.area:
            return
        cells = arrangement.cells(
            self.area, [agent.name for agent in snapshot.agents if agent.has_pane], self.pointing.agent
        )
        pages = iter(self._enough(self._pages, PagePanel, sum(cell.agent is None for cell in cells)))
        tiles = iter(self._enough(self._tiles, LivePanel, sum(cell.agent is not None for cell in cells)))
        self.shown = [(cell, next(pages) if cell.agent is None else next(tiles)) for cell in cells]
        current = self.current
        for number, (cell, panel) in enumerate(self.shown):
            active = current is not None and panel is current[1]
            self._place(panel, cell.region)
            title, subtitle = (
                self._show_page(cell, panel, active) if isinstance(panel, PagePanel) else self._titles(cell, active)
            )
            label = (f" {JUMP_LABELS[number : number + 1]} ", "bold reverse warn") if self.pointing.jumping else None
            agent = snapshot.agent(cell.agent or "")
            typing = active and self.pointing.typing
            look = "accent" if active and not typing else "warn" if typing or (agent and agent.need) else "border"
            title = (*spans(label, label and " ", ("▸ ", "accent") if active else None), *title)
            panel.enclose(Frame(title, subtitle, look, padding=int(cell.agent is None), double=typing))
        self.update_panes()

    def update_panes(self) -> None:
        remote = {agent.name for agent in self.model.snapshot.agents if agent.remote}
        if self.model.remote:
            self.model.remote.want(frozenset(remote.intersection(cell.agent for cell, _ in self.shown)))
        for cell, panel in self.shown:
            if isinstance(panel, LivePanel) and cell.agent in remote:
                seen = self.model.remote.seen.get(cell.agent, "") if self.model.remote else ""
                screen, why = (None, seen) if isinstance(seen, str) else (seen, "")
                panel.show(screen, _inside(cell.region, 0), typing=False, otherwise=why)
            elif isinstance(panel, LivePanel):
                frame = self.model.watcher.frames.get(cell.agent or "")
                typing = self.pointing.typing and (cell, panel) == self.current
                panel.show(
                    frame.screen if frame else None,
                    _inside(cell.region, 0),
                    typing=typing,
                    otherwise="" if frame else self._why_blank(cell),
                )

    def _why_blank(self, cell: Cell) -> str:
        watcher = self.model.watcher
        if not watcher.ready or not cell.agent:
            return watcher.problem
        return self._with_keys("It has no pane now. {restart} starts it again, in its own conversation if it can.")

    def _show_page(self, cell: Cell, panel: PagePanel, active: bool) -> tuple[Spans, Spans]:
        slot = self.arrangement.slots[cell.slot]
        page = self.model.snapshot.pages.get(slot.ref, _LOADING)
        panel.show(page, slot.position, _inside(cell.region, 1), active=active, empty=self._with_keys(page.empty))
        return page.title, panel.where()

    def _titles(self, cell: Cell, active: bool) -> tuple[Spans, Spans]:
        if (agent := self.model.snapshot.agent(cell.agent or "")) is None:
            return spans(("Panes", "bold")), ()
        if active and self.pointing.typing:
            return spans((f" TYPING INTO {agent.name} ", "bold reverse warn")), spans(
                ("ctrl+] stops typing", "bold warn")
            )
        below = (agent.need.reason, "warn") if agent.need else (agent.role.replace("_", " "), "muted")
        return (
            *spans((agent.name, "bold"), (f"@{agent.host}", "info") if agent.remote else None),
            *spans((f" · {agent.kind} · " if agent.kind else " ", "muted")),
            *agent.state,
        ), spans(below)

    def _enough(self, pool: list[P], kind: type[P], count: int) -> list[P]:
        """Panels are kept and moved about, because mounting is slow enough to be felt."""
        if fresh := [kind(self.paint) for _ in range(count - len(pool))]:
            pool += fresh
            self.mount_all(fresh)
        for place, panel in enumerate(pool):
            if panel.display != (place < count):
                panel.display = place < count
        return pool[:count]

    def _place(self, panel: Rows, region: Region) -> None:
        if self._placed.get(panel) != region:
            self._placed[panel] = region
            panel.styles.offset = region.offset
            panel.styles.width, panel.styles.height = region.size

    def on_resize(self) -> None:
        self.update()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        x, y = event.screen_offset - self.region.offset
        self._dragging = next((one for one in self.arrangement.dividers(self.area) if one.touches(x, y)), None)
        if (under := self._under(x, y)) is None:
            return
        cell, panel = under
        self.pointing.typing &= under == self.current
        self.point_at(cell)
        if (
            isinstance(panel, PagePanel)
            and not self._dragging
            and (place := panel.place_at(y - cell.region.y - 1)) is not None
        ):
            panel.position.cursor, panel.position.mark, self._dragging = place, None, panel
        self.capture_mouse(self._dragging is not None)
        self.post_message(self.Pointed())

    def on_mouse_move(self, event: events.MouseMove) -> None:
        x, y = event.screen_offset - self.region.offset
        if isinstance(dragging := self._dragging, Divider):
            dragging.move_to(x if dragging.upright else y)
            self.update()
        elif dragging and (place := dragging.place_at(y - self._placed[dragging].y - 1)) not in (
            None,
            dragging.position.cursor,
        ):
            position = dragging.position
            position.mark, position.cursor = position.cursor if position.mark is None else position.mark, place
            self.update()

    def on_mouse_up(self) -> None:
        self._dragging = None
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 or event.button == 3:
            self.post_message(self.Pointed("open" if event.button == 1 else "palette"))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -3)

    def _wheel(self, event: events.MouseEvent, rows: int) -> None:
        if self.pointing.typing or (under := self._under(*(event.screen_offset - self.region.offset))) is None:
            return
        cell, panel = under
        if isinstance(panel, PagePanel):
            panel.scroll_rows(rows)
        self.point_at(cell)
        self.post_message(self.Pointed("scrollback" if cell.agent and rows < 0 else ""))

    def _under(self, x: int, y: int) -> tuple[Cell, Rows] | None:
        return next(((cell, panel) for cell, panel in self.shown if cell.region.contains(x, y)), None)


def _inside(region: Region, padding: int) -> tuple[int, int]:
    return max(0, region.width - 2 - 2 * padding), max(0, region.height - 2)
