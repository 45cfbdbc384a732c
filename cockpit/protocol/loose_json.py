"""Reads JSON as models write it, one object at a time.

The lenient JSON libraries either fail a whole block for one fault or guess at what is missing.
This repairs only what has a single meaning, says what it did, and never adds a closing bracket.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cockpit.protocol.deltas import BadDelta, excerpt
from cockpit.protocol.nesting import MAX_NESTING, TOO_DEEP

# A string on one line. The closing quote is optional so that an open one is never scanned twice.
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|[“”](?:[^“”\\\n]++|\\.)*+[“”]?|‘(?:[^’\\\n]++|\\.)*+’?"""
_TOKEN = re.compile(
    rf"""(?P<space>[\s\ufeff\u200b]++)
    |(?P<comment>(?://|\#)[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?)
    |(?P<string>{STRING})
    |(?P<mark>[{{}}\[\],:])
    |(?P<word>[^\s{{}}\[\],:"'“”‘/]++|.)""",
    re.VERBOSE,
)
_WRAPPER = re.compile(r"\s*+\{\s*+[\"'“]?deltas[\"'”]?\s*+:\s*+(?=\[)", re.IGNORECASE)
_DELTA_START = re.compile(r"\s*+[\"'“]?(?:operation|section)[\"'”]?\s*+:", re.IGNORECASE)
_CLOSERS = {'"': '"', "'": "'", "“": "“”", "”": "“”", "‘": "’"}
_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\.|"')
# Past this the rest of the block goes with it, since finding where it ends could take seconds.
_HOPELESS_NESTING = 1000
_LITERALS = {"True": "true", "False": "false", "None": "null"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_FIX = "Send this delta again as one strict JSON object: double quotes, and \\n for a line break in a string."


@dataclass
class Parsed:
    """One object of a block, or why it can't be read. `offset` counts lines from the block's first."""

    offset: int
    value: dict[str, Any] | BadDelta
    repairs: dict[str, str] = field(default_factory=dict)


def depth_change(line: str) -> int:
    marks = [token[0] for token in _TOKEN.finditer(line) if token.lastgroup == "mark"]
    return sum((mark in "{[") - (mark in "}]") for mark in marks)


def parse_objects(text: str) -> Iterator[Parsed]:
    """The objects in a block: alone, in an array, or one after another."""
    # Without its wrapper, each member of `{"deltas": [...]}` stands or falls alone.
    wrapper = _WRAPPER.match(text)
    if not wrapper and (plain := _strict_object(text)) is not None:
        yield Parsed(text.count("\n", 0, text.find("{")), *plain)
        return
    tokens: list[re.Match[str]] = []
    depth = deepest = offset = counted = found = 0
    around: dict[str, str] = {}
    in_array = False
    squares, previous = 0, ""
    for token in _TOKEN.finditer(text, wrapper.end() if wrapper else 0):
        word = token[0]
        if depth and word == "{" and _starts_afresh(token, previous, squares):
            yield Parsed(offset, _cut_off())
            depth = 0
        if token.lastgroup not in ("space", "comment"):
            previous = word
        if depth == 0 and word != "{":
            if word in ("[", "]"):
                in_array = word == "["
                around["ARRAY"] = "split an array into its deltas"
            elif token.lastgroup == "comment":
                around["COMMENT"] = "dropped a comment"
            elif token.lastgroup in ("word", "string"):
                around["STRAY_TEXT"] = "ignored text beside the JSON"
            continue
        if depth == 0:
            offset, counted = offset + text.count("\n", counted, token.start()), token.start()
            tokens, deepest, squares, found = [], 0, 0, found + 1
            if found > 1 and not in_array:
                around["SEVERAL"] = "split a block that held several deltas"
        tokens.append(token)
        # Only braces decide where an object ends, so a stray square bracket costs one delta, not the rest.
        depth += (word == "{") - (word == "}")
        squares += (word == "[") - (word == "]")
        deepest = max(deepest, depth)
        if depth + squares > _HOPELESS_NESTING:
            yield Parsed(offset, _too_deep())
            return
        if depth == 0:
            repairs, around = around, {}
            yield Parsed(offset, _too_deep() if deepest > MAX_NESTING else _repaired(tokens, repairs), repairs)
    if depth and deepest > MAX_NESTING:
        yield Parsed(offset, _too_deep())
    elif depth or (in_array and found):
        yield Parsed(offset, _cut_off())
    elif not found:
        yield Parsed(0, BadDelta("INVALID_JSON", "the block holds no JSON object", _FIX))


def _starts_afresh(brace: re.Match[str], previous: str, squares: int) -> bool:
    """A delta that opens where JSON allows no value shows that the one before it was left unfinished."""
    broken_string = previous[0] == '"' and (len(previous) == 1 or previous[-1] != '"')
    no_value_here = broken_string or (previous != ":" and squares == 0)
    return no_value_here and bool(_DELTA_START.match(brace.string, brace.end()))


def _cut_off() -> BadDelta:
    cause = "the JSON stops before its closing bracket: it was cut off, or a quote is unbalanced"
    return BadDelta("CUT_OFF", cause, f"Nothing is guessed. {_FIX}")


def _strict_object(text: str) -> tuple[dict[str, Any], dict[str, str]] | None:
    """The text as one object, if nothing is wrong with it but a raw line break in a string."""
    for decoder, repairs in ((_STRICT, {}), (_LAX, {"LINE_BREAK": "kept a raw line break or tab in a string"})):
        try:
            value = storable(decoder.decode(text))
        except (ValueError, RecursionError, BadDelta):
            continue
        return (value, repairs) if isinstance(value, dict) else None
    return None


def _repaired(tokens: list[re.Match[str]], repairs: dict[str, str]) -> dict[str, Any] | BadDelta:
    if any(token.lastgroup == "comment" for token in tokens):
        repairs["COMMENT"] = "dropped a comment"
    kept = [token for token in tokens if token.lastgroup not in ("space", "comment")]
    parts = []
    try:
        for token, following in zip(kept, [*(token[0] for token in kept[1:]), ""], strict=True):
            word = token[0]
            if token.lastgroup == "string":
                word = _strict_string(word, repairs)
            elif word == "," and following in ("}", "]"):
                repairs["TRAILING_COMMA"], word = "dropped a trailing comma", ""
            elif token.lastgroup == "word" and following == ":":
                repairs["BARE_KEY"], word = "quoted a bare key", json.dumps(word)
            elif word in _LITERALS:
                repairs["LITERAL"], word = "read Python's True, False or None as JSON's", _LITERALS[word]
            parts.append(word)
        value: dict[str, Any] = storable(_LAX.decode(" ".join(parts)))
    except json.JSONDecodeError as error:
        return BadDelta("INVALID_JSON", f"{error.msg} at {excerpt(error.doc[error.pos :], 40)}", _FIX)
    except ValueError as error:
        return BadDelta("INVALID_JSON", "a number is too long" if "set_int_max" in str(error) else str(error), _FIX)
    except RecursionError:
        return _too_deep()
    except BadDelta as error:
        return error
    return value


def _strict_string(word: str, repairs: dict[str, str]) -> str:
    if len(word) < 2 or word[-1] not in _CLOSERS[word[0]]:
        raise ValueError(f"the string {excerpt(word, 40)} is not closed on its line")
    if word[0] != '"':
        repairs["QUOTES"] = "read single or curly quotes as double quotes"

    def escaped(found: re.Match[str]) -> str:
        if found[0] in ('"', "\\'"):
            return '\\"' if found[0] == '"' else "'"
        if len(found[0]) == 6 or found[0][1] in '"\\/bfnrt':
            return found[0]
        repairs["BACKSLASH"] = "kept a backslash that escapes nothing as text"
        return "\\" + found[0]

    escapes = {found[0] for found in _ESCAPE.finditer(word[1:-1]) if len(found[0]) == 2}
    # Beside \alpha, \times may be a tab or may be LaTeX. The backslash that prompts put before @ says nothing.
    if {"\\b", "\\f", "\\n", "\\r", "\\t"} & escapes and any(one[1] not in "\"'\\/bfnrt@" for one in escapes):
        raise ValueError(f"the backslashes in {excerpt(word, 40)} can be read in two ways; double each literal one")
    return '"' + _ESCAPE.sub(escaped, word[1:-1]) + '"'


def _one_value_per_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value:
            raise ValueError(f"the key {excerpt(key)} is given two different values")
    return members


_STRICT = json.JSONDecoder(object_pairs_hook=_one_value_per_key)
_LAX = json.JSONDecoder(object_pairs_hook=_one_value_per_key, strict=False)


def storable(value: Any, depth: int = 1) -> Any:
    """The value as the ledger can hold it. Raises ValueError for NaN and infinity, and BadDelta if it is too deep."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a JSON number")
    if isinstance(value, dict | list) and depth > MAX_NESTING:
        raise _too_deep()
    if isinstance(value, dict):
        return {storable(key, depth): storable(member, depth + 1) for key, member in value.items()}
    return [storable(member, depth + 1) for member in value] if isinstance(value, list) else value


def _too_deep() -> BadDelta:
    return BadDelta("TOO_DEEP", f"the JSON {TOO_DEEP}", "Flatten the payload.")
