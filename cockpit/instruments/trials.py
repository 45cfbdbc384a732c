"""A test as the instruments read it: what each hypothesis expects of it, its strength, its cost and its result."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import combinations

from cockpit.instruments.substance import is_dressed_up
from cockpit.protocol.artifact import Item, as_text
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import ITEM_ID

# By a test's `likelihood_ratio` score, 0 to 3: its power on the protocol's scale, and a ratio within the score's band.
POWERS = (1, 2, 4, 5)
RATIOS = (1.5, 4.0, 30.0, 100.0)
# What a score counts as when it is missing or off its scale.
ASSUMED_SCORE = 1

_MOST_COMPARED = 50
_TOKEN = re.compile(r"(?<!\w)[-−]?\d+(?:\.\d+)?|[^\W\d]+|\d+|[<>=≤≥≠↑↓+]")
_NO_PREDICTION = re.compile(r"(?:indeterminate|no prediction)\b.*|unknown|unclear|any|either|n a|na|tbd|")


def by_hypothesis(item: Item, name: str) -> dict[str, object]:
    return {found: value for key, value in item.mapping(name).items() if (found := key_id(key))}


def expected(item: Item) -> dict[str, str]:
    """What a test or a prediction expects under each hypothesis that commits itself, in a form that compares."""
    written = by_hypothesis(item, "expected_outcomes") or by_hypothesis(item, "predictions")
    outcomes = {
        hypothesis: _comparable(as_text(value.get("outcome", value) if isinstance(value, dict) else value))
        for hypothesis, value in written.items()
    }
    plain = _undressed(frozenset(outcomes.values()))
    in_words = {hypothesis: plain.get(outcome, outcome) for hypothesis, outcome in outcomes.items() if outcome}
    # Every sign in a condition counts, so it is compared as it is written.
    conditions = {key: "".join(as_text(check).split()) for key, check in by_hypothesis(item, "checks").items()}
    return {hypothesis: check for hypothesis, check in conditions.items() if check} | in_words


@lru_cache(maxsize=1024)
def _undressed(outcomes: frozenset[str]) -> dict[str, str]:
    """Keywords around an outcome don't make it another."""
    shortest = sorted(outcomes, key=lambda one: (len(one), one))[:_MOST_COMPARED]
    return {
        one: plain for plain in reversed(shortest) for one in outcomes if plain in one and is_dressed_up(one, plain)
    }


@lru_cache(maxsize=4096)
def _comparable(outcome: str) -> str:
    plain = " ".join(_TOKEN.findall(unicodedata.normalize("NFKC", ITEM_ID.sub("", outcome)).casefold()))
    return "" if _NO_PREDICTION.fullmatch(plain) else plain


def camps(item: Item, among: Collection[str]) -> list[list[str]]:
    """The hypotheses, grouped by the outcome that they expect. Fewer than two camps tell nothing apart."""
    grouped: dict[str, list[str]] = {}
    outcomes = expected(item)
    for hypothesis in among:
        if hypothesis in outcomes:
            grouped.setdefault(outcomes[hypothesis], []).append(hypothesis)
    return list(grouped.values())


def told_apart(item: Item, among: Collection[str]) -> set[frozenset[str]]:
    return pairs_across(camps(item, among))


def pairs_across(groups: list[list[str]]) -> set[frozenset[str]]:
    return {frozenset((a, b)) for one, other in combinations(groups, 2) for a in one for b in other}


def stated_score(test: Item, key: str) -> int | None:
    value = test.mapping("score").get(key)
    return value if type(value) is int and 0 <= value <= 3 else None


def _score(test: Item, key: str) -> int:
    return ASSUMED_SCORE if (value := stated_score(test, key)) is None else value


def power(test: Item) -> int:
    return POWERS[_score(test, "likelihood_ratio")]


def ratio(test: Item) -> float:
    return RATIOS[_score(test, "likelihood_ratio")]


def cost(test: Item) -> int:
    """1 for the cheapest and quickest. Each step down the cost scale or the speed scale doubles it."""
    return 1 << (6 - _score(test, "cost") - _score(test, "speed"))


def guesses(test: Item, *keys: str) -> list[str]:
    missing = [key for key in keys if stated_score(test, key) is None]
    return [f"{test.id} has no {', '.join(missing)} from 0 to 3, so {ASSUMED_SCORE} is a guess."] if missing else []


def is_sound(test: Item) -> bool:
    return not test.killed and not test.strings("undermined_by")


def has_result(test: Item) -> bool:
    return is_sound(test) and state_of(test) in ("passed", "failed") and test.text("potency_result") != "fail"


def is_open(test: Item) -> bool:
    """A run that timed out or failed its potency check showed nothing, so the test is still to be done."""
    return is_sound(test) and not has_result(test)


def verdicts(test: Item) -> dict[str, bool]:
    """Whether the result matched, for each hypothesis that it has been bound to."""
    bound = by_hypothesis(test, "verdicts") if has_result(test) else {}
    return {hypothesis: said == "matched" for hypothesis, said in bound.items() if said in ("matched", "violated")}
