"""Finds messages in the lab's index, as one reader has them."""

from dataclasses import dataclass
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.threads.citing.search import search
from cockpit.threads.mail.addressing import proper_name
from cockpit.threads.mail.inbox import PAGE, Item, Reader
from corpus.entries import Hit


@dataclass
class Found:
    item: Item
    hit: Hit

    def to_json(self) -> dict[str, Any]:
        return self.item.to_json() | {"snippet": self.hit.snippet, "score": self.hit.score}


def find(
    lab: Lab,
    reader: str,
    query: str,
    *,
    thread: str | None = None,
    sender: str = "",
    limit: int = PAGE,
    unfinished: bool = False,
) -> list[Found]:
    """Best first, among all the mail that the reader may see. A last word that ends in `*` is the start of one."""
    reader, author, views = proper_name(lab, reader), sender and proper_name(lab, sender), dict[str, Reader]()
    depth, starred = limit, query.rstrip().endswith("*")
    while True:
        hits = search(
            lab,
            query.rstrip().rstrip("*") if starred else query,
            limit=depth,
            category="mail",
            thread=thread or "",
            author=author,
            reader=reader,
            unfinished=unfinished or starred,
            by_meaning=False,
        )
        found = []
        for hit in hits:
            view = views.get(hit.thread) or views.setdefault(hit.thread, Reader(lab, reader, hit.thread))
            if (entry := view.mail.entries.get(hit.seq)) and view.lists(entry):
                found.append(Found(view.item(entry), hit))
        if len(found) >= limit or len(hits) < depth:
            return found[:limit]
        depth *= 4
