"""Turns any typed text into a Tantivy query. Tantivy's own syntax refuses ordinary text, such as `error: failed`."""

import re
import unicodedata
from itertools import pairwise

import tantivy
from tantivy import FieldType, Filter, Occur, Query, TextAnalyzerBuilder, Tokenizer

from corpus.decoding import UNSPACED_LETTERS
from corpus.entries import Filters

UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]+")
_PHRASE = re.compile(r'["“]([^"“”]+)["”]')
_SECTION = re.compile(r"§ ?(\d{1,6})")
_MOST_WORDS = 64
_BOOSTS = {"text": 1.0, "heading": 1.2, "title": 0.3}
_PAIR_BOOST = 0.3
# These frame a question. Some are rare in sources, so BM25 alone would take them for its subject.
_FRAMING = (
    "a about an and any are as at be been but by can could did do does for from had has have how i if in into is it "
    "its me my of on or our s say says should so some tell than that the their them then there these they this to "
    "was we were what when where which who whom whose why will with would you"
)


def _words() -> tantivy.TextAnalyzer:
    """Tantivy's own analysers keep accents and drop 40-character commit hashes."""
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (Filter.remove_long(80), Filter.lowercase(), Filter.ascii_fold(), Filter.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


class Queries:
    def __init__(self, schema: tantivy.Schema) -> None:
        self._schema = schema
        self.words = _words()
        self.pairs = TextAnalyzerBuilder(Tokenizer.ngram(1, 2)).build()
        self._framing = set(self.words.analyze(_FRAMING))

    def ranking(self, typed: str, *, unfinished: bool = False) -> Query:
        """`unfinished` lets the last word be the start of one."""
        words = self.words.analyze(_SECTION.sub(" ", typed))[:_MOST_WORDS]
        subject = self._subject(words)
        wanted = [
            Query.boost_query(self.term(name, word), boost) for name, boost in _BOOSTS.items() for word in subject
        ]
        wanted += [Query.boost_query(self.term("section", str(int(n))), 10) for n in _SECTION.findall(typed)[:8]]
        wanted += self._unspaced(typed)
        pairs = [pair for pair in dict.fromkeys(pairwise(words)) if set(pair) <= set(subject)]
        wanted += [Query.boost_query(self._phrase([*pair]), _PAIR_BOOST) for pair in pairs[:8]]
        if len(words) > 1:
            wanted.append(self._phrase(words))
        if unfinished and words and typed[-1].isalnum():
            wanted += self._started(words[-1])
        return any_of(wanted)

    def resembling(self, text: str, words: list[str], rarest: list[str]) -> Query:
        """The whole wording ranks first, then its first and last few words, for one that has a gap or is cut in two."""
        runs = dict.fromkeys(map(tuple, (words, words[:5], words[-5:]))) if words else {}
        phrases = [Query.boost_query(self._phrase([*run]), 3) for run in runs]
        return any_of([*phrases, *(self.term("text", word) for word in rarest), *self._unspaced(text)])

    def marking(self, typed: str, completions: list[str]) -> Query:
        """The words to highlight."""
        return any_of([self.term("text", word) for word in (*self._subject(self.words.analyze(typed)), *completions)])

    def demands(self, typed: str, filters: Filters) -> list[tuple[Occur, Query]]:
        """What every hit must satisfy: the quoted phrases, and the filters. None of it adds to a score."""
        quoted = [self.words.analyze(phrase)[:_MOST_WORDS] for phrase in _PHRASE.findall(typed)[:8]]
        needed = [
            any_of([self._phrase(phrase), self._phrase(phrase, "heading")])
            for phrase in quoted
            if phrase and not UNSPACED.search(phrase[0])
        ]
        exact = {"category": filters.category, "thread": filters.thread, "author": filters.author}
        needed += [self.term(name, value.casefold()) for name, value in exact.items() if value]
        needed += [self.term("model", filters.model)] if filters.model else []
        needed += [Query.term_set_query(self._schema, "tag", list(filters.tags))] if filters.tags else []
        if filters.source:
            part = "".join(f"\\x{{{ord(letter):x}}}" for letter in clean(filters.source).casefold()[-120:])
            needed.append(Query.regex_query(self._schema, "place", f".*{part}.*"))
        refused = [] if filters.category else [self.term("category", "unlisted")]
        for thread, seq in filters.hidden_after.items():
            theirs = [(Occur.Must, self.term("thread", thread.casefold())), (Occur.Must, self.above("seq", seq))]
            spared = [(Occur.MustNot, self.term("author", name.casefold())) for name in filters.trusted]
            refused.append(Query.boolean_query([*theirs, *spared]))
        return [
            *((Occur.Must, Query.const_score_query(query, 0)) for query in needed),
            *((Occur.MustNot, query) for query in refused),
        ]

    def term(self, field: str, value: str) -> Query:
        return Query.term_query(self._schema, field, clean(value))

    def above(self, field: str, value: int) -> Query:
        return Query.range_query(self._schema, field, FieldType.Integer, value + 1, 2**62)

    def _subject(self, words: list[str]) -> list[str]:
        distinct = list(dict.fromkeys(words[:_MOST_WORDS]))
        return [word for word in distinct if word not in self._framing] or distinct

    def _unspaced(self, text: str) -> list[Query]:
        runs = (set(self.pairs.analyze(run[:100])) for run in UNSPACED.findall(text)[:_MOST_WORDS])
        return [Query.boolean_query([(Occur.Must, self.term("unspaced", gram)) for gram in run]) for run in runs]

    def _started(self, word: str) -> list[Query]:
        begun = [Query.fuzzy_term_query(self._schema, name, word, distance=0, prefix=True) for name in _BOOSTS]
        # A half-typed ending has already run past the stem, as "spinn" has past "spin".
        stems = [word[:length] for length in range(max(4, len(word) - 4), len(word))]
        return [*begun[:2], *(Query.boost_query(self.term("text", stem), 0.5) for stem in stems)]

    def _phrase(self, words: list[str], field: str = "text") -> Query:
        return Query.phrase_query(self._schema, field, [*words]) if len(words) > 1 else self.term(field, words[0])


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def clean(text: str) -> str:
    """Tantivy refuses the half characters that a damaged file name or argument can hold."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())
