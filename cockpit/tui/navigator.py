"""Where the operator is on the main screen, and the moves that take them elsewhere."""

from typing import TYPE_CHECKING, cast

from cockpit.protocol.schema import BY_PREFIX
from cockpit.tui.arrangement import Arrangement, Trail
from cockpit.tui.dialog_host import DialogHost
from cockpit.tui.looks.layouts import Node
from cockpit.tui.page import Line, Ref
from cockpit.tui.widgets.panels import PagePanel
from cockpit.tui.widgets.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.tui.app import CockpitApp
    from cockpit.tui.looks.preferences import Preferences

_SPLIT = "review"
_ROOMY = (120, 30)
_ROOM_FOR_TWO_CHARTS = 160
_LINKED = (
    "score",
    "arena",
    "next_test",
    "confidence",
    "artifact",
    "diff",
    "contribution",
    "matrix",
    "comments",
    "hypotheses",
    "changes",
    "lint",
)


class Navigator(DialogHost, inherit_bindings=False):
    workspace: Workspace

    def __init__(self) -> None:
        super().__init__()
        self.linked = True
        self._trail = Trail()

    @property
    def cockpit(self) -> "CockpitApp":
        return cast("CockpitApp", self.app)

    @property
    def preferences(self) -> "Preferences":
        return self.cockpit.preferences

    @property
    def page(self) -> PagePanel | None:
        return self.workspace.page_in(self.workspace.arrangement.focus)

    @property
    def line(self) -> Line | None:
        return self.page.line if self.page else None

    @property
    def view(self) -> Ref:
        """What the focused panel shows."""
        return self.workspace.arrangement.focused.ref

    @property
    def item_id(self) -> str:
        """The artifact's item under the cursor, if any."""
        return self.line.item if self.line else ""

    def chosen(self, kind: str) -> str:
        """The id of the thing of this kind that is open, or that the cursor's line leads to."""
        refs = (self.view, *(self.line.targets if self.line else ()))
        return next((ref.arg for ref in refs if ref.kind == kind and ref.arg), "")

    @property
    def live_agent(self) -> str:
        """The agent whose live pane has the focus."""
        current = self.workspace.current
        return current[0].agent or "" if current else ""

    @property
    def agent(self) -> str:
        """The agent that an action is about: a pinned pane's, a roster line's, or the selected one."""
        on_roster = self.line.agent if self.line and self.view.kind in ("agents", "queue") else ""
        pinned = self.view.arg if self.live_agent else ""
        return pinned or on_roster or self.workspace.pointing.agent

    @property
    def can_go_back(self) -> bool:
        position = self.workspace.arrangement.focused.position
        return bool(self._trail or self.workspace.arrangement.zoomed or position.finding or position.mark is not None)

    def home(self) -> Arrangement:
        """The layout that was chosen; else the one in the settings; else the one that suits the terminal."""
        layouts, (width, height) = self.cockpit.look.layouts, self.app.size
        is_roomy = width >= _ROOMY[0] and height >= _ROOMY[1]
        if self.model.snapshot.asked and not {self.cockpit.chosen_layout, self.cockpit.look.layout} & layouts.keys():
            return self._around_answer(is_roomy)
        suited = "supervise" if is_roomy else "narrow"
        name = next(name for name in (self.cockpit.chosen_layout, self.cockpit.look.layout, suited) if name in layouts)
        return Arrangement.of(name, layouts[name])

    def _around_answer(self, is_roomy: bool) -> Arrangement:
        """Return the home of a thread that `ask` runs: the answer first, and the agents while there is any to watch."""
        snapshot, answer = self.model.snapshot, Node("answer", size=3)
        if not any(agent.has_pane for agent in snapshot.agents) or (snapshot.outcome and not is_roomy):
            layout = answer
        elif is_roomy:
            layout = Node(split="columns", parts=[answer, Node("panes", size=2)])
        else:
            layout = Node(split="rows", parts=[Node("answer"), Node("pane")])
        # Under a new name it is laid out anew, so an answer that has just come is shown from its top.
        return Arrangement.of(f"answer {snapshot.outcome} {layout.split}", layout)

    def go_home(self, *, even_if_there: bool) -> None:
        """After a resize or an edit to the layouts. Whoever is elsewhere stays, and finds it on the way back."""
        home = self.home()
        if self._trail:
            self._trail.start_from(home, even_if_there=even_if_there)
        elif even_if_there or home.name != self.workspace.arrangement.name:
            self.workspace.arrangement = home

    def use_layout(self, name: str) -> None:
        self.cockpit.chosen_layout, self._trail = name, Trail()
        self.workspace.arrangement = self.home()

    def back(self) -> None:
        arrangement = self.workspace.arrangement
        position = arrangement.focused.position
        if position.mark is not None or position.finding:
            position.mark, position.finding = None, ""
        elif arrangement.zoomed and not self._trail.was_zoomed():
            arrangement.zoomed = False
        elif self._trail:
            self.workspace.arrangement = self._trail.back()

    def split(self, left: Ref, right: Ref) -> None:
        arrangement = self._as_split()
        arrangement.put(0, left)
        arrangement.put(1, right)
        arrangement.focus = 0

    def show_chart(self, ref: Ref) -> None:
        """A chart needs 80 columns, so it shares the screen only where two such panels fit."""
        if self.app.size.width >= _ROOM_FOR_TWO_CHARTS:
            self.split(ref, Ref("artifact"))
        else:
            self.alone(ref)

    def alone(self, ref: Ref) -> None:
        """Give one view the whole workspace."""
        self._trail.remember(self.workspace.arrangement)
        self.workspace.arrangement = Arrangement.of(ref.kind, Node(panel="artifact"))
        self.workspace.arrangement.put(0, ref)

    def replace(self, ref: Ref) -> None:
        self._trail.remember(self.workspace.arrangement)
        self.workspace.arrangement.put(self.workspace.arrangement.focus, ref)

    def open(self, ref: Ref) -> None:
        """Show it beside where it was reached from, and go there."""
        if ref.kind == "thread":
            self._switch_thread(ref.arg)
            return
        if ref.kind == "program" and self.app.size.width < _ROOM_FOR_TWO_CHARTS:
            self.alone(ref)
            return
        source = self.workspace.arrangement.focused
        was_split = self.workspace.arrangement.partner is not None
        arrangement = self._as_split()
        if not was_split:
            arrangement.slots[0], arrangement.focus = source, 0
            source.ref = Ref("pane") if source.ref.kind == "panes" else source.ref
        arrangement.focus = 1 - arrangement.focus
        arrangement.put(arrangement.focus, ref)

    def _switch_thread(self, thread: str) -> None:
        if thread == self.thread:
            self.back()
        else:
            self.cockpit.show_thread(thread)

    def select(self, name: str) -> None:
        self.workspace.pointing.agent = name

    def step_agent(self, step: int) -> None:
        agents = self.model.snapshot.agents
        if names := [agent.name for agent in agents if agent.has_pane] or [agent.name for agent in agents]:
            current = self.workspace.pointing.agent
            self.select(names[(names.index(current) + step) % len(names) if current in names else 0])

    def go_to_pane(self, name: str) -> None:
        self.select(name)
        arrangement = self.workspace.arrangement
        showing = [Ref("panes"), Ref("pane"), Ref("pane", name)]
        slots = [place for place, slot in enumerate(arrangement.slots) if slot.ref in showing]
        if not slots:
            self.open(Ref("pane"))
        elif arrangement.focus not in slots:
            arrangement.focus = slots[0]

    def follow_cursor(self) -> None:
        """In a split, the other half previews the cursor's line, or scrolls to the same item."""
        arrangement, page, line = self.workspace.arrangement, self.page, self.line
        if (partner := arrangement.partner) is None or page is None or line is None:
            return
        if page.page.previews and line.targets:
            if arrangement.slots[partner].ref != line.targets[0].view:
                arrangement.put(partner, line.targets[0])
        elif self.linked and (other := self.workspace.page_in(partner)) and (line.item or line.field):
            if not {slot.ref.kind for slot in arrangement.slots} <= set(_LINKED):
                return
            found = other.find_item(line.item or line.field, line.field)
            if found is None and (section := BY_PREFIX.get(line.item.rstrip("0123456789"))):
                found = other.find_item(section.name)
            if found is not None:
                other.align(found, page.cursor_row)

    def _as_split(self) -> Arrangement:
        self._trail.remember(self.workspace.arrangement)
        if self.workspace.arrangement.partner is None:
            layout = self.cockpit.look.layouts[_SPLIT]
            two = (
                layout
                if len(layout.leaves()) == 2
                else Node(split="columns", parts=[Node(panel="pane"), Node(panel="pane")])
            )
            self.workspace.arrangement = Arrangement.of(_SPLIT, two)
        self.workspace.arrangement.zoomed = False
        return self.workspace.arrangement
