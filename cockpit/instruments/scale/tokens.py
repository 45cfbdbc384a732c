"""Cuts a calculation into statements, and each statement into numbers, words and signs."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from cockpit.protocol.artifact import as_text

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SIGNS = str.maketrans("×·⋅∗÷∕−–[]≃≅∼μ\xa0\u2009\u202f`", "****//--()≈≈~µ    ")
_SPELLED = {"**": "^", "<=": "≤", ">=": "≥", "<<": "<", ">>": ">", "≪": "<", "≫": ">", "~=": "≈", "=~": "≈", "==": "="}
_LATEX = {"times": "*", "cdot": "*", "approx": "≈", "sim": "~", "mu": "µ", "le": "≤", "ge": "≥", "div": "/"}
_BREAK = re.compile(
    r"[;\n]|[.,:](?:\s|$)|→|⇒|[-=]>|\s(?:so|and|but|where|which|giving|gives|then|thus|hence|versus|vs)\s",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+", re.MULTILINE)
_BOLD = re.compile(r"(?<![\w)])\*\*(?=\S)([^*\n]{1,200})(?<=\S)\*\*(?![\w(])")
_HEX = re.compile(r"(?<![\w.])0x[0-9a-fA-F]{1,16}\b")
_DURATION = re.compile(
    r"(?<![\w.,^])(?:(?P<h>\d{1,4}) ?h(?:ours?|rs?)? ?)?(?:(?P<min>\d{1,4})(?:m| ?min(?:ute)?s?) ?)?"
    r"(?:(?P<s>\d{1,2}(?:\.\d+)?) ?s(?:ec(?:ond)?s?)?)?(?<=[a-z])\b"
)
# Only where the sentence ends with the result: in "is 2 s too slow" there is none.
_IS = re.compile(r" (?:is|equals|comes to) (?=(?:about |roughly |~)?\$?[\d.,]+(?: ?(?!x$)[^\W\d]+(?:/\w+)?)?$)")
_SUM = re.compile(r"[^=≈<>]*\d[^=≈<>]* [*×x/+] \$?\d[^=≈<>]*")
_TOKEN = re.compile(
    r"(?P<number>(?P<digits>[0-9]{1,3}(?:[,_][0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]*\.?[0-9]+)"
    r"(?:[eE](?P<e>[-+]?[0-9]+)| ?[*x] ?10\^(?:\((?P<within>[-+]?[0-9]+)\)|(?P<ten>[-+]?[0-9]+)(?![.^0-9])))?)"
    r"|(?P<times>(?<=[0-9) ])x(?= ?[0-9(~]))|(?P<word>°?[^\W\d]\w*)|(?P<sign>\*\*|<[=<]|>[=>]|~=|=[~=]|!=|\S)"
)


class Token(NamedTuple):
    # number, word or sign
    kind: str
    text: str
    start: int
    end: int
    # No space stands before it.
    touching: bool
    value: float = 0
    # Of a number: the place of its last digit, and of its last that is not zero, as powers of ten.
    places: tuple[int, int] = (0, 0)


def statements(calculation: str) -> Iterator[tuple[str, list[Token]]]:
    text = _BOLD.sub(r"\1", _BULLET.sub("", _out_of_json(calculation).replace("\r", "\n")))
    text = re.sub(r"\\([a-z]+)", lambda found: _LATEX.get(found[1], found[0]), text)
    text = re.sub("[⁻⁺]?[⁰¹²³⁴-⁹]+", lambda found: f"^{found[0].translate(_SUPERSCRIPTS)}", text)
    text = re.sub(r"\^\{([^{}]*)\}", r"^(\1)", _HEX.sub(lambda found: str(int(found[0], 16)), text))
    text = _DURATION.sub(_in_one_unit, text)
    for statement in map(str.strip, _BREAK.split(text)):
        if (verb := _IS.search(statement)) and _SUM.fullmatch(statement[: verb.start()][-200:]):
            statement = f"{statement[: verb.start()]} = {statement[verb.end() :]}"
        if statement:
            yield statement, list(_tokens(statement.translate(_SIGNS)))


def _in_one_unit(duration: re.Match[str]) -> str:
    """`1 h 30 min` is 90 min."""
    hours, minutes, seconds = (float(part or 0) for part in duration.groups())
    if sum(part is not None for part in duration.groups()) < 2:
        return duration[0]
    minutes += 60 * hours
    return f"{60 * minutes + seconds:.10g} s" if duration["s"] else f"{minutes:.10g} min"


def _out_of_json(text: str) -> str:
    """A calculation may come as an object, such as {"quantities": …, "result": …}, or as a list of steps."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if isinstance(value, dict):
        return "\n".join("\n".join(_entry(key, part)) for key, part in value.items())
    return "\n".join(map(as_text, value)) if isinstance(value, list) else text


def _entry(key: str, part: object) -> list[str]:
    if isinstance(part, dict):
        return [f"{name} = {as_text(value)}" for name, value in part.items()]
    lines = map(as_text, part if isinstance(part, list) else [part])
    return [line if re.search("[=≈<>]", line) else f"{key} = {line}" for line in lines]


def _tokens(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        place = (found.start(), found.end(), found.start() > 0 and not text[found.start() - 1].isspace())
        if found["number"]:
            digits = re.sub("[,_]", "", found["digits"])
            written = found["e"] or found["within"] or found["ten"] or "0"
            # Anything past a float's range ends the same way, however far past it is.
            exponent = max(-9999, min(9999, int(written)))
            last = exponent - len(digits.partition(".")[2])
            zeros = 0 if "." in digits else len(digits) - len(digits.rstrip("0") or "0")
            yield Token("number", found[0], *place, float(f"{digits}e{exponent}"), (last, last + zeros))
        elif found["word"]:
            yield Token("word", found[0], *place)
        else:
            yield Token("sign", "*" if found["times"] else _SPELLED.get(found[0], found[0]), *place)
