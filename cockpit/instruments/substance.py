"""Tells content from padding: a field that says nothing, and an item that repeats another."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from cockpit.protocol.artifact import Item

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|[\w<>=≤≥≠↑↓]")
_ASCII_WORD = re.compile(r"[a-z0-9_]+|[<>=]")
# Filler, placeholders, and the method's own vocabulary, which anyone can sprinkle on anything.
_FILLER = "a an and are as at be by for from in is it its of on or so that the this to very was we with"
_PLACEHOLDERS = """
n na none nothing null tbd tba todo unknown x xx xxx yes ok again copy duplicate placeholder filler padding
lorem ipsum dolor sit amet foo bar baz asdf blah etc
"""
_VOCABULARY = """
paradox puzzle surprising unexpected contradiction anomaly mystery counterintuitive but yet however despite although
challenge question rethink reconsider alternative contrary unlike different assumed wrong incorrect mistaken
measure observe detect count quantify assay analyze sequence image stain because causes leads results triggers
enables prevents potency check evidence mechanism hypothesis third paradoxes paradoxical puzzles puzzling surprise
surprisingly unexpectedly contradictions anomalies anomalous mysterious challenges alternatives hypotheses measures
measured measurement analyse brenner falsify falsifiable falsification discriminative discriminate orthogonal chastity
impotence rigorous novel assumption assumptions critique adversarial
"""
_RHETORIC = frozenset(f"{_FILLER} {_VOCABULARY}".split())
_STOCK_WORDS = _RHETORIC | frozenset(_PLACEHOLDERS.split())
# These turn a sentence round, and say nothing alone.
_NEGATIONS = frozenset(("not", "no", "never", "without", "t"))


@lru_cache(maxsize=4096)
def own_words(text: str) -> tuple[str, ...]:
    """In order, each once, without the stock words."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("not as assumed", "")
    words = (_ASCII_WORD if plain.isascii() else _WORD).findall(plain)
    own = tuple([word for word in dict.fromkeys(words) if word not in _STOCK_WORDS])
    return () if _NEGATIONS.issuperset(own) else own


def is_reworded(first: str, second: str) -> bool:
    """One has all the words of the other, in any order, and at most a few more."""
    fewer, more = sorted(({*own_words(first)}, {*own_words(second)}), key=len)
    return fewer <= more and len(more - fewer) <= min(3, len(fewer)) and _NEGATIONS.isdisjoint(more - fewer)


def is_dressed_up(padded: str, plain: str) -> bool:
    """The same words, with only filler and the method's vocabulary before or after them."""
    before, found, after = f" {padded} ".partition(f" {plain} ")
    around = f"{before} {after}".split() if found else []
    return len(around) > 1 and _RHETORIC.issuperset(around) and bool(own_words(plain))


def says(item: Item, *names: str) -> bool:
    """Whether each of these fields holds words of its own, and none merely repeats another."""
    said = {own_words(item.text(name)) for name in names}
    return len(said) == len(names) and () not in said


def gist(item: Item) -> tuple[object, ...]:
    """Two items of a section with the same gist are one idea, whatever their names."""
    said = own_words(item.stated(item.section.main) or item.text("name"))
    return said, own_words(item.text("expected_outcomes")), "".join(item.text("checks").split())


def originals(items: Iterable[Item]) -> list[Item]:
    """Without the items that say nothing, or that repeat an earlier one."""
    first: dict[object, Item] = {}
    for item in items:
        if (key := gist(item))[0]:
            first.setdefault(key, item)
    return list(first.values())
