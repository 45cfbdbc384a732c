"""Guesses, from the words of a hypothesis, which field it is in and which confounds it should answer for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cockpit.instruments import shipped
from cockpit.instruments.cues import Text, phrases_of
from cockpit.protocol.artifact import Artifact, Item, as_text
from cockpit.protocol.links import key_id, tested_by
from cockpit.protocol.schema import HYPOTHESES, PREDICTIONS, TESTS, snake

BUILT_IN = shipped.FOLDER / "confounds"
GENERAL = "general"
THRESHOLD = 0.3
MOST = 10
_FEWEST_WORDS = 3
# Each further cue closes this share of the gap to certainty, up to the ceiling: words alone prove nothing.
_FURTHER_CUE, _CEILING = 0.25, 0.9


def _has_a_word(cue: str) -> str:
    if not phrases_of(cue):
        raise ValueError(f"the cue {cue!r} has no word in it")
    return cue


Cue = Annotated[str, AfterValidator(_has_a_word)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Confound(_Table):
    id: Annotated[str, AfterValidator(snake), Field(min_length=1)]
    name: str
    description: str = ""
    cues: list[Cue] = Field(min_length=1)
    question: str
    # What would rule it out.
    control: str = ""
    # Its strength when one cue is found.
    likelihood: float = Field(default=0.4, gt=0, le=1)
    enabled: bool = True


class Domain(_Table):
    cues: list[Cue] = []
    confound: list[Confound] = []


@dataclass(frozen=True)
class Suspect:
    confound: Confound
    domain: str
    likelihood: float
    cues: list[str]

    def to_json(self) -> dict[str, Any]:
        own = {"domain": self.domain, "likelihood": round(self.likelihood, 2), "cues": self.cues}
        return self.confound.model_dump(exclude={"enabled"}) | own


@dataclass(frozen=True)
class Detection:
    # The likeliest first, each with the words that point to it.
    domains: dict[str, list[str]]
    # The first domain's share of all the domain cues that were found. None if it was not guessed.
    confidence: float | None
    suspects: list[Suspect]
    summary: str

    @property
    def domain(self) -> str:
        return next(iter(self.domains), GENERAL)

    def to_json(self) -> dict[str, Any]:
        return {
            "guess": True,
            "domain": self.domain,
            "domain_confidence": self.confidence and round(self.confidence, 2),
            "domain_cues": self.domains,
            "confounds": [suspect.to_json() for suspect in self.suspects],
            "summary": self.summary,
        }


def detect(
    text: str,
    library: Mapping[str, Domain],
    *,
    background: str = "",
    domain: str | None = None,
    threshold: float = THRESHOLD,
    most: int = MOST,
) -> Detection:
    """`background`, such as the thread's question, helps to tell the domain but raises no confound."""
    words = Text(text)
    if len(words.words) < _FEWEST_WORDS:
        return Detection({}, None, [], "There is too little text to guess from.")
    domains, confidence = ({domain: []}, None) if domain else _classify(Text(f"{text}\n{background}"), library)
    suspects = [
        Suspect(one, name, _strength(one.likelihood, len(cues)), cues)
        for name in dict.fromkeys((*domains, GENERAL))
        for one in library[name].confound
        if one.enabled and (cues := words.found(one.cues))
    ]
    kept = sorted((one for one in suspects if one.likelihood >= threshold), key=lambda one: -one.likelihood)[:most]
    where = " and ".join(name.replace("_", " ") for name in domains)
    field = f"Taken as {where}." if domain else f"It reads like {where}." if where else "No domain's words were found."
    result = "These are guesses from its words." if kept else "No cue was found, which does not rule a confound out."
    return Detection(domains, confidence, kept, f"{field} {result}")


def text_about(artifact: Artifact, item: Item) -> str:
    """An item's own words; for a hypothesis, also what it predicts and how it is tested."""
    parts = [item.text(name) for name in ("name", item.section.main, "mechanism", "context")]
    if item.section is HYPOTHESES:
        for row in artifact.live(PREDICTIONS):
            own = [as_text(text) for key, text in row.mapping("predictions").items() if key_id(key) == item.id]
            parts += [row.text("condition"), *own] if own else []
        parts += [test.stated("procedure") for test in artifact.live(TESTS) if item.id in tested_by(test, [item])]
    return "\n".join(parts)


def _classify(text: Text, library: Mapping[str, Domain]) -> tuple[dict[str, list[str]], float | None]:
    """The domain with most cues, and any other with at least two and half as many: work often straddles fields."""
    hits = {name: cues for name, one in library.items() if name != GENERAL and (cues := text.found(one.cues))}
    if not hits:
        return {}, None
    ranked = sorted(hits, key=lambda name: -len(hits[name]))
    best = len(hits[ranked[0]])
    chosen = {name: hits[name] for name in ranked if len(hits[name]) >= min(best, max(2, best / 2))}
    return chosen, best / sum(map(len, hits.values()))


def _strength(base: float, cues: int) -> float:
    return max(base, min(_CEILING, round(1 - (1 - base) * (1 - _FURTHER_CUE) ** (cues - 1), 6)))
