"""One search over the lab: its documents, mail, artifacts and memories, and the handbook."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, RoundBlind
from cockpit.lab.corpus import indexing
from cockpit.lab.corpus.catalogue import FILE_CATEGORIES
from cockpit.lab.corpus.indexing import Feed, Groups, Progress
from cockpit.lab.corpus.library import model_named
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail import messages
from cockpit.mail.messages import Message, MessageSent
from cockpit.memory.state import ID as MEMORY_ID
from cockpit.memory.state import Memories
from cockpit.protocol.anchors import texts_in
from cockpit.protocol.artifact import Item, as_text
from cockpit.protocol.lifecycle import state_of as item_state
from cockpit.threads.citing import handbook
from cockpit.threads.directory import choose, state_of
from cockpit.threads.editing.changes import find_item
from cockpit.threads.mail.addressing import Sight
from cockpit.threads.memory import access
from cockpit.threads.state import ThreadState
from corpus.documents import Document
from corpus.entries import Entry, Filters, Hit
from corpus.quote_bank import tag_named

CATEGORIES = ("all", *FILE_CATEGORIES, "mail", "artifact", "memory", "handbook")
_FILTER = re.compile(r"(?<!\S)(in|tag|by):([\w.-]*)(?!\S)")
_UNSEARCHED = ("state", "killed", "killed_at", "name", "anchors", "score")


def search(
    lab: Lab,
    query: str,
    *,
    limit: int = 10,
    category: str = "all",
    tags: Sequence[str] = (),
    thread: str = "",
    author: str = "",
    model: str = "",
    source: str = "",
    reader: str = OPERATOR,
    unfinished: bool = False,
    by_meaning: bool = True,
    lapsed: bool = False,
) -> list[Hit]:
    """Best first. A message's or a memory's `seq` is its id, and it is found once, by its best passage.

    `reader` does not find what rivals wrote in a blind round. `unfinished` lets the last word be the start of one.
    `lapsed` also finds memories that are superseded, expired or rejected.
    """
    if (category := tag_named(category)) not in CATEGORIES:
        raise CockpitError("UNKNOWN_CATEGORY", f"{category!r} is not a category. Use one of: {', '.join(CATEGORIES)}.")
    filters = Filters(
        category="" if category == "all" else category,
        tags=list(map(tag_named, tags)),
        thread=thread,
        author=author,
        model=model_named(model),
        source=source,
        hidden_after=(blinds := access.Blinds(lab, reader)).since,
        trusted=(reader, OPERATOR),
    )
    feeds, depth = [indexing.DOCUMENTS] if category == "document" else FEEDS, limit
    while True:
        hits = indexing.search(lab, feeds, query, depth, filters, unfinished=unfinished, by_meaning=by_meaning)
        if len(kept := list(_as_they_stand(lab, hits, blinds, lapsed))) >= limit or len(hits) < depth:
            return kept[:limit]
        depth *= 4


def search_typed(lab: Lab, typed: str, *, limit: int) -> list[Hit]:
    """For a box that is being typed in, where filters are written among the words, as in `in:mail by:BlueLake`."""
    written = dict(_FILTER.findall(typed))
    begun = [name for name in CATEGORIES if name.startswith(tag_named(written.get("in", "")))]
    return search(
        lab,
        _FILTER.sub("", typed).lstrip(),
        limit=limit,
        category=begun[0] if begun else "all",
        tags=[written["tag"]] if written.get("tag") else [],
        author=written.get("by", ""),
        unfinished=True,
    )


def refresh(lab: Lab, progress: Progress) -> list[str]:
    """Index and embed everything now, so that no search has to. Returns warnings."""
    return indexing.refresh(lab, FEEDS, progress)


def show_hit(lab: Lab, anchor: str, reader: str) -> tuple[str, str]:
    """The title and whole text behind an anchor that is no citation."""
    if found := re.fullmatch(r"mail:(\d{1,18})", anchor, re.IGNORECASE):
        message = Sight(lab, reader).message(int(found[1]))
        title, text = f"{message.sender}: {message.sent.subject}", message.sent.body
    elif MEMORY_ID.fullmatch(anchor):
        memory = access.get(lab, reader, anchor)
        title, text = f"{memory.type}, {memory.standing()}", f"{memory.text}\n\n{memory.provenance}"
    elif found := re.fullmatch(r"([\w.:-]+)#([A-Za-z]{1,2}\d*)", anchor):
        state = state_of(lab, choose(lab, found[1]))
        seen = state if reader == OPERATOR else state.seen_by(reader)
        if (item := seen.artifact.items.get(find_item(state, found[2]).id)) is None:
            raise RoundBlind(f"{anchor} is from a blind round.")
        title, text = _heading(item), "\n".join(f"{name}: {as_text(value)}" for name, value in item.fields.items())
    elif anchor.lower().startswith("handbook:"):
        topic = handbook.topic_named(anchor.partition(":")[2])
        title, text = topic.title, topic.page()
    else:
        forms = "§58, D-2c9c6978b0#L10, EV-001#E1, mail:12, M12, THREAD#H1 or handbook:TOPIC"
        raise CockpitError("UNKNOWN_ANCHOR", f"{anchor[:80]!r} is not an anchor. One looks like {forms}.")
    return title, text


def _as_they_stand(lab: Lab, hits: list[Hit], blinds: access.Blinds, lapsed: bool) -> Iterator[Hit]:
    """A memory's standing changes with the clock, so it is not in the index."""
    given, sight = set(), Sight(lab, blinds.reader)
    for hit in hits:
        if hit.category in ("mail", "memory") and hit.anchor in given:
            continue
        given.add(hit.anchor)
        # What the operator sends in a blind round is for its recipients, and a publication holds the rivals' answers.
        if (
            hit.category == "mail"
            and blinds.covers(hit.thread, hit.seq)
            and not sight.allows(messages.by_id(lab, hit.seq))
        ):
            continue
        if hit.category != "memory":
            yield hit
        elif (
            (memory := lab.ledger.fold(Memories).find(hit.anchor))
            and blinds.shown(memory)
            and (lapsed or memory.holds())
        ):
            yield replace(hit, title=f"{hit.title} ({memory.standing()})")


