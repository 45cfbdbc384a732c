"""Whether two globs can match one path. The files need not exist, since an agent may be about to make them.

fnmatch and its kin only hold a glob against a path.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_TOKEN = re.compile(r"\*+|\[[!^]?+\]?+[^\]]*\]|.", re.DOTALL)
_MAX_ALTERNATIVES = 32


def is_glob(text: str) -> bool:
    return any(mark in text for mark in "*?[") or _BRACES.search(text) is not None


@lru_cache(maxsize=4096)
def alternatives(pattern: str) -> tuple[str, ...]:
    """`a.{c,h}` is `a.c` and `a.h`. Raises ValueError if there are too many."""
    waiting, done = [pattern], []
    while waiting:
        one = waiting.pop()
        if found := _BRACES.search(one):
            waiting += [one[: found.start()] + choice + one[found.end() :] for choice in found[1].split(",")]
        else:
            done.append(one)
        if len(waiting) + len(done) > _MAX_ALTERNATIVES:
            raise ValueError(f"its braces make more than {_MAX_ALTERNATIVES} patterns")
    return tuple(done)


@lru_cache(maxsize=65536)
def overlap(first: str, second: str) -> bool:
    """`*`, `?` and `[…]` stay within one name, and `**` is any number of folders."""
    return first == second or any(
        _meet(_names(one), _names(other), "**", _names_meet)
        for one in alternatives(first)
        for other in alternatives(second)
    )


def _names(pattern: str) -> list[str]:
    """`a/**` is what lies under `a`, and not `a` itself."""
    names = pattern.split("/")
    return [*names, "*"] if names[-1] == "**" else names


def _names_meet(first: str, second: str) -> bool:
    # A name may hold brackets of its own, as in `app/[id]/page.tsx`.
    if first == second:
        return True
    one, other = (["*" if token[0] == "*" else token for token in _TOKEN.findall(name)] for name in (first, second))
    return _meet(one, other, "*", _characters_meet)


def _characters_meet(first: str, second: str) -> bool:
    if "?" in (first, second):
        return True
    if len(first) == len(second) == 1:
        return first == second
    # Two sets that share a character share one at, or next to, an end of one of their ranges.
    near = {chr(min(max(ord(written) + step, 1), 0x10FFFF)) for written in first + second for step in (-1, 0, 1)}
    one, other = (token.replace("[^", "[!", 1) for token in (first, second))
    return any(fnmatchcase(character, one) and fnmatchcase(character, other) for character in near)


def _meet(first: Sequence[str], second: Sequence[str], star: str, fit: Callable[[str, str], bool]) -> bool:
    """Walks both at once, so the time is the product of their lengths at worst."""
    waiting, seen = [(0, 0)], set()
    while waiting:
        if (place := waiting.pop()) in seen:
            continue
        seen.add(place)
        i, j = place
        one, other = first[i] if i < len(first) else None, second[j] if j < len(second) else None
        if one is None and other is None:
            return True
        if star in (one, other):
            waiting += [(i + 1, j)] * (one is not None) + [(i, j + 1)] * (other is not None)
        elif one is not None and other is not None and fit(one, other):
            waiting.append((i + 1, j + 1))
    return False
