"""The limit on how deep JSON may nest, checked on its text, before a parser could run out of stack."""

import re

MAX_NESTING = 64
TOO_DEEP = f"nests deeper than the limit of {MAX_NESTING}"
# The closing quote is optional so that an open string is never scanned twice.
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.DOTALL)


def nests_too_deep(text: str, wrapping: int = 0) -> bool:
    """`wrapping` is how many levels of a protocol's own stand around the values that the limit is for."""
    room = MAX_NESTING + wrapping
    if text.count("[") + text.count("{") <= room:
        return False
    for found in _STRING_OR_BRACKET.finditer(text):
        if found.lastindex and (room := room + (1 if found[2] else -1)) < 0:
            return True
    return False