def _pieces(text: str) -> list[str]:
    return [passage.text for passage in Document("", text).passages()] or [""]


def _mail(lab: Lab, seen: int, progress: Progress) -> Groups:
    roster = lab.ledger.fold(Roster)
    for message in map(Message.of, lab.ledger.read(after=seen, kinds=[MessageSent.KIND])):
        agent, sent = roster.find(message.sender), message.sent
        entry = Entry(
            f"mail:{message.id}",
            message.thread,
            message.sender,
            sent.subject[:200],
            "",
            ("mail", "raw-response") if agent else ("mail",),
            thread=message.thread,
            author=message.sender,
            model=model_named(agent.spec.model or agent.spec.profile) if agent else "",
            seq=message.id,
            # Kickoffs and published artifacts repeat what is found elsewhere.
            unlisted=sent.source == "cockpit",
        )
        yield str(message.id), [entry._replace(text=text) for text in _pieces(sent.body)]


def _artifacts(lab: Lab, seen: int, progress: Progress) -> Groups:
    changed = {event.thread for event in lab.ledger.read(after=seen, kinds=[kind.KIND for kind in ThreadState.READS])}
    for thread in filter(None, changed):
        yield thread, [_item_entry(thread, item) for item in state_of(lab, thread).artifact.in_order()]


def _item_entry(thread: str, item: Item) -> Entry:
    wanted = [value for name, value in item.fields.items() if name not in _UNSEARCHED]
    return Entry(
        f"{thread}#{item.id}",
        thread,
        thread,
        _heading(item),
        "\n".join(reversed(list(texts_in(wanted)))),
        ("artifact",),
        thread=thread,
        # Its author alone may find it in a blind round, so it is nobody's once another has written in it.
        author=item.added.author if all(one.author == item.added.author for one in item.sources.values()) else "",
        seq=item.last_changed,
    )


def _heading(item: Item) -> str:
    state = "killed" if item.killed else item_state(item).replace("_", " ")
    if state == "verified":
        state += f", says {item.sources.get('status', item.added).author}"
    return f"{item.id} {item.title[:100]}" + (f" ({state})" if state else "")


def _memories(lab: Lab, seen: int, progress: Progress) -> Groups:
    for memory in (one for one in lab.ledger.fold(Memories).all.values() if one.seq > seen):
        entry = Entry(
            memory.id,
            memory.source_thread or "memory",
            f"{memory.type.replace('_', ' ')} by {memory.author}",
            "",
            "",
            ("memory",),
            (tag_named(memory.type), tag_named(memory.note.area)),
            thread=memory.thread or "",
            author=memory.recorded_by,
            seq=memory.seq,
        )
        yield memory.id, [entry._replace(text=text) for text in _pieces(memory.text)]


def _handbook(lab: Lab, seen: int, progress: Progress) -> Groups:
    if seen < 0:
        yield "", handbook.entries()


FEEDS = (
    indexing.DOCUMENTS,
    Feed("mail", _mail),
    Feed("artifacts", _artifacts),
    Feed("memories", _memories),
    Feed("handbook", _handbook, handbook.edition),
)
