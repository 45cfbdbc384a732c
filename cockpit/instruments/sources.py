"""Which citations point at something."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from cockpit.protocol import anchors, project_anchors


@dataclass(frozen=True)
class Sources:
    """With no transcript, a § can't be checked: it is neither real nor fake."""

    transcript: Collection[int] | None = None
    evidence: Collection[str] = ()
    has_passage: Callable[[str], bool] = lambda _: False
    check_place: project_anchors.CheckPlace = project_anchors.unchecked

    def real(self, text: str) -> list[str]:
        found = [anchor for anchor, exists in self._checked(text) if exists] if anchors.may_cite(text) else []
        return found + [place for place, problem in self.places(text).items() if problem == ""]

    def places(self, text: str) -> dict[str, str | None]:
        """Return the lines and commits that a text cites, each with what is wrong with it."""
        return project_anchors.cited(text, self.check_place)

    def fake_places(self, written: list[str]) -> list[str]:
        """Return the lines and commits that an item's anchors cite and the project lacks."""
        return [place for anchor in written for place, problem in self.places(anchor).items() if problem]

    def fake(self, text: str) -> list[str]:
        return [anchor for anchor, exists in self._checked(text) if not exists] if anchors.may_cite(text) else []

    def _checked(self, text: str) -> Iterator[tuple[str, bool]]:
        if self.transcript is not None:
            for ends in anchors.sections_cited(text):
                yield from ((f"§{number}", number in self.transcript) for number in dict.fromkeys(ends))
        yield from ((cited, cited in self.evidence) for cited in anchors.evidence_cited(text))
        yield from ((cited, self.has_passage(cited)) for cited in anchors.passages_cited(text))
