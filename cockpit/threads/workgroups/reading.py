"""Reading a workgroup. None of it moves the view version, and each answer is ready for JSON."""

from collections import Counter

from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads.workgroups.scene import holding, view_of
from cockpit.workgroup import context as contexts
from cockpit.workgroup import members, receipts
from cockpit.workgroup.drafts import check_type
from cockpit.workgroup.entry import Entry, entry_number, gist
from cockpit.workgroup.events import Json
from cockpit.workgroup.group import Handoffs
from cockpit.workgroup.positions import positions
from cockpit.workgroup.view import View


def context(lab: Lab, thread: str, member: str, *, max_bytes: int | None = None, via: str = "cli") -> Json:
    """The member's bounded context, with its `view_version`. A receipt is recorded."""
    with holding(lab, thread, member, must_be_open=False) as view:
        name = view.reader.name
        given = contexts.build(view, view.group.policy, {"member": name, "role": view.reader.role}, max_bytes)
        receipts.record(lab.ledger, name, name, given, via)
    return given.data


def get_entry(lab: Lab, thread: str, member: str, entry: str) -> Json:
    """Whole, so its text may be as long as 1 MiB."""
    view = view_of(lab, thread, member)
    return view.whole(lab.ledger, view.get(entry))


def list_entries(
    lab: Lab,
    thread: str,
    member: str,
    *,
    type: str = "",
    author: str = "",
    scope: str = "",
    words: str = "",
    standing: bool = False,
    before: str = "",
    limit: int = 50,
) -> Json:
    """The newest `limit` that match, oldest first. If there are more, `before` asks for them."""
    view = view_of(lab, thread, member)
    kind, path, wanted = type and check_type(type), members.check_scope(scope), gist(words).split()
    end = (entry_number(before) or view.get(before).number) if before else view.latest + 1
    found = [
        entry
        for entry in (view.standing if standing else view.entries.values())
        if entry.number < end
        and kind in ("", entry.type)
        and author.casefold() in ("", entry.author.casefold())
        and members.is_within(entry.scope, path)
        and (not wanted or _holds_words(lab, view, entry, wanted))
    ]
    page = found[-max(limit, 1) :]
    names = (hosts.operator_at(lab, entry.author, entry.seq) for entry in page)
    return {
        "view_version": view.version,
        "entries": [
            one | {"operator": name} if name else one for one, name in zip(view.show(page), names, strict=True)
        ],
        "earlier": len(found) - len(page),
        "before": page[0].id if len(found) > len(page) else None,
    }


def _holds_words(lab: Lab, view: View, entry: Entry, words: list[str]) -> bool:
    data = entry.to_json()
    text = (view.whole(lab.ledger, entry) if "cut" in data else data)["text"].casefold()
    return all(word in text for word in words)


def who_holds_what(lab: Lab, thread: str, member: str) -> Json:
    """Every position card, open conflict and disagreement, with no budget."""
    view = view_of(lab, thread, member)
    found = positions(view)
    return {
        "view_version": view.version,
        "positions": [card.to_json(view) for card in found.cards],
        "conflicts": view.show(found.conflicts),
        "disagreements": [one.to_json(view) for one in found.disagreements],
    }


def status(lab: Lab, thread: str, member: str) -> Json:
    view = view_of(lab, thread, member)
    found, handoffs = positions(view), lab.ledger.fold(Handoffs, thread).all
    return {
        "thread_id": thread,
        "state": view.state,
        "view_version": view.version,
        "blind": view.blind is not None,
        "members": [one.to_json() for one in view.members.values() if one.active],
        "former_members": [one.to_json() for one in view.members.values() if not one.active],
        "entries": len(view.entries),
        "standing": dict(Counter(entry.type for entry in view.standing)),
        "conflicts": len(found.conflicts),
        "disagreements": len(found.disagreements),
        "handoff": {"seq": handoffs[-1][0].seq, "view_version": handoffs[-1][1].view_version} if handoffs else None,
        "policy": view.group.policy.model_dump(),
    }


def receipts_of(lab: Lab, thread: str, reader: str) -> list[Json]:
    """The operator is shown everyone's. Those of a member who has gone can still be asked for by its name."""
    member = members.find(found := view_of(lab, thread, OPERATOR).members, reader) or members.active(found, reader)
    return receipts.listing(lab.ledger, thread, None if member.name == OPERATOR else member.name)
