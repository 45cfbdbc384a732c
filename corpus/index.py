"""The Tantivy index of passages. It is a cache: whoever owns it can always fill it again."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from corpus.entries import Entry, Filters, Hit, marked
from corpus.query import UNSPACED, Queries, clean

_SNIPPET_CHARACTERS = 240
_RAREST = 6
# The break between lines, with the marks of a block quote or a heading that follow it.
_LAYOUT = re.compile(r"[ \t]?[\n\f][\s>#]*")
_FUSED_DEPTH = 50
_SEGMENT_NAME, _FOOTER_BYTES = 32, 8

Ranking = list[tuple[float, tantivy.Document]]


@contextmanager
def _panic_as_damage() -> Iterator[None]:
    """Some damage makes Tantivy panic, and that exception is no Exception and can't be imported."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise ValueError(f"the index is damaged: {error}") from error


def _check_sizes(folder: Path) -> None:
    """Tantivy panics at a segment file that is shorter than its footer, and a panic prints a backtrace."""
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # merged away meanwhile
            if len(path.name.partition(".")[0]) == _SEGMENT_NAME and 0 < path.stat().st_size < _FOOTER_BYTES:
                raise ValueError(f"the index is damaged: {path.name} is cut short")


class Index:
    """Raises ValueError or OSError if the folder's files are damaged."""

    @_panic_as_damage()
    def __init__(self, folder: Path) -> None:
        schema = tantivy.SchemaBuilder()
        for name in ("key", "place", "section", "model", "thread", "author"):
            schema.add_text_field(name, tokenizer_name="raw", index_option="basic")
        for name in ("category", "tag", "digest"):
            schema.add_text_field(name, stored=True, tokenizer_name="raw", index_option="basic")
        for name in ("title", "heading", "text"):
            schema.add_text_field(name, stored=name == "text", tokenizer_name="words")
        schema.add_text_field("unspaced", tokenizer_name="pairs")
        schema.add_bytes_field("shown", stored=True)
        for name in ("seq", "batch"):
            schema.add_integer_field(name, stored=True, fast=True)
        self._schema = schema.build()
        self._queries = Queries(self._schema)
        folder.mkdir(parents=True, exist_ok=True)
        _check_sizes(folder)
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader("manual")
        self._index.register_tokenizer("words", self._queries.words)
        self._index.register_tokenizer("pairs", self._queries.pairs)

    @_panic_as_damage()
    def replace(self, groups: Iterable[tuple[str, Iterable[Entry]]], batch: int) -> bool:
        """Put each group in place of the one with its key, in one commit. One writer at a time. False if none came."""
        writer = None
        for key, entries in groups:
            writer = writer or self._index.writer(heap_size=96_000_000, num_threads=2)
            writer.delete_documents_by_term("key", key := _digest(key))
            for entry in entries:
                writer.add_document(tantivy.Document.from_dict(_fields(key, entry, batch), self._schema))
        if writer:
            writer.commit()
            writer.wait_merging_threads()
        return writer is not None

    @_panic_as_damage()
    def reload(self) -> None:
        self._index.reload()

    @_panic_as_damage()
    def search(
        self,
        typed: str,
        limit: int,
        filters: Filters,
        *,
        unfinished: bool = False,
        akin: Mapping[str, float] | None = None,
    ) -> list[Hit]:
        """Any text is a valid query, and none at all lists what has the tags asked for.

        `akin` is a second score, by digest, to fuse with BM25's.
        """
        typed, searcher = clean(typed), self._index.searcher()
        listing = not typed.strip() and filters.tags
        ranking = Query.all_query() if listing else self._queries.ranking(typed, unfinished=unfinished)
        demands = self._queries.demands(typed, filters)

        def best(query: Query, most: int) -> Ranking:
            whole = Query.boolean_query([(Occur.Must, query), *demands])
            hits = searcher.search(whole, max(1, min(most, searcher.num_docs)), count=False).hits
            return [(score, searcher.doc(address)) for score, address in hits]

        found = best(ranking, max(limit, _FUSED_DEPTH) if akin else limit)
        if akin:
            allowed = best(Query.term_set_query(self._schema, "digest", list(akin)), 2 * len(akin))
            near = sorted(((akin[doc["digest"][0]], doc) for _, doc in allowed), key=lambda pair: -pair[0])
            found = _fused(found, near[:_FUSED_DEPTH])[:limit]
        begun = self._queries.words.analyze(typed)[-1:] if unfinished else []
        ends = [term for word in begun for term, _ in searcher.terms_with_prefix("text", word, limit=20)]
        marker = tantivy.SnippetGenerator.create(searcher, self._queries.marking(typed, ends), self._schema, "text")
        marker.set_max_num_chars(_SNIPPET_CHARACTERS)
        return [_hit(stored, marker.snippet_from_doc(stored), typed, score) for score, stored in found]

    @_panic_as_damage()
    def passages_like(self, words: str, limit: int, category: str) -> list[tuple[str, str]]:
        """Anchors and texts: where a wording stands, or else passages that share its rarest words."""
        searcher, terms = self._index.searcher(), self._queries.words.analyze(clean(words))[:200]
        counts = {term: searcher.doc_freq("text", term) for term in terms}
        rarest = sorted((term for term, count in counts.items() if count), key=counts.__getitem__)[:_RAREST]
        query = Query.boolean_query(
            [
                (Occur.Must, self._queries.resembling(clean(words), terms, rarest)),
                *self._queries.demands("", Filters(category)),
            ]
        )
        found = (searcher.doc(address) for _, address in searcher.search(query, limit, count=False).hits)
        return [(_shown(stored)[0], stored["text"][0]) for stored in found]

    @_panic_as_damage()
    def texts_since(self, batch: int, most: int | None) -> dict[str, str]:
        """By digest, the listed texts that came after a batch, under their headings."""
        searcher = self._index.searcher()
        query = Query.boolean_query(
            [(Occur.Must, self._queries.above("batch", batch)), *self._queries.demands("", Filters())]
        )
        hits = searcher.search(query, most or max(1, searcher.num_docs), count=False).hits
        stored = (searcher.doc(address) for _, address in hits)
        return {doc["digest"][0]: f"{_shown(doc)[3]}\n{doc['text'][0]}".strip() for doc in stored}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _fields(key: str, entry: Entry, batch: int) -> dict[str, object]:
    text, heading = clean(entry.text), clean(entry.heading)
    shown = (entry.anchor, entry.source, entry.title, heading, entry.thread, entry.author)
    tags = list(map(clean, entry.tags))
    where_given = {
        "heading": [heading, *tags] if heading or tags else None,
        "tag": tags,
        "model": entry.model and clean(entry.model),
        "thread": entry.thread.casefold(),
        "author": entry.author.casefold(),
        "section": entry.section is not None and str(entry.section),
        "unspaced": not text.isascii() and " ".join(UNSPACED.findall(f"{heading} {text}")),
    }
    return {
        "key": key,
        "digest": _digest(heading + text),
        "place": clean(entry.source).casefold(),
        "title": clean(entry.title),
        "text": text,
        "category": [*entry.categories, "unlisted"] if entry.unlisted else list(entry.categories),
        "shown": json.dumps(shown).encode(),
        "seq": entry.seq,
        "batch": batch,
    } | {name: value for name, value in where_given.items() if value}


