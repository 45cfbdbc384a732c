"""`cockpit workgroup`: what a member reads and writes."""

import argparse
import re

from cockpit.cli.framework import (
    Answer,
    Argument,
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
)
from cockpit.lab.files import read_text
from cockpit.lab.hosts import titled
from cockpit.threads.workgroups import reading, writing
from cockpit.threads.workgroups.scene import acting_as
from cockpit.workgroup import render
from cockpit.workgroup.drafts import MAX_TEXT_BYTES, Draft
from cockpit.workgroup.events import TYPES, Json
from corpus.decoding import unix_lines

MEMBER = arg("--member --member-id", "who is acting (default: this pane's agent, or the operator)", metavar="NAME")
_ENTRY = (arg("entry", "such as WG-3", nargs="?"), arg("--entry-id", "the same", metavar="ID"))


def member_of(call: Call) -> str:
    return acting_as(call.caller, call.args.member)


def byte_count(written: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,12}) ?(?:([km])i?)?b?", written.strip().lower())):
        raise argparse.ArgumentTypeError(f"{written!r} is not a size such as 64KB or 1MB")
    return int(found[1]) * {"k": 2**10, "m": 2**20}.get(found[2], 1)


def _drafting(*, needs_type: bool) -> tuple[Argument, ...]:
    return (
        MEMBER,
        arg("--type", f"one of: {', '.join(TYPES)}", required=needs_type, default="", metavar="TYPE"),
        arg("--text --content", "what the group should know"),
        arg("--file", "the same, from a file; - is standard input", type=path),
        arg("--expected-view-version", "from your last context or write", type=int, required=True, metavar="V"),
        arg(
            "--evidence-ref --evidence",
            "a path, URL, EV-001 or WG-3; repeat it",
            action="append",
            default=[],
            metavar="REF",
        ),
        arg("--counterevidence", "what tells against it; repeat it", action="append", default=[], metavar="REF"),
        names("--about", "entries or artifact items that it takes a side on, such as WG-3,H2"),
        arg("--scope", "the path that it concerns (default: the member's first scope)", metavar="PATH"),
        arg("--ceiling", "the most that the evidence lets you claim", default=""),
        arg("--confidence", "from 0 to 1", type=float),
    )


def _draft(call: Call) -> Draft:
    args = call.args
    if (args.text is None) == (args.file is None):
        raise usage_error("Give the entry's text with either --text or --file.")
    text = unix_lines(read_text(args.file, MAX_TEXT_BYTES, "an entry")) if args.file else args.text
    return Draft(
        text, args.type, args.scope, args.evidence_ref, args.counterevidence, args.about, args.ceiling, args.confidence
    )


def _entry(call: Call) -> str:
    if not (written := call.args.entry or call.args.entry_id):
        raise usage_error("Name an entry, such as WG-3. `cockpit workgroup list` shows them.")
    return str(written)


def _written(data: Json) -> Answer:
    ends = "".join(f", which {verb} {data[verb]}" for verb in ("resolves", "supersedes") if verb in data)
    return Answer(data, f"Posted {data['id']}{ends}. The view is at version {data['view_version']}.")


@command(
    "workgroup context",
    "Print a member's bounded context, with the view version that a write must name",
    MEMBER,
    arg("--max-bytes", "take no more than this, such as 64KB", type=byte_count, metavar="SIZE"),
)
def context(call: Call) -> Answer:
    data = reading.context(call.lab, call.thread, member_of(call), max_bytes=call.args.max_bytes)
    return Answer(data, render.context(data))


@command(
    "workgroup post", "Add an entry. CONTEXT_STALE says what changed since it was read", *_drafting(needs_type=True)
)
def post(call: Call) -> Answer:
    return _written(writing.post(call.lab, call.thread, member_of(call), _draft(call), call.args.expected_view_version))


@command("workgroup resolve", "Settle a question, a conflict or any entry", *_ENTRY, *_drafting(needs_type=False))
def resolve(call: Call) -> Answer:
    read = call.args.expected_view_version
    return _written(writing.resolve(call.lab, call.thread, member_of(call), _entry(call), _draft(call), read))


@command("workgroup supersede", "Put a new entry in an old one's place", *_ENTRY, *_drafting(needs_type=False))
def supersede(call: Call) -> Answer:
    read = call.args.expected_view_version
    return _written(writing.supersede(call.lab, call.thread, member_of(call), _entry(call), _draft(call), read))


@command("workgroup get-entry", "Print any entry whole", *_ENTRY, MEMBER)
def get_entry(call: Call) -> Answer:
    data = reading.get_entry(call.lab, call.thread, member_of(call), _entry(call))
    head = f"{data['id']} {data['type']} by {data['author']}, {data['time']}, {data['status']}"
    return Answer(data, f"{head}{render.facets(data)}\n\n{data['text']}")


@command(
    "workgroup list",
    "List and search the entries, whether or not a context would hold them",
    arg("words", "only those whose text holds all of these", nargs="*"),
    MEMBER,
    arg("--type", "only this type", default=""),
    arg("--author", "only this member's", default="", metavar="NAME"),
    arg("--scope", "only those under this path", default="", metavar="PATH"),
    flag("--standing", "leave out what is resolved or superseded"),
    arg("--before", "only those older than this entry", default="", metavar="ID"),
    arg("--limit", "how many of the newest (default: 50)", type=positive, default=50),
)
def list_entries(call: Call) -> Answer:
    filters = {name: getattr(call.args, name) for name in ("type", "author", "scope", "standing", "before", "limit")}
    data = reading.list_entries(call.lab, call.thread, member_of(call), words=" ".join(call.args.words), **filters)
    rows = (
        [
            one["id"],
            one["type"],
            titled(one["author"], one.get("operator", "")),
            render.ending(one) + clipped(one["text"]),
        ]
        for one in data["entries"]
    )
    more = f"{data['earlier']} earlier: add --before {data['before']}\n" if data["earlier"] else ""
    return Answer(data, more + table(rows, "No entry is found. `cockpit workgroup post` adds one."))


@command("workgroup positions", "Show who holds what, and where they disagree", MEMBER)
def positions(call: Call) -> Answer:
    data = reading.who_holds_what(call.lab, call.thread, member_of(call))
    empty = "Nobody has taken a position. A HYPOTHESIS or a CURRENT_BEST_MODEL states one."
    return Answer(data, render.positions(data) or empty)


@command("workgroup receipts", "List the contexts that members were given", MEMBER)
def receipts(call: Call) -> Answer:
    found = reading.receipts_of(call.lab, call.thread, member_of(call))
    rows = (
        [
            *(one["time"], one["member"], one["via"], f"version {one['view_version']}"),
            f"{one['bytes']:,} bytes of {render.size(one['budget'])}",
            f"entries: {one['given']} given, {one['omitted']} left out",
        ]
        for one in found
    )
    return Answer(found, table(rows, "No context has been given."))
