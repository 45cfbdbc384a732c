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

from cockpit.protocol.deltas import MAX_NESTING, BadDelta, excerpt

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
_CLOSERS = {'"': '"', "'": "'", "“": "“”", "”": "“”", "‘": "’"}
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
    if (plain := _strict_object(text)) is not None:
        yield Parsed(text.count("\n", 0, text.find("{")), plain)
        return
    tokens: list[re.Match[str]] = []
    depth = deepest = offset = counted = found = 0
    around: dict[str, str] = {}
    in_array = False
    for token in _TOKEN.finditer(text):
        word = token[0]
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
            tokens, deepest, found = [], 0, found + 1
            if found > 1 and not in_array:
                around["SEVERAL"] = "split a block that held several deltas"
        tokens.append(token)
        # Only braces decide where an object ends, so a stray square bracket costs one delta, not the rest.
        depth += (word == "{") - (word == "}")
        deepest = max(deepest, depth)
        if depth == 0:
            repairs, around = around, {}
            yield Parsed(offset, _too_deep() if deepest > MAX_NESTING else _repaired(tokens, repairs), repairs)
    if depth and deepest > MAX_NESTING:
        yield Parsed(offset, _too_deep())
    elif depth or (in_array and found):
        cause = "the JSON stops before its closing bracket: it was cut off, or a quote is unbalanced"
        yield Parsed(offset, BadDelta("CUT_OFF", cause, f"Nothing is guessed. {_FIX}"))
    elif not found:
        yield Parsed(0, BadDelta("INVALID_JSON", "the block holds no JSON object", _FIX))


def _strict_object(text: str) -> dict[str, Any] | None:
    try:
        value = _loads(text)
    except (ValueError, RecursionError, BadDelta):
        return None
    return value if isinstance(value, dict) else None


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
        value: dict[str, Any] = _loads(" ".join(parts))
    except json.JSONDecodeError as error:
        return BadDelta("INVALID_JSON", f"{error.msg} at {excerpt(error.doc[error.pos :], 40)}", _FIX)
    except ValueError as error:
        return BadDelta("INVALID_JSON", str(error), _FIX)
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

    return '"' + re.sub(r'\\u[0-9a-fA-F]{4}|\\.|"', escaped, word[1:-1]) + '"'


def _loads(text: str) -> Any:
    return _storable(json.loads(text, strict=False, object_pairs_hook=_one_value_per_key), 1)


def _one_value_per_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value:
            raise ValueError(f"the key {excerpt(key)} is given two different values")
    return members


def _storable(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a JSON number")
    if isinstance(value, dict | list) and depth > MAX_NESTING:
        raise _too_deep()
    if isinstance(value, dict):
        return {_storable(key, depth): _storable(member, depth + 1) for key, member in value.items()}
    return [_storable(member, depth + 1) for member in value] if isinstance(value, list) else value


def _too_deep() -> BadDelta:
    return BadDelta("TOO_DEEP", f"the JSON nests deeper than the limit of {MAX_NESTING}", "Flatten the payload.")
