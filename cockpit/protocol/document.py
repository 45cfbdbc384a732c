"""An artifact with its front matter, as it is rendered, parsed and linted."""

from dataclasses import dataclass, field
from typing import Any

from cockpit.protocol.artifact import Artifact
from cockpit.protocol.notation import total_score
from cockpit.protocol.schema import SECTIONS, TESTS


@dataclass
class Layout:
    """Facts about a file that its items don't hold. The defaults describe a well-formed one."""

    front_matter: bool = True
    sections: list[str] = field(default_factory=lambda: list(SECTIONS))
    repeated_ids: list[str] = field(default_factory=list)
    # (section, the heading or cell as written)
    malformed_ids: list[tuple[str, str]] = field(default_factory=list)
    prediction_columns: list[str] | None = None
    anomalies_stated: bool = True
    # Only a JSON file has a test order of its own: Markdown lists tests by id.
    test_order: list[str] | None = None


@dataclass
class Document:
    meta: dict[str, Any]
    artifact: Artifact
    layout: Layout = field(default_factory=Layout)

    def to_json(self) -> dict[str, Any]:
        """Tests stand in the order in which to run them: the highest score first."""
        sections = self.artifact.sections_json()
        sections[TESTS.name].sort(key=lambda test: -(total_score(self.artifact.items[test["id"]]) or 0))
        return {"metadata": self.meta, "sections": sections}
