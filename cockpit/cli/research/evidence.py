"""`cockpit evidence`."""

from cockpit.cli.framework import SENDER, Answer, Call, arg, clipped, command, flag, names, path, table, warn
from cockpit.cli.guards import operator_only
from cockpit.cli.research import items
from cockpit.cli.research.items import ids
from cockpit.lab.files import write_whole
from cockpit.threads.findings import evidence, evidence_file
from cockpit.threads.findings.sharing import share_evidence

_WHICH = arg("--evidence-id --id", "such as EV-001", required=True, metavar="ID")
_OUT = arg("--out-file --out", "write it here as well", type=path, metavar="FILE")
_RECORD = (
    arg("--type", "its kind", required=True, choices=evidence.TYPES),
    arg("--title", "its title", required=True),
    arg("--source", "a DOI, URL, file or session", required=True),
    arg("--access-method", "default: from the source's form", choices=evidence.ACCESS_METHODS),
    arg("--relevance", "why it matters here"),
    arg("--key-finding --key-findings", "a finding; repeat it", action="append", dest="key_findings"),
    arg("--author --authors", "an author; repeat it", action="append", dest="authors"),
    arg("--date", "when it was published"),
    *(ids(f"--{relation}", f"the items that it {relation}") for relation in evidence.RELATIONS),
)
_EXCERPT = (
    arg("--text", "the excerpt", required=True),
    flag("--verbatim", "it is word for word"),
    arg("--location", "such as p. 4"),
    arg("--note", "a remark on it"),
)


@command("evidence init", "Start a thread's evidence pack")
def init(call: Call) -> Answer:
    with evidence.changing(call.lab, call.thread_or_new(always=True), call.actor):
        pass
    return Answer(evidence.to_json(call.lab, call.thread), f"The pack is {evidence.path_of(call.lab, call.thread)}.")


@command("evidence add", "Add a source", *_RECORD, SENDER)
def add(call: Call) -> Answer:
    record = evidence.add(call.lab, call.thread_or_new(), call.actor, **items.given(call, _RECORD))
    return Answer(record.to_json(), f"Added {record.id}.")


@command("evidence add-excerpt", "Add a passage of a source, for items to cite", _WHICH, *_EXCERPT, SENDER)
def add_excerpt(call: Call) -> Answer:
    anchor = evidence.add_excerpt(
        call.lab, call.thread, call.actor, call.args.evidence_id, **items.given(call, _EXCERPT)
    )
    return Answer({"anchor": anchor, "evidence_id": anchor.partition("#")[0]}, f"Added {anchor}.")


@command("evidence verify", "Mark a source as checked", _WHICH, arg("--note --notes", "how it was checked"), SENDER)
def verify(call: Call) -> Answer:
    operator_only(call, "marks a source as verified")
    record = evidence.verify(call.lab, call.thread, call.actor, call.args.evidence_id, call.args.note)
    return Answer(record.to_json(), f"{record.id} is verified.")


@command("evidence list", "List the sources")
def list_records(call: Call) -> Answer:
    records = evidence.pack(call.lab, call.thread).records.values()
    rows = (
        [
            one.id,
            one.type,
            "verified" if one.verified else "",
            f"excerpts: {len(one.excerpts)}",
            evidence.added_by(call.lab, call.thread, one),
            clipped(one.title),
        ]
        for one in records
    )
    return Answer([record.to_json() for record in records], table(rows, "No evidence. Run `cockpit evidence add`."))


@command("evidence show", "Show one, with its excerpts", arg("id", "such as EV-001"))
def show(call: Call) -> Answer:
    record = evidence.pack(call.lab, call.thread).get(call.args.id)
    return Answer(
        record.to_json(), evidence_file.render_record(record, evidence.added_by(call.lab, call.thread, record))
    )


@command("evidence render", "Print the pack as Markdown", _OUT)
def render(call: Call) -> Answer:
    text = f"# Evidence pack: {call.thread}\n\n{evidence.summary(call.lab, call.thread) or 'No evidence yet.'}\n"
    if call.args.out_file:
        write_whole(call.args.out_file, text)
    return Answer({"markdown": text}, text)


@command(
    "evidence post",
    "Send the pack to the agents",
    names("--to", "agents or roles (default: all)"),
    arg("--subject", "the message's subject"),
    SENDER,
)
def post(call: Call) -> Answer:
    message = share_evidence(call.lab, call.thread, call.args.to, call.args.subject, call.actor)
    return Answer(
        {"id": message.id, "to": message.sent.to}, f"Sent message {message.id} to {', '.join(message.sent.to)}."
    )


@command(
    "evidence import",
    "Add the records of an evidence.json. Importing twice adds nothing",
    arg("file", "the file", type=path),
)
def import_pack(call: Call) -> Answer:
    placed = evidence.import_pack(call.lab, call.thread_or_new(), call.actor, call.args.file)
    for old, new in placed.items():
        if old != new:
            warn(f"{old} in the file is {new} here.")
    return Answer({"imported": placed}, f"The pack has the file's {len(placed)} records.")


@command("evidence export", "Print the pack as evidence.json", _OUT)
def export(call: Call) -> Answer:
    text = evidence.file_text(call.lab, call.thread)
    if call.args.out_file:
        write_whole(call.args.out_file, text)
    return Answer(evidence.to_json(call.lab, call.thread), text)
