"""Writes the prompts that the cockpit sends, from templates that a lab or a user may replace."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.settings import Settings
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.deltas import Rejection, excerpt
from cockpit.protocol.diff import diff
from cockpit.protocol.lint import Violation
from cockpit.protocol.render import render_item, render_sections
from cockpit.protocol.schema import CRITIQUES, HYPOTHESES, TESTS
from cockpit.threads import review
from cockpit.threads.events import ThreadOpened
from cockpit.threads.findings import evidence
from cockpit.threads.roles import PERSONA_ROLES, ROLES
from cockpit.threads.state import ThreadState
from corpus.decoding import unix_lines

FAULTS_OF_A_PROMPT = ("BAD_TEMPLATE", "UNREADABLE", "TOO_LARGE")
_PERSONA_IN_A_ROUND = "In a round, ADD what you find as critiques, tests and assumptions."
_PLACEHOLDER = re.compile(r"(\n\n)?\{\{\s*(\w+)\s*\}\}")
_BUILT_IN = Path(__file__).with_name("templates")
_MAX_PART_BYTES = 200_000
_MAX_LINES = 60
# Who hears of a finding that is about a section and not about one author's item, by the second letter of its rule.
_OWNERS = {"R": ROLES[0], "H": ROLES[0], "P": ROLES[0], "T": ROLES[1], "A": ROLES[2], "X": ROLES[2], "C": ROLES[2]}


@dataclass(frozen=True)
class Addressee:
    name: str
    role: str | None
    # None if its replies are heard by hook or transcript.
    outbox: Path | None = None
    # Its CLI is started with the MCP server.
    has_tools: bool = False


@dataclass(frozen=True)
class Desk:
    """All that a kickoff needs of a lab, so that one can be composed with no lab at all."""

    root: Path | None
    settings: Settings


def read_template(path: Path) -> str:
    return unix_lines(read_text(path, MIB, "a template"))


def kickoff(lab: Lab | Desk, thread: str, opened: ThreadOpened, to: Addressee) -> str:
    template = opened.template or _template(lab, "kickoff")
    # A user's template need only say what is its own.
    used = {found[2].lower() for found in _PLACEHOLDER.finditer(template)}
    needed = ("question", "context", "excerpt", "memory", "role_brief", "format", "tools", "delivery")
    template = template.rstrip("\n") + "".join(f"\n\n{{{{{name}}}}}" for name in needed if name not in used) + "\n"
    memory = _memory(lab, thread, opened, to, own_work=False) if isinstance(lab, Lab) else ""
    return _fill(template, _common(lab, thread, opened, to) | {"memory": memory})


def next_round(lab: Lab, state: ThreadState, to: Addressee, note: str) -> str:
    """Called once the new round is open."""
    since = state.rounds[-2].seq if len(state.rounds) > 1 else 0
    before = state.merge_only(lambda step: step.stamp.seq < since or step.seed).artifact
    findings = [found for found in review.lint(lab, state).violations if _concerns(found, state, to)]
    pack = evidence.summary(lab, state.id)
    values = {
        "round": str(state.round.number),
        "note": note and f"From the operator: {note}",
        "changes": _bullets([change.summary() for change in diff(before, state.artifact)], "Nothing."),
        "findings": _bullets([f"{found.id}: {found.message}. {found.fix}" for found in findings], "None."),
        "evidence": pack and f"# Evidence\n\n{_bounded(pack, 'cockpit evidence render')}",
        "artifact": _artifact(state.artifact),
    }
    return _fill(_template(lab, "round"), _common(lab, state.id, state.opened, to) | values)


def repair(
    lab: Lab, state: ThreadState, to: Addressee, message: int, applied: int, rejected: Sequence[Rejection]
) -> str:
    problems = [f"Line {found.line}, {found.code}: {found.message}. Fix: {found.fix}" for found in rejected]
    values = {"message": str(message), "applied": str(applied or "none"), "problems": _bullets(problems, "")}
    try:
        return _fill(_template(lab, "repair"), _common(lab, state.id, state.opened, to) | values)
    except CockpitError:
        # This is written as the message enters the ledger, which a user's broken template must not hold up.
        return _fill(built_in("repair"), values | {"thread_id": state.id, "delivery": _delivery(to)})


def brief(lab: Lab, state: ThreadState, to: Addressee, *, wants_answer: bool) -> str:
    """For an agent that joins midway, changes role, or has lost its conversation."""
    unseen = state.round.seq if state.round.sealed else None
    shown = state.merge_only(lambda step: unseen is None or step.stamp.seq < unseen or step.stamp.message is None)
    note = (
        "Now give your deltas for this round."
        if wants_answer
        else "No deltas are needed yet. Wait for the next prompt."
    )
    values = {"round": str(state.round.number), "artifact": _artifact(shown.artifact), "note": note}
    values["memory"] = _memory(lab, state.id, state.opened, to, own_work=True)
    template = _template(lab, "brief")
    if not any(found[2].lower() == "memory" for found in _PLACEHOLDER.finditer(template)):
        template = template.rstrip("\n") + "\n\n{{memory}}\n"
    return _fill(template, _common(lab, state.id, state.opened, to) | values)


def already_killed(thread: str, to: Addressee, repeats: Sequence[str]) -> str:
    """This and the next are written during intake, which a user's template must not be able to hold up."""
    values = {"thread_id": thread, "problems": "\n".join(f"- {one}" for one in repeats), "delivery": _delivery(to)}
    return _fill(built_in("already_killed"), values)


