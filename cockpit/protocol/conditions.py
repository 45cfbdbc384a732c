"""A test's conditions: expressions such as `misses > 1000 and exit == 0`, over what a run printed."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes

from cockpit.protocol.phrases import clip

BUILT_IN = ("exit", "seconds", "stdout", "stderr")
_FUNCTIONS = {one.__name__: one for one in (abs, float, int, len, max, min, round)}
_METHODS = {"count", "endswith", "lower", "split", "splitlines", "startswith", "strip"}
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_PRINTED = re.compile(r"^[ \t]*([A-Za-z_]\w{0,79})[ \t]*=[ \t]*(.{0,500}?)[ \t\r]*$", re.MULTILINE)
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[+-]?(?:nan|inf)", re.IGNORECASE)
_TIME_NAME = re.compile(r"(?:^|_)(?:s|ms|us|ns|secs?|seconds|millis|time|elapsed|duration|latency|speedup)(?:_|$)")
_NOT_ALLOWED = (ast.comprehension, ast.Lambda, ast.NamedExpr, ast.JoinedStr, ast.Starred, ast.Await, ast.Dict)
_LONGEST = 1000


class Void(Exception):
    """A condition can't be decided. The message says why, in words for its author."""


class Reading(NamedTuple):
    """What one run gave."""

    exit: int
    seconds: float
    stdout: str
    stderr: str

    def printed(self) -> dict[str, str]:
        """Return each `name=value` that stands on a line of its own. The last of a name counts."""
        return dict(_PRINTED.findall(self.stderr) + _PRINTED.findall(self.stdout))


class _Text(str):
    """A printed value that is no number."""


def names_in(condition: str) -> list[str]:
    """Return the values that a condition names. Raises Void if it is not a condition."""
    nodes = list(ast.walk(_parse(condition)))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    named = [node for node in nodes if isinstance(node, ast.Name) and id(node) not in called]
    names = [node.id for node in sorted(named, key=lambda node: node.col_offset) if node.id not in _WORDS]
    if not names:
        raise Void("it names no value, so no run could decide it")
    return list(dict.fromkeys(names))


def is_timed(condition: str) -> bool:
    """Return whether a condition seems to be about time, which other work on the machine would disturb."""
    with suppress(Void):
        return any(_TIME_NAME.search(name.lower()) for name in names_in(condition))
    return False


def holds(condition: str, reading: Reading) -> bool:
    """Decide a condition. Raises Void if the run does not decide it."""
    names, printed, own = names_in(condition), reading.printed(), reading._asdict()
    if missing := [name for name in names if name not in printed and name not in own]:
        raise Void(f"the command printed no line {missing[0]}=…")
    values = {name: _typed(printed[name]) for name in names if name in printed}
    if unusable := [
        name
        for name, value in (values | own).items()
        if name in names and isinstance(value, float) and math.isnan(value)
    ]:
        raise Void(f"{unusable[0]} is not known as a number")
    result = _evaluate(condition, values | own)
    shadowed = [name for name in values if name in own]
    if shadowed and result != _evaluate(condition, own | values):
        raise Void(f"{shadowed[0]} is the cockpit's own name, and the command printed another value for it; rename it")
    return result


def observed(condition: str, reading: Reading) -> str:
    """Return the values that a condition names, as in `misses=13500, exit=0`."""
    texts = {"stdout": repr(clip(reading.stdout.strip(), 60)), "stderr": repr(clip(reading.stderr.strip(), 60))}
    values = reading.printed() | {"exit": str(reading.exit), "seconds": f"{reading.seconds:.3g}"} | texts
    return ", ".join(f"{name}={clip(values[name], 70)}" for name in names_in(condition) if name in values)


def _parse(condition: str) -> ast.Expression:
    if len(condition) > _LONGEST:
        raise Void(f"it is longer than {_LONGEST} characters")
    try:
        tree = ast.parse(_as_python(condition), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Void("it is not an expression such as `misses > 1000 and exit == 0`") from error
    for node in ast.walk(tree):
        if isinstance(node, _NOT_ALLOWED) or (isinstance(node, ast.Attribute) and node.attr not in _METHODS):
            raise Void("it may hold only names, numbers, texts, arithmetic, comparisons, and, or, not and in")
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id not in _FUNCTIONS:
            raise Void(f"it calls {node.func.id}, and may call only {', '.join(_FUNCTIONS)}")
    return tree


def _as_python(condition: str) -> str:
    """Put the condition on one line, and read `&&` and `||` outside texts as `and` and `or`."""
    words = {"&&": " and ", "||": " or ", "\n": " "}
    parts = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|&&|\|\||\n"""
    return re.sub(parts, lambda found: words.get(found[0], found[0]), condition).strip().strip("`")


def _typed(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    return _WORDS.get(text.lower(), _Text(text))


def _compare(relation: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    """Test equality. A value in the wrong form, such as `5ms` against 5, must not pass for a refutation."""
    for one, other in ((left, right), (right, left)):
        if isinstance(one, _Text) and isinstance(other, int | float):
            raise Void(f"it compares the text {clip(one, 40)!r} with {other}; print the bare value")
        if isinstance(one, str) and not isinstance(other, str):
            return relation(_typed(one.strip()), other)
    return relation(left, right)


def _evaluate(condition: str, values: Mapping[str, Any]) -> bool:
    equality = {ast.Eq: partial(_compare, operator.eq), ast.NotEq: partial(_compare, operator.ne)}
    evaluator = EvalWithCompoundTypes(DEFAULT_OPERATORS | equality, dict(_FUNCTIONS), _WORDS | dict(values))
    try:
        result = evaluator.eval(_as_python(condition))
    except Void:
        raise
    except Exception as error:
        raise Void(f"it can't be worked out from these values: {clip(str(error), 120)}") from error
    if not isinstance(result, bool):
        raise Void("it gives neither true nor false; compare the value with something")
    return result
