"""What the lifecycle nouns share: list, show, and a command for each move."""

from typing import Any, get_args

from cockpit.cli.framework import SENDER, Answer, Argument, Call, arg, clipped, command, table, warn
from cockpit.cli.views import effect_lines
from cockpit.lab import hosts
from cockpit.lab.names import split_names
from cockpit.protocol.lifecycle import LIFECYCLES, state_of
from cockpit.protocol.links import lineage
from cockpit.protocol.render import render_item
from cockpit.protocol.schema import HYPOTHESES, Section, session_in
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author, Changed, find_item
from cockpit.threads.events import InterventionSeverity
from cockpit.threads.review import item_json

ID = arg("id", "a short id such as H2, or a compound one such as H-RS20260115-002")
REASON = arg("--reason", "why; it is recorded")
NEEDED_REASON = arg("--reason", "why; it is recorded", required=True)
WEIGHT = arg("--intervention-severity", "how grave an intervention this is", choices=get_args(InterventionSeverity))
NAME = arg("--name", "a short name (default: its first words)")
ANCHORS = arg("--anchors", "its sources, comma-separated, such as §58,EV-001#E1")


def ids(flag_name: str, about: str, **options: Any) -> Argument:
    return arg(flag_name, about, type=split_names, action="extend", metavar="ID,ID", **options)


def item_thread(call: Call) -> str:
    """A compound id names its own thread. The answer shows the item, so a blind round's members are refused."""
    call.args.thread_id = call.args.thread_id or session_in(getattr(call.args, "id", None) or "") or None
    return call.state.id


def author(call: Call, *reasons: str | None) -> Author:
    rationale = next(filter(None, (getattr(call.args, "reason", None), *reasons)), "")
    return Author(call.actor, rationale, getattr(call.args, "intervention_severity", None))


def given(call: Call, arguments: tuple[Argument, ...]) -> dict[str, Any]:
    """The values of these flags, by the name of the field that each one sets."""
    fields = [options.get("dest") or names[0][2:].replace("-", "_") for names, options in arguments]
    return {name: getattr(call.args, name) for name in fields}


def changed_answer(changed: Changed) -> Answer:
    return Answer(changed.to_json(), effect_lines(changed.effects))


def with_repeats(call: Call, changed: Changed) -> Answer:
    """For a change that ends in a new item: if that is a hypothesis which was already killed, say so."""
    answer, item = changed_answer(changed), changed.items[-1]
    if item.section is HYPOTHESES:
        from cockpit.threads.memory import repeats

        found = repeats.among_own(call.lab, call.thread, call.actor, [item.id])
        answer.data["already_killed"] = [one.to_json() for one in found]
        for one in found:
            warn(f"{one.message}.")
    return answer


def define_reading(noun: str, section: Section) -> None:
    states = LIFECYCLES[section.name].states

    @command(
        f"{noun} list",
        f"List a thread's {section.title.lower()}",
        arg("--status --state", "only those in this state", choices=states),
    )
    def list_items(call: Call) -> Answer:
        items = [item for item in call.state.artifact.section(section) if call.args.status in (None, state_of(item))]
        rows = (
            [
                item.id,
                "killed" if item.killed else state_of(item),
                hosts.shown(call.lab, item.added.author, item.added.seq),
                clipped(item.title),
            ]
            for item in items
        )
        return Answer([item_json(call.thread, item) for item in items], table(rows, "None."))

    @command(f"{noun} show", "Show one, with its lineage and its legal moves", ID)
    def show(call: Call) -> Answer:
        thread = item_thread(call)
        item = find_item(call.state, call.args.id, section)
        moves = list(dict.fromkeys(move.verb for move in LIFECYCLES[section.name].open_to(item)))
        related = lineage(call.state.artifact, item)
        extra = table(
            [f"{name}:", ", ".join(values)] for name, values in (related | {"legal moves": moves}).items() if values
        )
        return Answer(
            item_json(thread, item) | {"lineage": related, "legal_moves": moves}, f"{render_item(item)}\n\n{extra}"
        )


def define_creation(noun: str, section: Section, *arguments: Argument) -> None:
    @command(f"{noun} create", f"Add to the {section.title.lower()}", *arguments, REASON, SENDER, WEIGHT)
    def create(call: Call) -> Answer:
        thread = call.thread_or_new()
        changed = lifecycles.create(call.lab, thread, author(call), section, given(call, arguments))
        if section is HYPOTHESES:
            from cockpit.threads.method import coaching

            for remark in coaching.checkpoint(call.lab, call.caller, changed.items[0]):
                warn(remark)
        return with_repeats(call, changed)


def define_move(noun: str, section: Section, verb: str, summary: str, *arguments: Argument) -> None:
    """Each of `arguments` is a flag whose value is recorded in a field of the item."""
    flags = [name for names, _ in arguments for name in names]
    speaker = arg("--sender", SENDER[1]["help"], metavar="NAME") if "--by" in flags else SENDER

    @command(f"{noun} {verb}", summary, ID, *arguments, *([] if "--reason" in flags else [REASON]), speaker, WEIGHT)
    def move(call: Call) -> Answer:
        fields = {"reason": getattr(call.args, "reason", None)} | given(call, arguments)
        why = author(
            call,
            *(value for value in fields.values() if isinstance(value, str) and " " in value),
            f"{verb} {call.args.id}",
        )
        return changed_answer(lifecycles.move(call.lab, item_thread(call), why, section, call.args.id, verb, fields))
