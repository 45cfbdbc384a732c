"""Searching the corpus and the mail."""

from collections.abc import Sequence
from typing import Annotated, Any

from cockpit.errors import CockpitError
from cockpit.mcp.caller import Caller
from cockpit.mcp.pages import Listing
from cockpit.mcp.toolbox import Limit, ProjectKey, ThreadId, about, tool
from cockpit.mcp.tools.agent_mail import shown
from cockpit.threads.citing import search, sources
from cockpit.threads.mail import inbox, searching

# How many hits wait behind a search's cursor, unless its limit is higher.
_DEPTH, _MOST = 50, 500
_Query = Annotated[str, about('Any words. "Quotes" demand a phrase')]


@tool(read_only=True)
def search_messages(
    caller: Caller, *, project_key: ProjectKey = "", query: _Query, limit: Limit = inbox.PAGE
) -> Listing:
    """Search the lab's mail, best first."""
    found = searching.find(caller.lab, caller.reading(), query, limit=_depth(limit))
    return Listing(found, lambda one: shown(one.item) | {"snippet": one.hit.snippet}, limit)


@tool(read_only=True)
def search_corpus(
    caller: Caller,
    query: _Query = "",
    anchor: Annotated[str, about("In place of a query: a hit's anchor, or a citation, to read in full")] = "",
    category: Annotated[str, about(f"One of {', '.join(search.CATEGORIES)}")] = "all",
    tags: Sequence[str] = (),
    limit: Limit = 8,
    thread_id: Annotated[ThreadId, about("Whose evidence an EV- anchor means")] = "",
) -> Any:
    """Search the lab's documents, mail, artifacts and memories, and the method's handbook. Cite a document by its hit's
    anchor.
    """
    lab, reader = caller.lab, caller.reading()
    if bool(query.strip()) == bool(anchor := anchor.strip()):
        raise CockpitError("BAD_ARGUMENTS", "Give either a query to search for, or an anchor to read.")
    if anchor:
        thread = caller.thread(thread_id) if anchor.upper().startswith("EV-") else ""
        source = sources.look_up(lab, thread, anchor, reader=reader)
        place = {"source": source.path, "outdated": source.outdated} if source.path else {}
        return {"anchor": anchor, "title": source.title, **place, "text": source.text}
    hits = search.search(lab, query, limit=_depth(limit), category=category or "all", tags=tags, reader=reader)
    return Listing(
        hits, lambda hit: {key: value for key, value in hit.to_json().items() if value and key != "highlights"}, limit
    )


def _depth(limit: int) -> int:
    return min(max(limit, _DEPTH), _MOST)
