"""`cockpit handbook`."""

import shutil
import textwrap

from cockpit.cli.framework import Answer, Call, arg, clipped, command, table, usage_error
from cockpit.threads.citing import handbook
from corpus.handbook import slug


@command(
    "handbook",
    "Read about the method: its operators, roles, lint rules and terms. Needs no lab",
    arg("topic", "a term, an operator, a role or a rule's id; or a chapter, to list it", nargs="*"),
)
def read(call: Call) -> Answer:
    written, width = " ".join(call.args.topic), min(100, shutil.get_terminal_size().columns)
    if call.args.topic and not written.strip():
        raise usage_error("The topic is empty. Name one, or leave it out.")
    if written and slug(written) not in handbook.chapters():
        topic = handbook.topic_named(written)
        others = [one.title for one in handbook.matching(written)[1:7] if slug(written) != topic.key]
        page = topic.page() + f"\n\nThese match too: {', '.join(others)}." * bool(others)
        lines = (textwrap.fill(line, width) for line in page.split("\n"))
        return Answer(topic.to_json(), "\n".join((f"{topic.title} ({topic.chapter})", "", *lines)))
    topics = [topic for topic in handbook.topics().values() if slug(written) in ("", topic.chapter)]
    if written:
        text = table([topic.title, clipped(topic.summary, 200)] for topic in topics)
    else:
        listed = {name: [topic.title for topic in topics if topic.chapter == name] for name in handbook.chapters()}
        listed["lint"] = [f"{len(listed['lint'])} rules, by their ids"]
        parts = (
            f"{name}:\n{textwrap.indent(textwrap.fill(', '.join(titles), width - 2, break_on_hyphens=False), '  ')}"
            for name, titles in listed.items()
        )
        text = "\n\n".join(
            (*parts, "`cockpit handbook TOPIC` explains one, and `cockpit handbook CHAPTER` sums each up.")
        )
    return Answer([topic.to_json() for topic in topics], text)
