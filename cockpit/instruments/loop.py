"""The guided loop: its questions, and the deltas that each step's answers amount to."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from cockpit.instruments import shipped
from cockpit.protocol.schema import ASSUMPTIONS, HYPOTHESES, PREDICTIONS, TESTS, Section

STEPS = {
    "sharpening": "Sharpening",
    "level_split": "Level-Split",
    "exclusion_test": "Exclusion-Test",
    "object_transpose": "Object-Transpose",
    "scale_check": "Scale-Check",
}


@dataclass(frozen=True)
class Question:
    step: str
    id: str
    text: str
    example: str
    optional: bool = False
    needs: str = ""


class Product(NamedTuple):
    """An item that a step writes. `name` is the loop's own for it, so that a second pass edits what the first made."""

    name: str
    section: Section
    fields: dict[str, Any]


@cache
def questions() -> list[Question]:
    return [Question(**table) for table in shipped.tables("loop", "question")]


def products(step: str, answers: Mapping[str, str], made: Mapping[str, str]) -> list[Product]:
    """`made` holds the ids of the loop's live items by their names, beginning with `hypothesis`."""
    own, rival = made["hypothesis"], made.get("rival")
    if step == "sharpening":
        return [Product("hypothesis", HYPOTHESES, {name: answers[name] for name in ("claim", "mechanism")})]
    if step == "level_split":
        levels = {"program_level": answers["instruction"], "interpreter_level": answers["machinery"]}
        other = Product("rival", HYPOTHESES, {"claim": answers.get("rival"), "anchors": ["inference"]})
        return [Product("hypothesis", HYPOTHESES, levels), *([other] if answers.get("rival") else [])]
    if step == "exclusion_test":
        outcomes = {own: answers["expected"]}
        outcomes |= {rival: answers["rival_expected"]} if rival and answers.get("rival_expected") else {}
        test = {"procedure": answers["procedure"], "discriminates": " vs ".join(outcomes)}
        return [
            Product("hypothesis", HYPOTHESES, {"falsification": answers["forbidden"]}),
            Product("prediction", PREDICTIONS, {"condition": answers["procedure"], "predictions": outcomes}),
            Product("test", TESTS, test | {"expected_outcomes": outcomes, "potency_check": answers["potency"]}),
        ]
    if step == "object_transpose":
        name, section = ("test", TESTS) if "test" in made else ("hypothesis", HYPOTHESES)
        bridge = {"statement": answers["carries_over"], "load": f"Whatever is learnt from: {answers['system']}"}
        return [
            Product(name, section, {"system": answers["system"]}),
            Product("bridge", ASSUMPTIONS, bridge | ({"affects": [made["test"]]} if "test" in made else {})),
        ]
    scale = {"statement": answers["magnitude"], "calculation": answers["calculation"], "scale_check": True}
    return [
        Product(
            "scale", ASSUMPTIONS, scale | {"load": f"{own} would be the wrong size to be the cause.", "affects": [own]}
        )
    ]