def _shown(stored: tantivy.Document) -> list[str]:
    return list(json.loads(bytes(stored["shown"][0])))


def _fused(*rankings: Ranking) -> Ranking:
    """The mean of each ranking's score, stretched from 0 to 1. Unlike a fusion of ranks, it keeps a clear lead."""
    scores: dict[object, tuple[float, tantivy.Document]] = {}
    for ranking in filter(None, rankings):
        high, low = ranking[0][0], ranking[-1][0] if len(ranking) >= _FUSED_DEPTH else 0
        for score, stored in ranking:
            key, share = (stored["digest"][0], bytes(stored["shown"][0])), (score - low) / (high - low or 1)
            scores[key] = scores.get(key, (0,))[0] + share / len(rankings), stored
    return sorted(scores.values(), key=lambda pair: -pair[0])


def _hit(stored: tantivy.Document, found: tantivy.Snippet, typed: str, score: float) -> Hit:
    anchor, source, title, heading, thread, author = _shown(stored)
    text, title = stored["text"][0], " › ".join(filter(None, (title, heading)))
    about = stored["category"][0], stored["tag"], thread, author, stored["seq"][0]
    return Hit(anchor, source, title, *about, text, *_snippet(found, text, typed), score)


def _snippet(found: tantivy.Snippet, text: str, typed: str) -> tuple[str, list[tuple[int, int]]]:
    if fragment := found.fragment():
        ranges = [(span.start, span.end) for span in found.highlighted()]
        if not fragment.isascii():
            # Tantivy counts in bytes.
            data = fragment.encode()
            ranges = [(len(data[:start].decode()), len(data[:end].decode())) for start, end in ranges]
    else:
        run = next((run for run in UNSPACED.findall(typed) if run in text), "")
        fragment = text[max(0, text.find(run) - 40) :][:_SNIPPET_CHARACTERS]
        ranges = [(fragment.find(run), fragment.find(run) + len(run))] if run else []
    snippet, kept = "", []
    for piece, matches in marked(fragment, ranges):
        kept += [(len(snippet), len(snippet) + len(piece))] * matches
        snippet += piece if matches else _LAYOUT.sub(" ", piece if snippet else piece.lstrip("#> \n\f"))
    return snippet, kept
