"""The corpus and the handbook: searching, adding, excerpts."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.lab.names import OPERATOR
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Line, Ref
from cockpit.tui.text import Spans, spans

if TYPE_CHECKING:
    from cockpit.lab.corpus.indexing import Progress
    from cockpit.lab.corpus.library import Changes
    from cockpit.lab.lab import Lab
    from cockpit.tui.main import MainScreen
    from corpus.entries import Hit

actions = Group("Sources")
_HINT = 'Nothing matches yet. Type words, a question, a "phrase" or §58. Narrow it with in:mail, tag:NAME or by:AGENT.'


@actions.add("search", "/", "Search documents, mail, artifacts, memories and the handbook")
async def search(main: MainScreen) -> None:
    def look(typed: str, lab: Lab) -> list[Hit]:
        from cockpit.threads.citing.search import search_typed

        return search_typed(lab, typed, limit=30)

    async def hits(typed: str) -> Sequence[tuple[Spans, Hit]]:
        # With nothing typed it finds nothing, but has the index ready for the first key.
        return [(_hit_spans(hit), hit) for hit in await main.attempt(partial(look, typed)) or ()]

    if hit := await main.pick("Search", hits, empty=_HINT, wrap=2):
        if hit.thread == main.thread and hit.category == "artifact":
            main.open(Ref("artifact", at=hit.anchor.rpartition("#")[2]))
        elif hit.thread == main.thread and hit.category == "mail":
            main.open(Ref("message", str(hit.seq)))
        else:
            main.open(Ref("source", hit.anchor))


def _hit_spans(hit: Hit) -> Spans:
    snippet = ((text, "match" if matches else "") for text, matches in hit.pieces())
    return spans((f"{hit.title} ", "bold"), (f"{hit.anchor}  ", "accent"), *snippet)


@actions.add("add_to_corpus", "", "Add to the corpus")
async def add_to_corpus(main: MainScreen) -> None:
    if written := await main.ask("Add a file or a folder to the corpus", "corpus"):
        from cockpit.lab.corpus import library

        path = Path(main.model.lab.root, os.path.expanduser(written.strip()))
        await _index(main, lambda lab, progress: library.add(lab, [path], OPERATOR, progress=progress))


@actions.add("sync_corpus", "", "Sync the corpus with its files")
async def sync_corpus(main: MainScreen) -> None:
    from cockpit.lab.corpus import library

    await _index(main, lambda lab, progress: library.sync(lab, OPERATOR, progress=progress))


async def _index(main: MainScreen, change: Callable[[Lab, Progress], Changes]) -> None:
    shown = ["Reading"]

    def show(line: str) -> None:
        if shown[0] in main.busy:
            main.busy[main.busy.index(shown[0])] = shown[0] = line
            main.redraw()

    def progress(doing: str, done: int, total: int) -> None:
        if (line := f"{doing} {100 * done // total}%" if total else doing) != shown[0]:
            main.app.call_from_thread(show, line)

    main.busy.append(shown[0])
    try:
        done = await main.attempt(lambda lab: change(lab, progress), draft="corpus")
    finally:
        main.busy.remove(shown[0])
    if done:
        skipped = [f"Skipped: {one['source']} {one['reason']}." for one in done.skipped[:3]]
        main.say(" ".join((done.summary(), *skipped, *done.warnings)))


@actions.add("excerpt", "", "Put an excerpt from the corpus in the broadcast box")
async def excerpt(main: MainScreen) -> None:
    if written := await main.ask("Excerpt: sections such as 58,78 or words to search for", "excerpt"):
        from cockpit.threads.citing import excerpts

        if built := await main.attempt(lambda lab: excerpts.build(lab, excerpts.request_for(written)), draft="excerpt"):
            main.prompt_box.open(built.markdown())


@actions.add("handbook", "", "Handbook: the method, its operators, roles, lint rules and terms")
async def handbook(main: MainScreen) -> None:
    from cockpit.threads.citing.handbook import matching, topics
    from corpus.handbook import Topic, slug

    async def listed(typed: str) -> Sequence[tuple[Spans, Topic]]:
        found = matching(typed) if typed.strip() else topics().values()
        return [(spans((f"{one.title}  ", "bold"), (one.summary, "muted")), one) for one in found]

    topic = await main.pick("Handbook", listed)
    while topic:
        related = {str(number): name for number, name in enumerate(topic.related, 1)}
        text = "\n\n".join(filter(None, (topic.summary, topic.text)))
        lines = [Line(spans(line), wrap=2 * line.startswith("- ")) for line in text.split("\n")]
        key = await main.tell(topic.title, [*lines, Line()], related | {"/": "Another topic"}, "↑↓ scroll · esc")
        topic = await main.pick("Handbook", listed) if key == "/" else topics()[slug(related[key])] if key else None