def recovery(thread: str, agent: str, cause: str, memory: str) -> str:
    return _fill(built_in("recovery"), {"thread_id": thread, "agent": agent, "cause": cause, "memory": memory})


def about_item(lab: Lab, state: ThreadState, to: Addressee, template: str, item: Item, values: dict[str, str]) -> str:
    """A prompt that shows one item in full, and in a line each those that it is weighed against."""
    artifact = state.artifact
    attacks = [one for one in artifact.live(CRITIQUES) if one.text("target") == item.id.replace("RT", "framing")]
    others = [one for one in (*artifact.live(HYPOTHESES), *attacks, *artifact.live(TESTS)) if one is not item]
    related = _bullets([f"{one.id} ({one.state or 'open'}): {one.text(one.section.main)}" for one in others], "")
    shown = state.opened.context if item.id == "RT" else _bounded(render_item(item), "cockpit session compile")
    own = {"item_id": item.id, "item": shown, "related": related and f"Also in the artifact:\n\n{related}"}
    return _fill(_template(lab, template), _common(lab, state.id, state.opened, to) | own | values)


def role_brief(lab: Lab | Desk, role: str) -> str:
    return _fill(_template(lab, role), _limits(lab)).strip()


def format_guide(lab: Lab | Desk) -> str:
    return _template(lab, "format").strip()


@cache
def built_in(name: str) -> str:
    return read_template(_BUILT_IN / f"{name}.md")


def _delivery(to: Addressee) -> str:
    if to.outbox is None:
        return "Your final message is recorded as your answer."
    return f"Put your answer in a new .md file in {to.outbox}/. Write it as NAME.tmp, then rename it."


def _limits(lab: Lab | Desk) -> dict[str, str]:
    return {name: str(getattr(lab.settings.lint, name)) for name in ("min_hypotheses", "max_hypotheses")}


def _common(lab: Lab | Desk, thread: str, opened: ThreadOpened, to: Addressee) -> dict[str, str]:
    role = "unified" if opened.unified or to.role is None else to.role
    return _limits(lab) | {
        "agent": to.name,
        "role": "researcher" if role == "unified" else role.replace("_", " "),
        "thread_id": thread,
        "question": opened.question,
        "context": opened.context,
        "excerpt": opened.excerpt.strip(),
        "memory": "",
        "role_brief": role_brief(lab, role) + f"\n\n{_PERSONA_IN_A_ROUND}" * (role in PERSONA_ROLES),
        "format": format_guide(lab),
        "tools": _template(lab, "tools").strip() if to.has_tools else "",
        "delivery": _delivery(to),
    }


def _memory(lab: Lab, thread: str, opened: ThreadOpened, to: Addressee, *, own_work: bool) -> str:
    from cockpit.threads.memory import recall

    notes = recall.for_prompt(lab, to.name, thread, opened, own_work=own_work)
    return notes and f"# What the lab remembers\n\n{notes}"


def _concerns(finding: Violation, state: ThreadState, to: Addressee) -> bool:
    if finding.id[1] == "M" or finding.id in ("IP-P03", "IH-K02", "WS-001"):
        return False
    item = state.artifact.items.get(finding.item or "")
    if finding.id == "WH-005":
        return state.opened.unified or to.role == ROLES[1]
    if item and item.id != "RT" and item.added.message is not None:
        return to.name in (item.added.author, *(stamp.author for stamp in item.sources.values()))
    return state.opened.unified or to.role == _OWNERS.get(finding.id[1])


def _template(lab: Lab | Desk, name: str) -> str:
    folders = (*([lab.root / FOLDER / "templates"] if lab.root else []), places.user_config() / "templates", _BUILT_IN)
    return read_template(next(path for folder in folders for path in sorted(folder.glob(f"{name}.[mM][dD]"))))


def _fill(template: str, values: Mapping[str, str]) -> str:
    """One pass, so that a value which holds `{{…}}` stays text."""

    def value(found: re.Match[str]) -> str:
        if (name := found[2].lower()) not in values:
            known = ", ".join(f"{{{{{name}}}}}" for name in values)
            cause = f"The template that begins {excerpt(template, 40)} holds the unknown {found[0].strip()}."
            raise CockpitError("BAD_TEMPLATE", f"{cause} Use: {known}.")
        return (found[1] or "") + values[name] if values[name] else ""

    return _PLACEHOLDER.sub(value, template)


def _artifact(artifact: Artifact) -> str:
    return _bounded(render_sections(artifact), "cockpit session compile").strip()


def _bounded(text: str, command: str) -> str:
    data = text.encode(errors="replace")
    if len(data) <= _MAX_PART_BYTES:
        return text
    return data[:_MAX_PART_BYTES].decode(errors="ignore") + f"\n\n[Cut here. `{command}` prints all of it.]"


def _bullets(lines: Sequence[str], empty: str) -> str:
    more = [f"… and {len(lines) - _MAX_LINES} more"] if len(lines) > _MAX_LINES else []
    return "\n".join(f"- {' '.join(line.split())[:600]}" for line in (*lines[:_MAX_LINES], *more)) or empty
