"""Holds each step of a calculation against the result that it states."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, Literal

from cockpit.instruments.scale import units
from cockpit.instruments.scale.expressions import MODIFIERS, PROSE, Reader, Scope, Unreadable
from cockpit.instruments.scale.quantities import Incomputable, Quantity, Unlike, figure
from cockpit.instruments.scale.readings import other_readings
from cockpit.instruments.scale.tokens import Token, statements
from cockpit.protocol.phrases import clip

Verdict = Literal["ok", "wrong_arithmetic", "wrong_dimensions", "unchecked"]
MAX_CHARACTERS = 4000
_EQUALS = ("=", "≈", "~")
_RELATIONS = (*_EQUALS, "<", ">", "≤", "≥")
_PREPOSITIONS = ("for", "of", "at", "with", "per", "in", "over", "from", "by", "to")
_MOST_LEADING_WORDS = 24
# Each other reading costs as much as the first.
_LONGEST_REREAD = 600
_HOW = "Write a step such as `200 lines * 50 us = 10 ms`."


@dataclass(frozen=True)
class Step:
    text: str
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    reason: str
    steps: list[Step]

    @property
    def wrong(self) -> bool:
        return self.verdict.startswith("wrong")

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Side:
    text: str
    value: Quantity | None = None
    problem: Exception | None = None
    # If it is one number with its units: that number, and what the units come to and how they were written.
    literal: tuple[Token, Quantity, str] | None = None
    # If it is a sum that begins with a number: that number, as a side of its own.
    opening: "_Side | None" = None

    def expressed(self, value: Quantity) -> str:
        if self.literal and self.literal[1].value and math.isfinite(number := value.value / self.literal[1].value):
            return self.literal[2].replace("\0", figure(number))
        return str(value)


def check(calculation: str) -> Check:
    if len(calculation) > MAX_CHARACTERS:
        return Check("unchecked", f"It is over the limit of {MAX_CHARACTERS:,} characters. Keep the arithmetic.", [])
    if not calculation.strip():
        return Check("unchecked", f"There is no calculation. {_HOW}", [])
    plain = _check(calculation)
    if plain.verdict == "ok" or len(calculation) > _LONGEST_REREAD:
        return plain
    return next((other for other in map(_check, other_readings(calculation)) if other.verdict == "ok"), plain)


def _check(calculation: str) -> Check:
    found, variables = list(statements(calculation)), dict[str, Quantity]()
    scope = Scope(variables, units.is_about_genomes(calculation))
    # The first pass only learns names, which may be given their values after their use.
    for _ in range(2):
        steps = [step for text, tokens in found for step in _steps(text, tokens, scope, variables)]
    if decisive := next((step for step in steps if step.verdict.startswith("wrong")), None):
        return Check(decisive.verdict, f"{decisive.text}: {decisive.reason}.", steps)
    if doubtful := next((step for step in steps if step.verdict == "unchecked"), None):
        return Check("unchecked", f"{doubtful.text}: {doubtful.reason}.", steps)
    if not steps:
        return Check("unchecked", f"It holds no arithmetic with a stated result. {_HOW}", [])
    return Check("ok", "Every step holds." if steps[1:] else f"{steps[0].text}: {steps[0].reason}.", steps)


def _steps(text: str, tokens: list[Token], scope: Scope, variables: dict[str, Quantity]) -> Iterator[Step]:
    cuts = [place for place in range(1, len(tokens)) if _is_relation(tokens, place)]
    parts = [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]
    relations = [tokens[cut].text for cut in cuts]
    name = _name(parts[0]) if relations and relations[0] in _EQUALS else ""
    if name:
        rough, parts, relations = relations[0] != "=", parts[1:], relations[1:]
    sides = [_side(text, part, scope, leads=not (place or name)) for place, part in enumerate(parts)]
    if name and (value := next((side.value for side in sides if side.value), None)):
        variables[name] = replace(value, approximate=value.approximate or rough)
    for side, part in zip(sides, parts, strict=True):
        signs = tokens if side.problem and any(token.kind == "number" for token in part) else part
        has_arithmetic = any(token.text in ("*", "/", "^", "+") for token in signs)
        if isinstance(side.problem, Unlike):
            yield _clash(side.text, str(side.problem), *side.problem.involved)
        elif isinstance(side.problem, Incomputable) or (side.problem and has_arithmetic and relations):
            # A formula whose numbers are put in at the next step is no fault.
            if isinstance(side.problem, Incomputable) or sum(one.value is not None for one in sides) < 2:
                yield Step(side.text, "unchecked", str(side.problem))
        elif side.value and not side.literal and not relations and has_arithmetic and not (name or side.value.doubt):
            yield Step(side.text, "unchecked", f"it comes to {side.value}, and no result is stated")
    for (left, right), relation in zip(pairwise(sides), relations, strict=True):
        if left.value and right.value:
            step = _compare(left, left.value, relation, right, right.value)
            # People carry a result on: `6 / 2 = 3 * 4 = 12`.
            if step.verdict != "ok" and relation in _EQUALS and (first := right.opening) and first.value:
                carried = _compare(left, left.value, relation, first, first.value)
                step = carried if carried.verdict == "ok" and right is not sides[-1] else step
            yield step


def _is_relation(tokens: Sequence[Token], place: int) -> bool:
    """A `~` or a `≈` where a number is due only says that the number is rough."""
    before = tokens[place - 1]
    after_operand = before.kind != "sign" or before.text in (")", "%")
    return tokens[place].text in _RELATIONS and after_operand and before.text not in ("per", "times", "is", "of")


def _name(tokens: Sequence[Token]) -> str:
    """What stands before the first `=`, if that only names the result."""
    if not tokens or any(token.kind != "word" for token in tokens):
        return ""
    named = [token.text for token in tokens if token.text.lower() not in PROSE] or [tokens[-1].text]
    return " ".join(named)


def _side(statement: str, tokens: Sequence[Token], scope: Scope, *, leads: bool) -> _Side:
    """Words may stand before a statement's first side and after any side. They are passed over, warily."""

    def written(start: int, end: int) -> str:
        text = statement[tokens[start].start : tokens[end - 1].end] if tokens else ""
        return clip(text, 120)

    problem: Exception | None = None
    for start in range(min(len(tokens), _MOST_LEADING_WORDS if leads else 1)):
        reader = Reader(tokens, start, scope)
        try:
            value = reader.read()
        except Unreadable as error:
            problem = problem or error
            continue
        except (Incomputable, Unlike) as error:
            if isinstance(error, Unlike) and _doubt(tokens[:start], (), bare=False):
                break
            return _Side(written(start, len(tokens)), problem=error)
        if doubt := _doubt(tokens[:start], tokens[reader.place :], bare=not reader.operations):
            value = replace(value, doubt=str(problem) if problem and _has_signs(tokens[:start]) else doubt)
        text, literal = written(0, len(tokens)) if doubt else written(start, reader.place), None
        if reader.literal and not reader.operations:
            number, scale = reader.literal
            money = "$" * any(token.text == "$" for token in tokens[start : reader.place])
            literal = number, scale, f"{money}\0{statement[number.end : tokens[reader.place - 1].end]}"
        elif reader.opening and reader.opening[0] is tokens[0] and not leads:
            number, scale = reader.opening
            with suppress(Incomputable):
                first = _Side(f"{number.text} …", Quantity(number.value).times(scale), literal=(number, scale, "\0 …"))
                return _Side(text, value, opening=first)
        return _Side(text, value, literal=literal)
    return _Side(written(0, len(tokens)), problem=problem)


