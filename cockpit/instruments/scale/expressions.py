"""Reads one expression and works it out. Its text only ever selects among the operations written here.

pint's own parser works in Python's integers, so an agent's `9**9**9` would never finish.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from cockpit.instruments.scale import units
from cockpit.instruments.scale.quantities import Incomputable, Quantity, Unlike
from cockpit.instruments.scale.tokens import Token

MAX_DEPTH = 32
# Words of the sentence around a calculation. pint would take several for units: `a`, `at`, `in`, `as`.
PROSE = units.words(
    "a an the at in as is are was be been to for from by on with without or if of per than that this it its we when "
    "while since because not no only all any most least about around roughly approximately nearly over under above "
    "below each every let take assume given say here now max"
)
_ROUGHLY = ("~", "≈", "about", "around", "roughly", "approximately", "nearly")
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "ln": math.log,
    "log": math.log10,
    "log10": math.log10,
    "log2": math.log2,
    "exp": math.exp,
}
_END = Token("end", "", 0, 0, False)


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class Scope:
    variables: Mapping[str, Quantity]
    genomes: bool

    def unit(self, word: str) -> Quantity | None:
        return None if word.lower() in PROSE and word != "A" else units.unit(word, self.genomes)


class Reader:
    """`read` takes as much as makes one expression; `place` is then the first token that it left."""

    def __init__(self, tokens: Sequence[Token], place: int, scope: Scope) -> None:
        self._tokens, self._scope, self._depth = tokens, scope, 0
        self.place = place
        self.operations = 0
        # The last number that was read, and what its units came to.
        self.literal: tuple[Token, Quantity] | None = None
        # The first number, with its units.
        self.opening: tuple[Token, Quantity] | None = None

    def read(self) -> Quantity:
        total = self._product()
        while (sign := self._peek()).text in ("+", "-") and self._starts_operand(1):
            is_range = sign.text == "-" and sign.touching and self._peek(1).touching
            self._operate()
            term = self._product()
            if self._peek(-1).text == "%" and not total.dimensions:
                total = replace(total, doubt="a percentage is added, and it may be meant as a share")
            elif self._peek(-1).text == "%" or (is_range and total.dimensions != term.dimensions):
                raise Unreadable("it holds a range or an added percentage. Give one figure")
            total = total.plus(term, 1 if sign.text == "+" else -1)
            total = replace(total, doubt="a dash between two numbers may be a range") if is_range else total
        return total

    def _product(self) -> Quantity:
        result = self._signed()
        while True:
            sign = self._peek().text
            is_share = sign == "of" and self._peek(-1).text in ("%", "percent")
            if (sign in ("*", "/", "per", "times") or is_share) and self._starts_operand(1):
                self._operate()
                result = result.over(self._signed()) if sign in ("/", "per") else result.times(self._signed())
            else:
                return result

    def _signed(self) -> Quantity:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Incomputable(f"it is nested more than {MAX_DEPTH} deep")
        if self._take("-"):
            result = Quantity(-1).times(self._signed())
        elif self._take(*_ROUGHLY):
            result = replace(self._signed(), approximate=True)
        else:
            result = self._operand()
            while self._is_variable(self._peek()) or (self._peek().text == "(" and self._peek().touching):
                self.operations += 1
                clash = self._peek().kind == "word" and self._scope.unit(self._peek().text)
                doubt = f"“{self._peek().text}” is both a unit and a name given here" if clash else ""
                result = result.times(Quantity(1, doubt=doubt)).times(self._operand())
        self._depth -= 1
        return result

    def _operand(self) -> Quantity:
        money = self._take("$")
        token = self._next()
        if token.kind == "number":
            return self._measure(token, money)
        if token.text == "(":
            value = self._to_bracket()
            return self._raised(value).times(self._units())
        if token.text in ("sqrt", "√"):
            self.operations += 1
            return self._raised((self._to_bracket() if self._take("(") else self._signed()).to_the(Quantity(0.5)))
        if token.text in _FUNCTIONS and self._take("("):
            self.operations += 1
            return self._raised(_apply(token.text, self._to_bracket()))
        if token.text in self._scope.variables:
            return self._raised(self._scope.variables[token.text])
        if token.text in ("pi", "π"):
            return self._raised(Quantity(math.pi))
        if token.kind == "word" and self._peek(-2).text in ("/", "per") and units.is_counted(token.text):
            return units.noun(token.text)
        raise Unreadable(f"“{token.text}” has no value" if token.kind == "word" else f"“{token.text}” is unexpected")

    def _to_bracket(self) -> Quantity:
        value = self.read()
        if not self._take(")"):
            raise Unreadable("a bracket is not closed")
        return value

    def _measure(self, number: Token, money: bool) -> Quantity:
        if not number.value and number.text.lower().partition("e")[0].strip("0.,_") and number.places[0] < -300:
            raise Incomputable("a number is too small to compute with")
        value, scale, word = self._raised(Quantity(number.value)), Quantity(1), self._peek()
        if word.text in units.MULTIPLIERS and not self._is_variable(word):
            scale = Quantity(units.MULTIPLIERS[self._next().text])
        elif word.touching and word.text in units.SUFFIXES and not self._is_variable(word):
            self.place += 1
            sure = money or units.is_counted(self._peek().text) or units.is_counted(self._peek(1).text)
            scale = Quantity(units.SUFFIXES[word.text], doubt="" if sure else f"“{word.text}” may be a unit here")
        elif word.touching and word.text == "B" and (money or units.is_counted(self._peek(1).text)):
            self.place, scale = self.place + 1, Quantity(1e9)
        elif self._take("%"):
            scale = Quantity(0.01)
        elif word.touching and not self._is_variable(word):
            self._take("x")
        if money:
            scale = scale.times(Quantity(1, {"dollar": 1}, has_units=True))
        scale = scale.times(self._units())
        self.literal = number, scale
        self.opening = self.opening or self.literal
        return value.times(scale)

    def _units(self) -> Quantity:
        """The words after a number: its units, what it counts, and words that only describe it."""
        result, count = Quantity(1), 0
        while True:
            token, after = self._peek(), self._peek(1)
            if token.text in ("/", "per", "each", "every", "a") and self._is_unit_word(after, token):
                self.place += 2
                result = result.over(self._raised(self._scope.unit(after.text) or units.noun(after.text)))
            elif (
                token.text in ("*", "-")
                and count
                and token.touching
                and after.touching
                and self._is_unit_word(after, token)
            ):
                self.place += 2
                result = result.times(self._raised(self._scope.unit(after.text) or units.noun(after.text)))
            elif token.text == "each" and count:
                self.place += 1
            elif token.text != "times" and self._is_unit_word(token, None):
                self.place += 1
                result = result.times(self._word(token.text, first=not count))
            else:
                return result
            count += 1

    def _word(self, word: str, *, first: bool) -> Quantity:
        if known := self._scope.unit(word):
            return self._raised(known if first else replace(known, doubt=f"“{word}” may not be meant as a unit"))
        if units.is_counted(word) or (first and not (word.islower() and units.is_counted(self._peek().text))):
            return self._raised(units.noun(word))
        return Quantity(1, doubt=f"“{word}” may change the amount" if word.lower() in MODIFIERS else "")

    def _is_unit_word(self, token: Token, joint: Token | None) -> bool:
        if token.kind != "word" or (token.text.lower() in PROSE and token.text != "A") or token.text in _RESERVED:
            return False
        if token.text not in self._scope.variables:
            return True
        # A name that was given a value here, and is also a unit, as L and m often are.
        if joint:
            return joint.touching and bool(self._scope.unit(token.text) or units.is_counted(token.text))
        if len(token.text) > 2 and "_" not in token.text:
            return True
        alone = not self.operations and self._depth == 1 and not token.touching and self._peek(-1).kind == "number"
        return alone and self._peek(1).text in ("", "/", "^") and bool(self._scope.unit(token.text))

    def _raised(self, base: Quantity) -> Quantity:
        if not self._take("^"):
            return base
        self.operations += self._peek(-2).kind != "word" or self._peek(-2).text in self._scope.variables
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Incomputable(f"it is nested more than {MAX_DEPTH} deep")
        sign = Quantity(-1 if self._take("-") else 1)
        self._take("+")
        if self._take("("):
            power = self._to_bracket()
        else:
            # In `10^3 m` the unit belongs to the whole, and not to the exponent.
            power = self._raised(Quantity(self._next().value)) if self._peek().kind == "number" else self._operand()
        self._depth -= 1
        return base.to_the(sign.times(power))

    def _is_variable(self, token: Token) -> bool:
        return token.kind == "word" and (token.text in self._scope.variables or token.text in ("pi", "π"))

    def _starts_operand(self, ahead: int) -> bool:
        token = self._peek(ahead)
        return token.kind in ("number", "word") or token.text in ("(", "-", "~", "$", "√")

    def _operate(self) -> None:
        self.place, self.operations = self.place + 1, self.operations + 1

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[self.place + ahead] if 0 <= self.place + ahead < len(self._tokens) else _END

    def _next(self) -> Token:
        if (token := self._peek()) is _END:
            raise Unreadable("it ends too soon")
        self.place += 1
        return token

    def _take(self, *texts: str) -> bool:
        self.place += (found := self._peek().text in texts)
        return found


MODIFIERS = units.words(
    "half twice double doubled halved triple third quarter tenth squared cubed square root minus plus less more times "
    "two three four five six seven eight nine ten hundred thousand million billion fold if unless whether not"
)
_RESERVED = ("sqrt", "pi", "π", *_FUNCTIONS)


def _apply(name: str, argument: Quantity) -> Quantity:
    if argument.dimensions:
        raise Unlike(f"it takes {name} of {argument.kind}", argument)
    try:
        value = _FUNCTIONS[name](argument.value)
    except (ValueError, OverflowError) as error:
        raise Incomputable(f"{name} of {argument} has no value that can be computed") from error
    return replace(
        argument, value=value, nouns={}, doubt="log's base is not given" if name == "log" else argument.doubt
    )
