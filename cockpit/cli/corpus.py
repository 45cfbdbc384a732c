"""`cockpit corpus`."""

from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, path, positive, usage_error, warn
from cockpit.lab import library


@command(
    "corpus add",
    "Index files and folders",
    arg("paths", "files and folders", nargs="*", type=path, metavar="PATH"),
    arg(
        "--transcript",
        "the file whose numbered sections are the §n anchors",
        nargs="?",
        const=True,
        type=path,
        metavar="FILE",
    ),
)
def add(call: Call) -> Answer:
    paths, transcript = call.args.paths, call.args.transcript
    if transcript is True and len(paths) != 1:
        raise usage_error("--transcript needs one file.")
    if not paths and not transcript:
        raise usage_error("Name the files or folders to add.")
    done = library.add(call.lab, paths, call.actor, transcript=paths[0] if transcript is True else transcript)
    for skipped in done.skipped:
        warn(f"skipped: {skipped['source']} {skipped['reason']}.")
    text = f"Added {len(done.added)}, unchanged {len(done.unchanged)}, skipped {len(done.skipped)}."
    text += f" §n anchors come from {done.transcript}." if done.transcript else ""
    return Answer(asdict(done), text, 2 if done.skipped and not (done.added or done.unchanged) else 0)


@command(
    "corpus search",
    'Search the corpus. Any text is a query; "quotes" demand a phrase',
    arg("query", "words, a question, or §58", nargs="+"),
    arg("--limit", "how many hits (default: 10)", type=positive, default=10, metavar="N"),
    arg("--category", "default: all", choices=library.CATEGORIES, default="all", type=str.lower),
)
def search(call: Call) -> Answer:
    hits = library.search(call.lab, " ".join(call.args.query), limit=call.args.limit, category=call.args.category)
    data = [
        {name: getattr(hit, name) for name in ("anchor", "source", "title", "snippet", "score", "highlights")}
        | {"category": "transcript" if hit.anchor.startswith("§") else "document"}
        for hit in hits
    ]
    empty = (
        "No passage matches."
        if call.lab.ledger.fold(library.Catalogue).current
        else "The corpus is empty. Run `cockpit corpus add PATH`."
    )
    return Answer(data, "\n\n".join(f"{hit.anchor}  {hit.title}\n  {hit.snippet}" for hit in hits) or empty)
