"""English text as a set of stems, so that two wordings of one idea share most of theirs."""

import re
import sys
import threading
import unicodedata

# PyStemmer has no wheel for 3.15, and can't be built offline. The same algorithm in Python is slower.
if sys.version_info < (3, 15):
    import Stemmer  # type: ignore[import-not-found]

    _STEMMER = Stemmer.Stemmer("english", maxCacheSize=0)
else:
    import snowballstemmer

    _STEMMER = snowballstemmer.stemmer("english")

# Grammar, and the verbs by which any hypothesis joins its cause to its effect.
_EMPTY = """a about above across after again against all almost along already also although always am among an and
another any are aren as at be because been before being between both but by can cannot could did didn do does doesn don
during each either else enough even ever every for from further had has have having he her here him his how however i if
in inside instead into is isn it its itself just least less may me might more most mostly much must my neither no nor
not now of off often on once one only onto or other our out over own per rather really s same she should simply since so
some sometimes still such t than that the their them then there therefore these they this those though through thus to
too toward towards under until up upon us very via was wasn we were what whatever when whenever where whether which
while who whose why will with within without would yet you your
account actually arise arises attributable become became becomes behind blame cause caused causes causing come comes
culprit driven drives due explain explained explains get gets go goes happen happens hypothesis lead leads led likely
made make makes observed occur occurs owing produce produces reason responsible result results stem stems"""
# The everyday words of an explanation, which writers swap freely. Each line is one idea.
_SAME = """increase rise rose grow grew growth raise higher elevate boost
decrease drop fall fell decline reduce reduction lower shrink fewer
slow slower slowdown sluggish
fast faster quick quicker speedup
large larger big bigger huge
small smaller tiny
fail failure break broke broken
lose lost loss
wrong incorrect erroneous faulty
stale outdated
concurrent parallel simultaneous
upgrade bump
change alter modify switch
inhibit suppress repress
exhaust deplete
delete remove discard
begin began start
choose chose select selection pick
write wrote written
build built
rebuild rebuilt
run ran
hot heat overheat thermal temperature
customer user
database db
configuration config
repository repo"""
# Scripts that are written without spaces are read in overlapping pairs of characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")
_ASCII_WORDS = bytes(ord(chr(code).lower() if code < 128 and chr(code).isalnum() else " ") for code in range(256))
_ACCENT = re.compile("[\u0300-\u036f]")
_BRITISH = re.compile(r"(?<=\w{3})([iy])s(?=(?:e|es|ed|er|ing|ation)$)")
_MAX_CHARACTERS = 4000
_MOST_REMEMBERED = 2**16
_SKIPPED = frozenset(_EMPTY.split())
_STEMMING = threading.Lock()


def stems(text: str) -> frozenset[str]:
    """Letter case, accents, word order, inflection and the commonest synonyms make no difference."""
    text = text[:_MAX_CHARACTERS]
    if text.isascii():
        words = text.encode().translate(_ASCII_WORDS).decode().split()
    else:
        plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
        words = [pair or word for pair, word in _WORD.findall(plain)]
    return frozenset(filter(None, map(_IDEAS.__getitem__, words)))


class _Ideas(dict[str, str]):
    """Each word's stem or its synonym's, and "" for an empty word. It is read far quicker than an `lru_cache`."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        idea = self[word] = "" if word in _SKIPPED else _SYNONYMS.get(stem := _stem(word), stem)
        return idea


def _stem(word: str) -> str:
    if "is" in word or "ys" in word:
        word = _BRITISH.sub(r"\1z", word)
    with _STEMMING:
        return str(_STEMMER.stemWord(word))


_SYNONYMS = {_stem(word): _stem(line.split()[0]) for line in _SAME.splitlines() for word in line.split()}
_IDEAS = _Ideas()
