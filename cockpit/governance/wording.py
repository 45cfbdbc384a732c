"""Comparing texts by their words: the kind of an override, whether an answer follows one, and a rule's identity."""

import re
import unicodedata
from itertools import accumulate

from cockpit.errors import CockpitError
from cockpit.governance.events import Kind, content_hash

MAX_RULE_CHARACTERS = 2000
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+(?:[.,][0-9]+)*")
_CONTRACTED = re.compile(r"n['’]t\b")
_NEGATIONS = frozenset(("no", "not", "never", "none", "nor", "without", "cannot"))
_FILLER = re.compile(
    r"an?|the|is|are|was|were|be|been|it|its|this|that|of|to|in|on|at|for|and|as|by|with|we|i|so|s|do|does|very|really"
    r"|quite|just|basically|actually"
)
_LEAD = re.compile(r"\Aon '[^']*': ", re.IGNORECASE)
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_INVISIBLE = re.compile("[\u00ad\u2060-\u2064\U000e0000-\U000e01ef]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])")
_QUOTED_WORDS = 6


def words(text: str) -> list[str]:
    plain = _CONTRACTED.sub(" not", unicodedata.normalize("NFKC", text).casefold())
    return (_ASCII_WORD if plain.isascii() else _WORD).findall(plain)


def _terms(text: str) -> set[str]:
    plain = (word for word in words(text) if not _FILLER.fullmatch(word))
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s|ly)$", "", word) for word in plain}


def kind_of(draft: str, final: str) -> Kind:
    """Refining keeps all that the draft said. Dropping a word of substance, or negating, reaches another decision."""
    before, after = _terms(draft), _terms(final)
    return "substituting" if before - after or (after - before) & _NEGATIONS else "refining"


def follows(answer: str, draft: str, final: str, reason: str) -> bool:
    """Whether an answer makes the correction: most of what it added or kept is there, and of what it removed is not.

    A review comment has no final, so its own words stand for what should be added.
    """
    given, before = _terms(answer), _terms(draft)
    after = _terms(final) if final else before | _terms(reason)
    added, removed = after - before, before - after
    if not (added or removed):
        return answer.split() == final.split()
    wanted = added or after
    return 2 * len(wanted & given) >= len(wanted) and (not removed or 2 * len(removed & given) < len(removed))


def gist(text: str) -> str:
    """What is left when letter case, punctuation and the tag that the dream puts first are set aside."""
    return " ".join(words(_LEAD.sub("", text)))


def repeats(text: str, earlier: str) -> bool:
    """Whether it holds the earlier wording: anywhere if that is long, else as whole sentences."""
    sentences, old = _sentences(text), "".join(_sentences(earlier))
    new, ends = "".join(sentences), {0, *accumulate(map(len, sentences))}
    if len(gist(earlier).split()) >= _QUOTED_WORDS:
        return old in new
    return new == old or any(old and new.startswith(old, start) and start + len(old) in ends for start in ends)


def fingerprint(text: str) -> str:
    """Knows a wording again after it was redacted."""
    return content_hash("".join(_sentences(text)))


def _sentences(text: str) -> list[str]:
    """Without their spaces, so that a word which is split in two is the same word."""
    return ["".join(words(one)) for one in _SENTENCE_END.split(_LEAD.sub("", text))]


def one_line(text: str) -> str:
    """A rule is one line of a prompt, so it can't pose as another part of it, nor hide anything from its reviewer."""
    return " ".join(_UNSHOWN.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).split())


def rule_text(written: str) -> str:
    if not words(text := one_line(written)):
        raise CockpitError("EMPTY_RULE", "The rule has no words. Say what an agent should do.")
    if len(text) > MAX_RULE_CHARACTERS:
        raise CockpitError("TOO_LARGE", f"The rule is over the limit of {MAX_RULE_CHARACTERS} characters. Shorten it.")
    return text


def label(written: str, what: str) -> str:
    """A tag or a task family."""
    text = "-".join(one_line(written).lower().lstrip("#").split())
    if not re.fullmatch(r"\w[\w.:/+-]{0,79}", text):
        raise CockpitError("BAD_NAME", f"{written[:100]!r} can't be {what}. Use up to 80 letters, digits, '_' and '-'.")
    return text
