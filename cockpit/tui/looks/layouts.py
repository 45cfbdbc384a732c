"""Layouts: trees of named panels, and the rectangles that they give."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from textual.geometry import Region

_LEAST_SHARE = 0.1
_LEAST_TILE = (30, 6)


@dataclass
class Node:
    """A panel, or a split into parts. `size` is its share of its parent."""

    panel: str | None = None
    split: str | None = None
    size: float = 1
    parts: list["Node"] = field(default_factory=list)
    description: str = ""

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> "Node":
        own = {key: table[key] for key in ("panel", "split", "size", "description") if key in table}
        return cls(**own, parts=[cls.of(part) for part in table.get("parts", ())])

    def leaves(self) -> list["Node"]:
        return [leaf for part in self.parts for leaf in part.leaves()] or [self]

    def to_toml(self) -> str:
        return "format = 1\n" + "".join(f"{pair}\n" for pair in self._pairs(""))

    def _pairs(self, indent: str) -> list[str]:
        pairs = [
            f"{key} = {json.dumps(value)}" for key in ("description", "panel", "split") if (value := getattr(self, key))
        ]
        pairs += [f"size = {round(self.size, 3)}"] if indent else []
        inner = f"{indent}    "
        parts = "".join(f"{inner}{{ {', '.join(part._pairs(inner))} }},\n" for part in self.parts)
        return pairs + ([f"parts = [\n{parts}{indent}]"] if parts else [])


@dataclass
class Divider:
    """The edge between two neighbouring parts. `span` is the two together."""

    before: Node
    after: Node
    upright: bool
    span: Region
    at: int

    def touches(self, x: int, y: int) -> bool:
        return self.span.contains(x, y) and (x if self.upright else y) in (self.at - 1, self.at)

    def move_to(self, position: int) -> None:
        start, length = (self.span.x, self.span.width) if self.upright else (self.span.y, self.span.height)
        share, total = (position - start) / max(1, length), self.before.size + self.after.size
        self.before.size = total * min(1 - _LEAST_SHARE, max(_LEAST_SHARE, share))
        self.after.size = total - self.before.size


def place(node: Node, region: Region) -> tuple[list[Region], list[Divider]]:
    """A rectangle for each leaf, in order; and the dividers, outermost first."""
    if not node.parts:
        return [region], []
    upright = node.split == "columns"
    pieces = list(_cut(region, [part.size for part in node.parts], upright))
    dividers = [
        Divider(before, after, upright, one.union(other), other.x if upright else other.y)
        for (before, one), (after, other) in pairwise(zip(node.parts, pieces, strict=True))
    ]
    placed = [place(part, piece) for part, piece in zip(node.parts, pieces, strict=True)]
    return [leaf for leaves, _ in placed for leaf in leaves], dividers + [one for _, inner in placed for one in inner]


def tiles(region: Region, count: int) -> list[Region]:
    """A grid of up to `count` tiles, as near as can be to the shape of a terminal. None is too small to read."""
    most_columns, most_rows = max(1, region.width // _LEAST_TILE[0]), max(1, region.height // _LEAST_TILE[1])
    count = min(count, most_columns * most_rows)
    fitting = [columns for columns in range(1, min(count, most_columns) + 1) if math.ceil(count / columns) <= most_rows]
    columns = max(fitting, key=lambda n: min(region.width / n / 4, region.height / math.ceil(count / n)))
    rows = [min(columns, count - start) for start in range(0, count, columns)]
    bands = _cut(region, [1] * len(rows), upright=False)
    return [tile for band, across in zip(bands, rows, strict=True) for tile in _cut(band, [1] * across, upright=True)]


def _cut(region: Region, sizes: list[float], upright: bool) -> Iterator[Region]:
    length = region.width if upright else region.height
    for start, end in pairwise(round(length * edge / sum(sizes)) for edge in accumulate(sizes, initial=0)):
        x, y, width, height = region
        yield Region(x + start, y, end - start, height) if upright else Region(x, y + start, width, end - start)
