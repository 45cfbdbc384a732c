"""What a page is built from, and the lines that several pages share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.protocol.anchors import citations
from cockpit.protocol.artifact import Artifact
from cockpit.protocol.lint import Violation
from cockpit.protocol.schema import BY_PREFIX, RESEARCH_THREAD
from cockpit.threads.state import ThreadState
from cockpit.threads.status import ThreadStatus
from cockpit.tui.page import Line, Ref
from cockpit.tui.text import Part, spans

_LONGEST_LINE = 20_000


@dataclass
class Context:
    lab: Lab
    status: ThreadStatus
    # For a long page to build on next time. It lasts while the page is shown and nothing is redacted.
    kept: dict[str, Any]

    @property
    def state(self) -> ThreadState:
        return self.status.state

    @property
    def thread(self) -> str:
        return self.status.state.id


def to_item(item_id: str) -> tuple[Ref, ...]:
    return (Ref("artifact", at=item_id),)


def place_of(found: Violation, artifact: Artifact) -> str:
    """A finding's item; or else its section, which the second letter of its rule names."""
    if found.item and found.item in artifact.items:
        return found.item
    return BY_PREFIX.get(found.id[1], RESEARCH_THREAD).name


def cited(text: str, written_at: int = 0) -> tuple[Ref, ...]:
    """A `§n` is marked with the event that wrote it, since the transcript may have changed since."""
    return tuple(Ref("source", one + f"@{written_at}" * bool(written_at and one[0] == "§")) for one in citations(text))


def prose(text: str, *lead: Part, look: str = "", indent: int = 0, **about: Any) -> Iterator[Line]:
    """Wrapped lines of a text, each leading to the sources that it cites."""
    targets, written_at = about.pop("targets", ()), about.pop("written_at", 0)
    for number, whole in enumerate(text.splitlines() or [""]):
        for start in range(0, len(whole) or 1, _LONGEST_LINE):
            line, head = (
                whole[start : start + _LONGEST_LINE],
                lead if number == start == 0 and lead else (" " * indent,),
            )
            yield Line(spans(*head, (line, look)), cited(line, written_at) or targets, wrap=indent, **about)