def _has_signs(tokens: Sequence[Token]) -> bool:
    return any(token.kind == "number" or token.text in ("*", "/", "^", "+", "-") for token in tokens)


def _doubt(before: Sequence[Token], after: Sequence[Token], *, bare: bool) -> str:
    is_aside = bool(after) and after[0].text == "(" and after[-1].text == ")"
    around = (*before, *(() if is_aside else after))
    changes = _has_signs(around) or any(token.text.lower() in MODIFIERS or token.text == "!" for token in around)
    if changes or (before and (bare or before[-1].text.lower() in _PREPOSITIONS)):
        return "the words around the numbers may change their meaning"
    return ""


def _compare(left: _Side, got: Quantity, relation: str, right: _Side, stated: Quantity) -> Step:
    text, doubt = f"{left.text} {relation} {right.text}", got.doubt or stated.doubt
    if left.literal and not right.literal and relation in _EQUALS:
        left, got, right, stated = right, stated, left, got
    if not got.has_units and stated.dimensions and right.literal:
        got, doubt = got.times(right.literal[1]), doubt or "one side has no units"
    elif got.dimensions and not stated.has_units and left.literal is None and right.literal:
        return Step(text, "unchecked", f"it comes to {got}, and the result has no unit")
    if left.literal and right.literal and got.nouns != stated.nouns:
        doubt = doubt or "it reads as a rate of exchange, which can't be checked"
    if got.dimensions != stated.dimensions:
        return _clash(text, f"one side is {got.kind} and the other is {stated.kind}", replace(got, doubt=doubt), stated)
    computed = right.expressed(got)
    if got.nouns and got.nouns == {noun: -power for noun, power in stated.nouns.items()}:
        return _clash(text, "one side's counts are the other's upside down", replace(got, doubt=doubt), stated)
    if _holds(got, relation, stated, right):
        if (unknown := _unknown(got, stated)) and not _are_nested(got, stated):
            return Step(text, "unchecked", f"the numbers agree, but “{unknown}” is not a known unit")
        return Step(text, "ok", f"it comes to {computed}" + (f", taking “{unknown}” for a count" if unknown else ""))
    if got.nouns != stated.nouns and not _one_counts_more(got, stated, text):
        named = _unknown(got, stated)
        doubt = doubt or (f"“{named}” is not a known unit" if named else "the two sides count different things")
    if doubt:
        return Step(text, "unchecked", f"it seems to come to {computed}, but {doubt}")
    ratio = abs(got.value / stated.value) if got.value and stated.value else 1
    factor = max(ratio, 1 / ratio) if 0 < ratio < math.inf else 1
    off = f", which is {figure(float(f'{factor:.2g}'))} times {'more' if ratio > 1 else 'less'}" if factor >= 2 else ""
    return Step(text, "wrong_arithmetic", f"it comes to {computed}{off if relation in _EQUALS else ''}")


