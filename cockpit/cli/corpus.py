"""`cockpit corpus`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from cockpit.cli.framework import (
    Answer,
    Call,
    arg,
    clipped,
    command,
    flag,
    names,
    path,
    positive,
    table,
    usage_error,
    warn,
)
from cockpit.lab.corpus import catalogue, library
from cockpit.lab.corpus.catalogue import FILE_CATEGORIES, Catalogue
from cockpit.lab.corpus.indexing import Progress
from cockpit.threads import directory
from cockpit.threads.citing import search, sources
from corpus.entries import Hit, entries_of
from corpus.quote_bank import tag_named

_EMPTY = "The corpus has no documents. Run `cockpit corpus add PATH`."
_TAGS = names("--tags --tag", "only what has one of these tags")


@contextmanager
def _progress() -> Iterator[Progress]:
    """One line that rewrites itself on a terminal; in a log, a line every few seconds. Quick work shows nothing."""
    live = sys.stderr.isatty()
    due = time.monotonic() + (0.2 if live else 1)

    def show(doing: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due or (live and not total):
            due = time.monotonic() + (0.1 if live else 5)
            line = f"{doing} {done:,} of {total:,} ({100 * done // total}%)" if total else f"{doing}…"
            print(f"\r\x1b[K{line}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print("\r\x1b[K" * live, end="", file=sys.stderr, flush=True)


def _changed(done: library.Changes, status: int = 0) -> Answer:
    for line in (*(f"skipped: {one['source']} {one['reason']}." for one in done.skipped), *done.warnings):
        warn(line)
    return Answer(
        asdict(done), done.summary() + f" §n anchors come from {done.transcript}." * bool(done.transcript), status
    )


@command(
    "corpus add",
    "Index Markdown, text, HTML, source and PDF files, and folders of them",
    arg("paths", "files and folders", nargs="*", type=path, metavar="PATH"),
    arg(
        "--transcript",
        "the file whose numbered sections are the §n anchors",
        nargs="?",
        const=True,
        type=path,
        metavar="FILE",
    ),
    arg("--category", "default: told from the file", choices=FILE_CATEGORIES, default="", type=tag_named),
    names("--tags --tag", "tags for every passage"),
    arg("--model", "the model that wrote it, such as gpt, opus or gemini", default=""),
)
def add(call: Call) -> Answer:
    args = call.args
    paths, category = args.paths, "" if args.category == "transcript" else args.category
    transcript = args.transcript or (args.category == "transcript" or None)
    if transcript is True and len(paths) != 1:
        raise usage_error("A transcript is one file. Name it alone, or after --transcript.")
    if not paths and not transcript:
        raise usage_error("Name the files or folders to add.")
    with _progress() as progress:
        done = library.add(
            call.lab,
            paths,
            call.actor,
            transcript=paths[0] if transcript is True else transcript,
            labels=library.Labels(category, args.tags, args.model),
            progress=progress,
        )
        done.warnings = done.warnings or search.refresh(call.lab, progress)
    return _changed(done, 2 if done.skipped and not (done.added or done.unchanged) else 0)


@command("corpus sync", "Take in what has changed in the added files and folders. Citations keep their old text")
def sync(call: Call) -> Answer:
    with _progress() as progress:
        done = library.sync(call.lab, call.actor, progress=progress)
        done.warnings = done.warnings or search.refresh(call.lab, progress)
    return _changed(done)


@command(
    "corpus remove",
    "Take files or folders out of the search. What cites them still resolves",
    arg("names", "paths, file names or versions", nargs="+", metavar="PATH"),
)
def remove(call: Call) -> Answer:
    removed = library.remove(call.lab, call.args.names, call.actor)
    return Answer({"removed": removed}, f"Removed {len(removed)}. Their text stays in the ledger, for its citations.")


@command(
    "corpus list",
    "List the documents",
    arg("--category", "only these", choices=FILE_CATEGORIES, default="document", type=tag_named),
)
def list_documents(call: Call) -> Answer:
    known = call.lab.ledger.fold(Catalogue)
    shown = {"version", "source", "title", "lines", "passages", "tags", "model"}
    every = [one.model_dump(include=shown) | {"category": known.category_of(one)} for one in known.current.values()]
    data = [one for one in every if call.args.category in ("document", one["category"])]
    rows = ([one["version"], one["category"], f"{one['passages']:,} passages", one["source"]] for one in data)
    return Answer(data, table(rows, "No document is of that category." if every else _EMPTY))


@command("corpus tags", "List the tags of quote banks and documents")
def list_tags(call: Call) -> Answer:
    counts = catalogue.tag_counts(call.lab).most_common()
    empty = "There are no tags. A quote bank has them, and `cockpit corpus add --tags` gives them."
    return Answer([{"tag": tag, "passages": count} for tag, count in counts], table(counts, empty))


@command(
    "corpus show",
    "Print what an anchor points at, or a document's passages with their anchors",
    arg("name", "an anchor from a search or a citation; or a document's path, name or version", metavar="ANCHOR"),
    arg("--context", "this many lines around it too", type=positive, default=0, metavar="N"),
    arg("--at", "for §n: the transcript as it was at this event", type=positive, default=0, metavar="SEQ"),
)
def show(call: Call) -> Answer:
    lab, name, around = call.lab, sources.as_anchor(call.args.name), call.args.context
    if not sources.is_anchor(name):
        added = library.document_named(lab, name)
        found = list(entries_of(catalogue.read(lab, added), lab.ledger.fold(Catalogue).category_of(added)))
        passages = [{"anchor": one.anchor, "heading": one.heading, "text": one.text} for one in found]
        about = added.model_dump(include={"version", "source", "title"})
        return Answer(about | {"passages": passages}, "\n\n".join(f"[{one.anchor}]\n{one.text}" for one in found))
    thread = call.thread if name.startswith("EV-") else ""
    source = sources.look_up(lab, thread, name, written_at=call.args.at, reader=call.caller)
    text = "\n".join(source.lines[max(0, source.cited.start - around) : source.cited.stop + around]).strip()
    data = {"anchor": name, "title": source.title, "source": source.path or None, "text": text}
    note = " (its file has changed or been removed since)" * source.outdated
    return Answer(data | {"outdated": source.outdated}, f"{name}  {source.title}{note}\n\n{text}")


@command(
    "corpus search",
    'Search documents, mail, artifacts, memories and the handbook. Any text is a query; "quotes" demand a phrase',
    arg("query", "words, a question, or §58", nargs="*"),
    arg("--limit", "how many hits (default: 10)", type=positive, default=10, metavar="N"),
    arg(
        "--category",
        "default: all. Every added file is a document",
        choices=search.CATEGORIES,
        default="all",
        type=tag_named,
    ),
    _TAGS,
    arg("--source", "only files with this in their path", default="", metavar="TEXT"),
    arg("--author", "only what this agent wrote", default="", metavar="NAME"),
    arg("--model", "only what this model wrote: gpt, opus or gemini", default=""),
    flag("--no-semantic", "rank by words alone, even with the `semantic` extra"),
)
def find(call: Call) -> Answer:
    lab, args = call.lab, call.args
    if not args.query and not args.tags:
        raise usage_error("Give some words to search for, or --tags.")
    call.take_in()
    filters = {name: getattr(args, name) for name in ("limit", "category", "tags", "source", "author", "model")}
    thread = directory.choose(lab, args.thread_id) if args.thread_id else ""
    hits = search.search(
        lab, " ".join(args.query), thread=thread, reader=call.caller, by_meaning=not args.no_semantic, **filters
    )
    empty = "Nothing matches." + f" {_EMPTY}" * (not lab.ledger.fold(Catalogue).current)
    text = "\n\n".join(f"{hit.anchor}  {clipped(hit.title, 100)}\n  {_marked(hit)}" for hit in hits)
    return Answer([hit.to_json() for hit in hits], text or empty)


def _marked(hit: Hit) -> str:
    return " ".join("".join(f"*{text}*" if matches else text for text, matches in hit.pieces()).split())
