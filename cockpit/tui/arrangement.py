"""What is where on the main screen, and the way back. No widgets: only state and geometry."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from textual.geometry import Region

from cockpit.tui.looks.layouts import Divider, Node, place, tiles
from cockpit.tui.page import PANELS, Ref
from cockpit.tui.widgets.panels import Position

_STEPS_BACK = 100


@dataclass
class Slot:
    ref: Ref
    position: Position = field(default_factory=Position)
    # The live view that belongs here, while no agent has a pane.
    stands_in_for: Ref | None = None


class Cell(NamedTuple):
    """A rectangle on screen. The `panes` slot gives several, and `agent` is set for a live pane."""

    slot: int
    region: Region
    agent: str | None = None


@dataclass
class Arrangement:
    name: str
    tree: Node
    slots: list[Slot]
    focus: int = 0
    zoomed: bool = False

    @classmethod
    def of(cls, name: str, layout: Node) -> "Arrangement":
        return cls(name, deepcopy(layout), [Slot(Ref(leaf.panel or "pane")) for leaf in layout.leaves()])

    @property
    def focused(self) -> Slot:
        return self.slots[self.focus]

    @property
    def partner(self) -> int | None:
        """The other half of a split in two."""
        return 1 - self.focus if len(self.slots) == 2 else None

    def put(self, slot: int, ref: Ref) -> None:
        same = self.slots[slot].ref == ref.view
        self.slots[slot] = Slot(ref.view, self.slots[slot].position if same else Position())
        self.slots[slot].position.seek = ref.at

    def suit(self, *, has_panes: bool) -> None:
        """With no pane to show, a live slot shows the artifact, or the mail if the artifact is in sight already."""
        for index, slot in enumerate(self.slots):
            if has_panes and slot.stands_in_for:
                self.slots[index] = Slot(slot.stands_in_for)
            elif not has_panes and slot.ref.kind in ("pane", "panes"):
                taken = any(other.ref.kind == "artifact" for other in self.slots)
                self.slots[index] = Slot(Ref("mail" if taken else "artifact"), stands_in_for=slot.ref)

    def cells(self, region: Region, agents: Sequence[str], selected: str) -> list[Cell]:
        """`agents` are those with panes. If they don't all fit, the screenful with the selected one is shown."""
        regions = {self.focus: region} if self.zoomed else dict(enumerate(place(self.tree, region)[0]))
        shown = selected if selected in agents else agents[0] if agents else ""
        cells = []
        for slot, rectangle in regions.items():
            ref = self.slots[slot].ref
            if ref.kind == "panes" and agents and not self.zoomed:
                room = len(tiles(rectangle, len(agents)))
                names = agents[agents.index(shown) // room * room :][:room]
                cells += [
                    Cell(slot, tile, name) for tile, name in zip(tiles(rectangle, len(names)), names, strict=True)
                ]
            else:
                cells.append(Cell(slot, rectangle, (ref.arg or shown) if ref.kind in ("pane", "panes") else None))
        return cells

    def dividers(self, region: Region) -> list[Divider]:
        return [] if self.zoomed else place(self.tree, region)[1]

    def grow(self, region: Region, cells: int, *, upright: bool) -> None:
        """Move the nearest edge of the focused panel outward."""
        own = place(self.tree, region)[0][self.focus]
        start, end = (own.x, own.right) if upright else (own.y, own.bottom)
        for divider in reversed(self.dividers(region)):
            if divider.upright == upright and divider.span.contains_region(own) and divider.at in (start, end):
                divider.move_to(divider.at + (cells if divider.at == end else -cells))
                return

    def as_layout(self) -> Node:
        """With each slot's present view, where a layout can name it."""
        tree = deepcopy(self.tree)
        for leaf, slot in zip(tree.leaves(), self.slots, strict=True):
            kind = (slot.stands_in_for or slot.ref).kind
            leaf.panel = kind if kind in PANELS else leaf.panel
        return tree


class Trail:
    """Earlier arrangements, for Back."""

    def __init__(self) -> None:
        self._steps: list[Arrangement] = []

    def __bool__(self) -> bool:
        return bool(self._steps)

    def remember(self, arrangement: Arrangement) -> None:
        self._steps = [*self._steps[-_STEPS_BACK:], deepcopy(arrangement)]

    def start_from(self, home: Arrangement, *, even_if_there: bool) -> None:
        if even_if_there or self._steps[0].name != home.name:
            self._steps[0] = home

    def was_zoomed(self) -> bool:
        return bool(self._steps) and self._steps[-1].zoomed

    def back(self) -> Arrangement:
        return self._steps.pop()