def _clash(text: str, what: str, *involved: Quantity) -> Step:
    unknown = _unknown(involved[0], involved[1] if involved[1:] else Quantity(1))
    doubt = f"“{unknown}” is not a known unit" if unknown else next((one.doubt for one in involved if one.doubt), "")
    return Step(text, "unchecked", doubt) if doubt else Step(text, "wrong_dimensions", what)


def _unknown(first: Quantity, second: Quantity) -> str:
    """A word that is neither a unit nor a counted thing, and does not cancel between the two."""
    differing = (word for word in (*first.nouns, *second.nouns) if first.nouns.get(word) != second.nouns.get(word))
    return next((word for word in differing if not units.is_counted(word)), "")


def _one_counts_more(first: Quantity, second: Quantity, text: str) -> bool:
    """`200 lines * 5 ms = 1 s` drops a count. `3 racks * 2 = 240 servers` rests on something unsaid."""
    unknown = _unknown(first, second)
    return _are_nested(first, second) and (not unknown or (len(unknown) > 2 and f"{unknown}s" in text))


def _are_nested(first: Quantity, second: Quantity) -> bool:
    return first.nouns.keys() <= second.nouns.keys() or second.nouns.keys() <= first.nouns.keys()


def _holds(got: Quantity, relation: str, stated: Quantity, side: _Side) -> bool:
    slack = abs(stated.value) * 1e-9
    if relation in ("<", ">"):
        return got.value < stated.value if relation == "<" else got.value > stated.value
    if relation not in _EQUALS:
        return got.value <= stated.value + slack if relation == "≤" else got.value >= stated.value - slack
    rough = relation != "=" or got.approximate or stated.approximate
    # A gigabyte is 1000 or 1024 megabytes, as its writer pleases.
    slack = abs(stated.value) * (0.25 if rough else 0.1 if got.involves_data or stated.involves_data else 0.005)
    if side.literal:
        number, scale = side.literal[0], abs(side.literal[1].value)
        last, last_not_zero = (scale * 10.0 ** max(-300, min(300, place)) / 2 for place in number.places)
        if number.text == "0" and not rough:
            # Nothing rounds to a bare nought, bar what floats leave over.
            return abs(got.value) <= scale * 1e-9
        slack = max(slack, last, last_not_zero if rough else min(last_not_zero, 0.05 * abs(stated.value)))
        is_power_of_ten = number.value > 0 and math.log10(number.value).is_integer()
        if rough and is_power_of_ten and stated.value and 10**-0.5 <= got.value / stated.value <= 10**0.5:
            return True
    return abs(got.value - stated.value) <= slack * (1 + 1e-9)
