"""The record of what each member was given."""

from pydantic_core import to_json

from cockpit.ledger.events import Event, sha256_hex
from cockpit.ledger.ledger import Ledger
from cockpit.workgroup.context import Context
from cockpit.workgroup.entry import entry_id
from cockpit.workgroup.events import ContextGiven, Json


def record(ledger: Ledger, actor: str, member: str, context: Context, via: str, handoff: int | None = None) -> Event:
    data, written = context.data, to_json(context.data)
    runs: list[list[int]] = []
    for number in context.numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    receipt = ContextGiven(
        member=member,
        view_version=data["view_version"],
        budget=data["budget"]["bytes"],
        bytes=len(written),
        sha256=sha256_hex(written),
        entries=runs,
        positions=[card["entry"] for card in data["positions"]],
        omitted=data["omitted"]["entries"],
        via=via,
        handoff=handoff,
    )
    return ledger.append(receipt, actor=actor, thread=data["thread_id"])


def listing(ledger: Ledger, thread: str, member: str | None) -> list[Json]:
    found = ((event, event.body(ContextGiven)) for event in ledger.read(thread=thread, kinds=[ContextGiven.KIND]))
    return [
        {
            "seq": event.seq,
            "time": event.time,
            **body.model_dump(exclude={"v"}),
            "entries": [entry_id(a) if a == b else f"{entry_id(a)}..{entry_id(b)}" for a, b in body.entries],
            "given": sum(last - first + 1 for first, last in body.entries),
        }
        for event, body in found
        if member in (None, body.member)
    ]
