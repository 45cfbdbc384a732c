"""Tells content from padding: a field that says nothing, and an item that repeats another."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from cockpit.protocol.artifact import Item

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|[\w<>=≤≥≠↑↓]")
# Filler, placeholders, and the method's own vocabulary, which anyone can sprinkle on anything.
_STOCK = """
a an and are as at be by for from in is it its of on or so that the this to very was we with
n na none nothing null tbd todo unknown x xxx yes ok again copy duplicate lorem ipsum
paradox puzzle surprising unexpected contradiction anomaly mystery counterintuitive but yet however despite although
challenge question rethink reconsider alternative contrary unlike different assumed wrong incorrect mistaken
measure observe detect count quantify assay analyze sequence image stain because causes leads results triggers
potency check evidence mechanism hypothesis third
"""
_STOCK_WORDS = frozenset(_STOCK.split())


@lru_cache(maxsize=4096)
def own_words(text: str) -> tuple[str, ...]:
    """In order, each once, without the stock words."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return tuple(word for word in dict.fromkeys(words) if word not in _STOCK_WORDS)


def says(item: Item, *names: str) -> bool:
    """Whether each of these fields holds words of its own, and none merely repeats another."""
    said = {own_words(item.text(name)) for name in names}
    return len(said) == len(names) and () not in said


def gist(item: Item) -> tuple[object, ...]:
    """Two items of a section with the same gist are one idea, whatever their names."""
    return own_words(item.text(item.section.main) or item.text("name")), own_words(item.text("expected_outcomes"))


def originals(items: Iterable[Item]) -> list[Item]:
    """Without the items that say nothing, or that repeat an earlier one."""
    first: dict[object, Item] = {}
    for item in items:
        if (key := gist(item))[0]:
            first.setdefault(key, item)
    return list(first.values())
