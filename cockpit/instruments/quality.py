"""The coach's six checks of a hypothesis. Three are read off the artifact, and three are guessed from its words."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from cockpit.instruments.cues import Text
from cockpit.protocol.artifact import Artifact, Item, as_text
from cockpit.protocol.links import expected_of, key_id
from cockpit.protocol.schema import PREDICTIONS, TESTS

_FEWEST_WORDS = 5
_VAGUE = (
    *("affect*", "influenc*", "impact*", "related to", "linked to", "associated with", "play* a role"),
    *("involved in", "contribut* to", "something to do with", "a factor"),
)
_HEDGES = ("might", "may", "could", "possibly", "perhaps", "maybe", "potentially", "somehow", "in some cases")


@dataclass(frozen=True)
class Finding:
    check: str
    severity: Literal["error", "warning", "info"]
    message: str
    why: str
    suggestion: str
    guess: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def check_wording(claim: str, mechanism: str) -> list[Finding]:
    """What can be said of a hypothesis before it is in any artifact."""
    text, found = Text(claim), []
    # Scripts that are written without spaces have few words and many characters.
    if len(text.words) < _FEWEST_WORDS and (claim.isascii() or len(claim) < 3 * _FEWEST_WORDS):
        why = "A few words name a topic. They don't say anything that could turn out false."
        fix = "Say what causes what, under which conditions."
        found.append(Finding("too_short", "error", "is too short to test", why, fix, guess=True))
    if hedges := [word for word in text.found(_HEDGES) if _is_hedge(word, claim, text)]:
        why = "A claim that something might happen survives every result."
        fix = "State it flatly, and put your doubt in a probability."
        found.append(Finding("hedged", "warning", f"hedges with “{hedges[0]}”", why, fix, guess=True))
    if not mechanism.strip():
        if vague := text.found(_VAGUE):
            why = "Nearly everything affects everything else, a little."
            fix = "Say in which direction, by how much, and through what."
            found.append(Finding("vague_cause", "warning", f"says only “{vague[0]}”", why, fix, guess=True))
        why = "The steps between cause and effect are where the tests come from."
        found.append(
            Finding("no_mechanism", "warning", "has no mechanism", why, "Name each step from cause to effect.")
        )
    return found


def check_hypothesis(artifact: Artifact, item: Item) -> list[Finding]:
    found = check_wording(item.text("claim"), item.text("mechanism"))
    predicted = any(_expects(row, "predictions", item) for row in artifact.live(PREDICTIONS))
    tested = any(expected_of(test, item.id).strip() for test in artifact.live(TESTS))
    if not (predicted or tested or item.text("predictions")):
        why = "Until it predicts something, no observation bears on it."
        fix = "Write down one thing that you would see if it is true."
        found.append(Finding("no_prediction", "warning", "predicts nothing yet", why, fix))
    if not (tested or item.text("falsification")):
        why = "If you haven't said beforehand what would refute it, any result can be explained away."
        fix = "Name the result that would make you drop it, and a test that could give that result."
        found.append(Finding("no_falsification", "info", "has no result that would refute it", why, fix))
    return found


def _expects(item: Item, field: str, hypothesis: Item) -> bool:
    return any(key_id(key) == hypothesis.id and as_text(text).strip() for key, text in item.mapping(field).items())


def _is_hedge(word: str, claim: str, text: Text) -> bool:
    """Not the month of May, nor the flat statement that something could not happen."""
    if word == "may":
        return "may" in claim or claim.isupper()
    return word != "could" or not text.found(["could not", "could never"])
