"""`cockpit excerpt`."""

from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, names, path, positive, warn
from cockpit.lab.files import write_whole
from cockpit.threads.citing.excerpts import Excerpt, Request, build


def built(call: Call, request: Request) -> Excerpt:
    excerpt = build(call.lab, request)
    if excerpt.left_out:
        warn(f"{request.max_words} words have no room for {', '.join(excerpt.left_out)}. Allow more.")
    return excerpt


@command(
    "excerpt build",
    "Print cited passages for a kickoff, within a budget of words",
    names("--sections", "transcript sections, ranges or documents' anchors, such as 58,78-80"),
    names("--tags", "quote-bank entries and documents with one of these tags"),
    arg("--query", "the passages that best match this", default=""),
    arg("--theme", "its heading", default=""),
    arg("--max-words", "in all (default: 800)", type=positive, default=Request.max_words, metavar="N"),
    arg("--max-quote-words", "in each (default: 150)", type=positive, default=Request.max_quote_words, metavar="N"),
    arg("--limit", "how many to find by tag or query (default: 7)", type=positive, default=Request.limit, metavar="N"),
    arg("--out-file --out", "write it here too", type=path, metavar="FILE"),
)
def build_excerpt(call: Call) -> Answer:
    excerpt = built(call, Request(**{name: getattr(call.args, name) for name in Request.__dataclass_fields__}))
    if call.args.out_file:
        write_whole(call.args.out_file, excerpt.markdown())
    return Answer(asdict(excerpt) | {"words": excerpt.words, "markdown": excerpt.markdown()}, excerpt.markdown())
