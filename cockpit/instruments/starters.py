"""Starter templates: a question of a common kind, three rival hypotheses, and a test that parts them."""

from dataclasses import dataclass
from typing import Any

from cockpit.instruments import shipped
from cockpit.protocol.schema import HYPOTHESES, TESTS


@dataclass(frozen=True)
class Starter:
    id: str
    summary: str
    # An example of one.
    subject: str
    question: str
    test: str
    procedure: str
    potency_check: str
    hypothesis: list[dict[str, str]]

    def question_about(self, subject: str) -> str:
        return _about(self.question, subject)

    def deltas(self, subject: str) -> list[dict[str, Any]]:
        aliases = [f"H-starter-{letter}" for letter, _ in zip("abcdefgh", self.hypothesis, strict=False)]
        rivals = dict(zip(aliases, self.hypothesis, strict=True))
        slate = [
            {name: _about(one[name], subject) for name in ("name", "claim", "mechanism")}
            | {"id": alias, "anchors": ["inference"]}
            | ({"third_alternative": True} if alias == aliases[-1] else {})
            for alias, one in rivals.items()
        ]
        test = {
            "name": self.test,
            "procedure": _about(self.procedure, subject),
            "discriminates": " vs ".join(aliases),
            "expected_outcomes": {alias: one["expects"] for alias, one in rivals.items()},
            "potency_check": self.potency_check,
        }
        added = [*((HYPOTHESES, one) for one in slate), (TESTS, test)]
        return [{"operation": "ADD", "section": section.name, "payload": payload} for section, payload in added]


def starters() -> dict[str, Starter]:
    return {table["id"]: Starter(**table) for table in shipped.tables("starters", "starter")}


def _about(text: str, subject: str) -> str:
    return text.replace("{subject}", subject)
