"""Finds copies of a text by its words, so that escaping, wrapping, markup and clipping don't hide them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from cockpit.ledger.redactions import MARK

# A run of words, without what stands between them.
Phrase = tuple[str, ...]

# JSON's escapes, and a table's line breaks, stand between words.
_WORD = re.compile(r"\\[nrt]|\\u00[01][0-9a-f]|<br>|([^\W_]+)")
_TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+/-]{7,}")
_ORDINARY = re.compile(r"[\d_/T-]+Z?|D-[0-9a-f]{10}|[A-Za-z]{1,2}-?\d{1,6}([_/-][A-Za-z]{1,2}-?\d{1,6})*")
# A line of a delta's JSON says the same in anyone's message. Its values are found through the message's reading.
_SYNTAX = re.compile(r"\s*(```|~~~|[\[\]{}]|\"\w+\"\s*:)")
_CONSTANT = re.compile("[a-z_]+|[A-Z]+(_[A-Z]+)+")
_JUMBLED = re.compile(r"\d[A-Za-z]{1,12}\d")
# What is called a password, or stands where a URL has one.
_CALLED_SECRET = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd?|secret|token|api[ _-]?key)"
    r"[\"'`*]*(?: *[:=]| (?:is|was):? )[\"'`* ]*(\S{6,200})|://[^\s/:@]*:([^\s/@]{6,200})@",
    re.IGNORECASE,
)
_SHORT_WORD = re.compile(r"(?<![\w-])[A-Za-z0-9]{6,7}(?![\w-])")
SHORTEST = 6
_LONG, _SHORT, _CLIPPED = 40, 8, 8
_FEW = 32


def phrase(text: str) -> Phrase:
    return tuple(filter(None, _WORD.findall(text)))


def tokens_in(text: str) -> Iterator[tuple[Phrase, bool]]:
    """The words that might be keys or passwords, and whether each is too odd to be a name, a version or a path."""
    for token in _TOKEN.findall(re.sub(r"\\[nrt]", " ", text)):
        if _ORDINARY.fullmatch(token) or _CONSTANT.fullmatch(token):
            continue
        if _is_mixed(token):
            yield phrase(token), bool(_JUMBLED.search(token)) or (len(token) >= 14 and "/" not in token)
        elif len(token) >= 20 and not token.islower():
            yield phrase(token), True


def passwords_in(text: str) -> Iterator[tuple[Phrase, bool]]:
    """Those that may be too short or plain for `tokens_in`, and whether each can hardly be anything else."""
    for found in _CALLED_SECRET.finditer(text.replace(MARK, " ")):
        whole = phrase(found[1] or found[2])
        for words in (whole, whole[:1]):
            if len(joined := " ".join(words)) >= SHORTEST:
                yield words, _is_mixed(joined) and not _ORDINARY.fullmatch(joined)
    for word in _SHORT_WORD.findall(text):
        if _is_mixed(word) and not _ORDINARY.fullmatch(word):
            yield (word,), False


def _is_mixed(word: str) -> bool:
    return bool(re.search(r"\d", word) and re.search("[A-Za-z]", word))


def lines_in(text: str) -> Iterator[tuple[Phrase, bool]]:
    """Each line, and whether it is too long for someone else to have written by chance."""
    for line in text.replace(MARK, "\n").splitlines():
        line = line.strip()
        if len(line) >= _SHORT and not _SYNTAX.match(line) and not _CONSTANT.fullmatch(line):
            words = phrase(line)
            if (size := len(" ".join(words))) >= _SHORT:
                yield words, size >= _LONG


class Traces:
    """`exact` texts are struck wherever they stand, even inside a word."""

    def __init__(self, phrases: Iterable[Phrase] = (), exact: Iterable[str] = ()) -> None:
        self.phrases, self._exact = set(filter(None, phrases)), sorted(set(exact), key=len, reverse=True)
        self._by_start: dict[str, list[Phrase]] = defaultdict(list)
        for one in self.phrases:
            self._by_start[_start(one)].append(one)
        self._starts = {one[0][:_CLIPPED] for one in self.phrases}
        # One of these is in any text that holds a trace. Looking for a few strings is far quicker than splitting.
        hints = {_hint(one) for one in self.phrases} | {max(phrase(text), key=len, default="") for text in self._exact}
        self._hints = hints if len(hints) <= _FEW else None

    def __bool__(self) -> bool:
        return bool(self.phrases or self._exact)

    def may_be_in(self, text: str) -> bool:
        return self._hints is None or any(hint in text for hint in self._hints)

    def found_in(self, text: str) -> set[Phrase]:
        return {one for one, _, _ in self._matches(text)}

    def strike(self, text: str) -> str:
        """Line breaks stay, since anchors count lines."""
        for exact in self._exact:
            text = text.replace(exact, MARK + "\n" * exact.count("\n"))
        parts, done = [], 0
        for start, end in sorted((start, -end) for _, start, end in self._matches(text)):
            if -end > done:
                parts += [text[done:start], MARK * (start >= done), "\n" * text.count("\n", max(start, done), -end)]
                done = -end
        return "".join([*parts, text[done:]])

    def _matches(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        if not self.phrases or not self.may_be_in(text):
            return
        found = [word for word in _WORD.finditer(text) if word[1]]
        words = tuple(word[1] for word in found)
        for place, word in enumerate(words):
            if word[:_CLIPPED] not in self._starts:
                continue
            # A phrase is filed under its first few letters, and one that is shorter under all of them.
            start = _start(words[place : place + _CLIPPED])
            for key in {start, *(_start(words[place : place + count]) for count in range(1, 5))}:
                for one in self._by_start.get(key, ()):
                    if count := _extent(one, words[place : place + len(one)], found, place, text):
                        yield one, found[place].start(), found[place + count - 1].end()


def _start(words: Phrase) -> str:
    return " ".join(words[:_CLIPPED])[:_CLIPPED]


def _hint(one: Phrase) -> str:
    return max(_start(one).split(), key=len)


def _extent(one: Phrase, there: Phrase, found: list[re.Match[str]], place: int, text: str) -> int:
    """How many words it covers here: all of its own, or fewer if the copy was cut short with an ellipsis."""
    if there == one:
        return len(one)
    same = next((at for at, (a, b) in enumerate(zip(one, there, strict=False)) if a != b), len(there))
    count = same + (same < len(there) and one[same].startswith(there[same]))
    cut = count and re.compile(r"\W{0,3}(…|\\u2026)").match(text, found[place + count - 1].end())
    return count if cut and len(" ".join(there[:count])) >= _CLIPPED else 0
