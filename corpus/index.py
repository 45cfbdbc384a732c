"""The Tantivy index of passages. It is a cache: whoever owns it can always fill it again."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tantivy
from tantivy import Filter, Occur, Query, TextAnalyzerBuilder, Tokenizer

from corpus.documents import Document

# Raise this when the schema, the analysers or the splitting into passages changes.
INDEX_VERSION = 1

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_PHRASE = re.compile(r'["“]([^"“”]+)["”]')
_SECTION = re.compile(r"§ ?(\d{1,6})")
_MAX_QUERY_WORDS = 64
_SNIPPET_CHARACTERS = 240


@dataclass(frozen=True)
class Hit:
    anchor: str
    source: str
    title: str
    section: int | None
    text: str
    snippet: str
    # Ranges of the snippet's characters that match the query.
    highlights: list[tuple[int, int]]
    score: float


@contextmanager
def _panic_as_damage() -> Iterator[None]:
    """Some damage makes Tantivy panic, and that exception is no Exception and can't be imported."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise ValueError(f"the index is damaged: {error}") from error


class Index:
    """Raises ValueError or OSError if the folder's files are damaged."""

    @_panic_as_damage()
    def __init__(self, folder: Path) -> None:
        schema = tantivy.SchemaBuilder()
        for name in ("source", "anchor", "section"):
            schema.add_text_field(name, stored=True, tokenizer_name="raw")
        for name in ("title", "text"):
            schema.add_text_field(name, stored=True, tokenizer_name="words")
        schema.add_text_field("unspaced", tokenizer_name="pairs")
        self._schema = schema.build()
        # Tantivy's own analysers keep accents and drop 40-character commit hashes.
        words = TextAnalyzerBuilder(Tokenizer.simple())
        for step in (Filter.remove_long(80), Filter.lowercase(), Filter.ascii_fold(), Filter.stemmer("english")):
            words = words.filter(step)
        self._words = words.build()
        self._pairs = TextAnalyzerBuilder(Tokenizer.ngram(1, 2)).build()
        folder.mkdir(parents=True, exist_ok=True)
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.register_tokenizer("words", self._words)
        self._index.register_tokenizer("pairs", self._pairs)

    @_panic_as_damage()
    def replace(self, documents: Iterable[Document]) -> None:
        """Index documents in place of their earlier versions, in one commit. One writer at a time."""
        writer = self._index.writer(heap_size=64_000_000, num_threads=1)
        for document in documents:
            writer.delete_documents_by_term("source", document.source)
            for passage in document.passages():
                heading = "" if passage.heading == document.title else passage.heading
                writer.add_document(
                    tantivy.Document(
                        source=document.source,
                        anchor=document.anchor(passage),
                        section="" if passage.section is None else str(passage.section),
                        title=" › ".join(filter(None, (document.title, heading))),
                        text=passage.text,
                        unspaced=" ".join(_UNSPACED.findall(passage.text)),
                    )
                )
        writer.commit()
        writer.wait_merging_threads()

    @_panic_as_damage()
    def search(self, typed: str, limit: int, *, source: str | None = None, unfinished: bool = False) -> list[Hit]:
        """Any text is a valid query. `unfinished` lets the last word be the start of one."""
        typed = unicodedata.normalize("NFC", typed.encode(errors="replace").decode())
        query = self._query(typed, unfinished)
        if source is not None:
            only = Query.const_score_query(self._term("source", source), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, only)])
        self._index.reload()
        searcher = self._index.searcher()
        snippets = tantivy.SnippetGenerator.create(searcher, query, self._schema, "text")
        snippets.set_max_num_chars(_SNIPPET_CHARACTERS)
        hits = []
        for score, address in searcher.search(query, max(1, min(limit, searcher.num_docs)), count=False).hits:
            stored = searcher.doc(address)
            anchor, found_in, title, section, text = (
                str(stored.get_first(name)) for name in ("anchor", "source", "title", "section", "text")
            )
            snippet, highlights = _snippet(snippets.snippet_from_doc(stored), text, typed)
            hits.append(
                Hit(anchor, found_in, title, int(section) if section else None, text, snippet, highlights, score)
            )
        return hits

    def _query(self, typed: str, unfinished: bool) -> Query:
        """Built from terms, because Tantivy's query syntax refuses ordinary text such as `error: failed`."""
        words = self._words.analyze(_SECTION.sub(" ", typed))[:_MAX_QUERY_WORDS]
        wanted = [self._term("text", word) for word in dict.fromkeys(words)]
        wanted += [Query.boost_query(self._term("title", word), 0.5) for word in dict.fromkeys(words)]
        wanted += [Query.boost_query(self._term("section", str(int(n))), 10) for n in _SECTION.findall(typed)[:8]]
        for run in _UNSPACED.findall(typed)[:_MAX_QUERY_WORDS]:
            grams = [(Occur.Must, self._term("unspaced", gram)) for gram in set(self._pairs.analyze(run[:100]))]
            wanted.append(Query.boolean_query(grams))
        if len(words) > 1:
            wanted.append(self._phrase(words))
        if unfinished and words and typed[-1].isalnum():
            wanted.append(Query.fuzzy_term_query(self._schema, "text", words[-1], distance=0, prefix=True))
            # A half-typed ending has already run past the stem, as "spinn" has past "spin".
            stems = [words[-1][:length] for length in range(max(4, len(words[-1]) - 4), len(words[-1]))]
            wanted += [Query.boost_query(self._term("text", stem), 0.5) for stem in stems]
        quoted = [self._words.analyze(phrase)[:_MAX_QUERY_WORDS] for phrase in _PHRASE.findall(typed)[:8]]
        required = [
            (Occur.Must, self._phrase(phrase)) for phrase in quoted if phrase and not _UNSPACED.search(phrase[0])
        ]
        return Query.boolean_query([*required, *((Occur.Should, query) for query in wanted)])

    def _term(self, field: str, value: str) -> Query:
        return Query.term_query(self._schema, field, value)

    def _phrase(self, words: list[str]) -> Query:
        return Query.phrase_query(self._schema, "text", [*words]) if len(words) > 1 else self._term("text", words[0])


def _snippet(found: tantivy.Snippet, text: str, typed: str) -> tuple[str, list[tuple[int, int]]]:
    fragment = found.fragment()
    if not fragment:
        run = next((run for run in _UNSPACED.findall(typed) if run in text), "")
        fragment = text[max(0, text.find(run) - 40) :][:_SNIPPET_CHARACTERS]
        return fragment.replace("\n", " "), [(fragment.find(run), fragment.find(run) + len(run))] if run else []
    # Tantivy counts in bytes.
    data = fragment.encode()
    ranges = [(len(data[: span.start].decode()), len(data[: span.end].decode())) for span in found.highlighted()]
    return fragment.replace("\n", " "), ranges
