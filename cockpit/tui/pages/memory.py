"""The lab's memory, an agent's context, and hypotheses that are alike."""

from collections.abc import Iterator

from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import timestamp
from cockpit.memory.context import tokens
from cockpit.memory.events import CHECKPOINT
from cockpit.memory.state import Memory
from cockpit.protocol.phrases import counted, spoken
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.memory import access, likeness, recall
from cockpit.threads.memory.catalogue import Hypothesis
from cockpit.tui.looks import glyphs
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, prose, to_item
from cockpit.tui.text import Part, Spans, spans

_MOST_ROWS = 300
_MOST_MATCHES = 5
_MOST_CLUSTERS = 50
_MARKS = {"active": ("✓", "good"), "candidate": ("?", "warn"), "scheduled": ("…", "muted"), "rejected": ("✗", "bad")}


def row(memory: Memory, now: str | None = None) -> Spans:
    mark, look = _MARKS.get(memory.status(now), ("-", "muted"))
    who = memory.author if memory.type == CHECKPOINT else memory.assigned_to
    label = " · ".join(filter(None, (memory.label.removeprefix("task, "), who)))
    return spans((f"{mark} ", look), (f"{memory.id} ", "bold"), (f"{label}  ", "muted"), memory.text[:300])


def memories(context: Context, _: str) -> Page:
    now, tasks = timestamp(), access.open_tasks(context.lab, OPERATOR)
    groups: dict[str, list[Memory]] = {"Open tasks": tasks}
    groups |= {name: [] for name in ("Unverified", "Verified", "Last checkpoints", "Not current")}
    checkpointed, listed = set(), set(tasks)
    for memory in access.recent(context.lab, OPERATOR, everything=True):
        if memory in listed:
            continue
        if not memory.holds(now) or memory.task_status or (memory.type == CHECKPOINT and memory.author in checkpointed):
            groups["Not current"].append(memory)
        elif memory.type == CHECKPOINT and not memory.origin:
            checkpointed.add(memory.author)
            groups["Last checkpoints"].append(memory)
        else:
            groups["Verified" if memory.status(now) == "active" else "Unverified"].append(memory)
    lines = []
    for name, found in filter(lambda group: group[1], groups.items()):
        lines.append(Line(spans((name, "bold accent"), (f" {len(found)}", "muted"))))
        lines += [Line(row(one, now), (Ref("remembered", one.id),)) for one in found[:_MOST_ROWS]]
        lines += _rest(len(found) - _MOST_ROWS, "Search the memory, in the palette, finds them")
    title = spans(("Memory", "bold"), f" {len(groups['Verified'])} verified · {len(groups['Unverified'])} not")
    empty = (
        "Nothing yet. {publish} keeps a thread's kills and findings. To add your own: {palette}, then Keep a memory."
    )
    return Page(title, lines, empty, start=1, previews=True)


def remembered(context: Context, memory_id: str) -> Page:
    if not memory_id:
        return Page(spans(("Memory", "bold")), empty="The memory under the cursor is shown here.")
    memory = access.get(context.lab, OPERATOR, memory_id)
    labelled = access.facts(context.lab, memory)
    facts = [line for label, value in labelled for line in prose(value, (f"{label}: ", "muted"), indent=2)]
    successor = memory.superseded_by(timestamp())
    related = [*memory.note.supersedes, *([successor.id] if successor else [])]
    links = [Line(spans((f"→ {other}", "accent")), (Ref("remembered", other),)) for other in related]
    standing = (memory.standing(), _MARKS.get(memory.status(), ("", "muted"))[1])
    return Page(spans((f"{memory.id} ", "bold"), standing), [*prose(memory.text), Line(), *facts, *links])


def agent_context(context: Context, agent: str) -> Page:
    found = recall.session_context(context.lab, agent, reader=OPERATOR)
    lines = [
        Line(spans((text.removeprefix("## "), "bold accent" if text.startswith("## ") else "")), wrap=2)
        for text in found.text.splitlines()
    ]
    title = spans((f"{agent}'s context", "bold"), f" {tokens(found.text)} of {found.budget} tokens")
    return Page(title, lines, f"The lab's memory holds nothing for {agent}.")


def similar(context: Context, _: str) -> Page:
    lines = []
    for item in context.state.artifact.section(HYPOTHESES):
        if matches := likeness.similar_to(context.lab, context.state, item.id):
            heading = spans((f"{item.id} ", "bold"), (item.title, "bold strike" if item.killed else "bold"))
            lines.append(Line(heading, to_item(item.id), item=item.id, agent=item.added.author))
            for match in matches[:_MOST_MATCHES]:
                lines += _hypothesis(context, match.hypothesis, (f"{match.likeness.score:4.0%} ", "accent"))
            lines += [*_rest(len(matches) - _MOST_MATCHES, f"`cockpit hypothesis similar {item.id}`"), Line()]
    return Page(
        spans(("Similar hypotheses", "bold")),
        lines,
        "No hypothesis here is like another in this lab. {back} goes back.",
    )


def clusters(context: Context, _: str) -> Page:
    groups, lines = likeness.clusters(context.lab), []
    for group in groups[:_MOST_CLUSTERS]:
        killed = sum(one.killed for one in group)
        lines.append(Line(spans((f"{len(group)} alike", "bold"), (f" · {killed} killed", "bad") if killed else None)))
        for one in group[:_MOST_MATCHES]:
            lines += _hypothesis(context, one, "  ")
        lines += [*_rest(len(group) - _MOST_MATCHES, "`cockpit hypothesis clusters`"), Line()]
    lines += _rest(len(groups) - _MOST_CLUSTERS, "`cockpit hypothesis clusters --limit N`")
    title = spans(("Clusters", "bold"), f" {counted(len(groups), 'group')} of hypotheses")
    return Page(title, lines, "No two hypotheses in this lab are alike. {back} goes back.")


def _hypothesis(context: Context, one: Hypothesis, lead: Part) -> Iterator[Line]:
    here = one.thread == context.thread and not one.memory
    elsewhere = Ref("remembered", one.memory) if one.memory else Ref("thread", one.thread)
    targets, indent = to_item(one.id) if here else (elsewhere,), len(spans(lead)[0].text)
    state = (f"  {spoken(one.state)}", glyphs.FUNNEL.get(one.state, "muted"))
    yield Line(spans(lead, one.id if here else one.place, state), targets, wrap=indent)
    yield from prose(one.claim[:300], look="muted", indent=indent, targets=targets)
    if one.killed:
        yield from prose(one.fate[:300], look="bad", indent=indent, targets=targets)


def _rest(count: int, where: str) -> list[Line]:
    return [Line(spans((f"  … and {count} more. {where}", "muted")), wrap=4)] if count > 0 else []
