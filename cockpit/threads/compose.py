"""Writes the prompts that the cockpit sends, from templates that a lab or a user may replace."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.files import MIB, read_text, write_whole
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.settings import Settings
from cockpit.protocol import terms
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.deltas import Rejection, excerpt
from cockpit.protocol.lint.folding import Folded, fold
from cockpit.protocol.outline import changes, outline
from cockpit.protocol.render import render_item, render_sections
from cockpit.protocol.schema import CRITIQUES, HYPOTHESES, TESTS
from cockpit.protocol.status import is_solved
from cockpit.threads import review, round_tasks
from cockpit.threads.answers.outputs import runs_since
from cockpit.threads.events import ThreadOpened
from cockpit.threads.findings import evidence
from cockpit.threads.roles import PERSONA_ROLES
from cockpit.threads.state import ThreadState
from corpus.decoding import unix_lines

FAULTS_OF_A_PROMPT = ("BAD_TEMPLATE", "UNREADABLE", "TOO_LARGE")
_PERSONA_IN_A_ROUND = "In a round, ADD what you find as critiques, tests and assumptions."
_PLACEHOLDER = re.compile(r"(\n\n)?\{\{\s*(\w+)\s*\}\}")
_BUILT_IN = Path(__file__).with_name("templates")
_MAX_PART_BYTES = 200_000
_MAX_LINES = 60
# A usual prompt stays under 8 KB, beside the output of runs. This leaves room for rules that are added to it.
_PROMPT_BYTES = 7400
_EVIDENCE_BYTES = 1500
# The whole artifact, as the latest prompt left it. Nothing from a round that is still blind goes into it.
DRAFT_FILE = "draft.md"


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
    needed = ("question", "context", "excerpt", "memory", "role_brief", "format", "tools", "delivery")
    template = _with(opened.template or _template(lab, "kickoff"), *needed)
    memory = _memory(lab, thread, opened, to, own_work=False) if isinstance(lab, Lab) else ""
    return _fill(template, _common(lab, thread, opened, to) | {"memory": memory})


def next_round(lab: Lab, state: ThreadState, to: Addressee, note: str) -> str:
    """Return the prompt for a round that has been opened: what is new, and what is asked."""
    seen, since = state.seen_by(to.name), _last_round(state)
    before = seen.merge_only(lambda step: step.stamp.seq < since or step.seed).artifact
    own = [one for one in review.lint(lab, seen).violations if round_tasks.concerns(one, seen, to.name, to.role)]
    findings = fold(own)
    # Once there is an answer, a remark on form is not worth an agent's turn.
    pressing = [line for line in findings if line.first.severity != "info"] if is_solved(seen.artifact) else findings
    pack, show_pack = evidence.summary(lab, state.id), f"cat {lab.artifacts(state.id) / 'evidence.json'}"
    values = _common(lab, state.id, state.opened, to) | {
        "round": str(state.round.number),
        "note": note and f"From the operator: {note}",
        "changes": _bullets(changes(before, seen.artifact), "Nothing in the artifact."),
        "runs": _runs(lab, state),
        "task": _bullets(round_tasks.tasks(seen, to.name, to.role), ""),
        "twins": round_tasks.likely_twins(seen),
        "findings": _findings(findings) or "None.",
        "lint": f"Mend these lint findings too:\n\n{_findings(pressing)}" if pressing else "",
        "evidence": pack and f"# Evidence\n\n{_bounded(pack, 'cockpit evidence render')}",
        "evidence_in_brief": pack and f"# Evidence\n\n{_bounded(pack, show_pack, _EVIDENCE_BYTES)}",
    }
    template = _with(_template(lab, "round"), "runs", "twins")
    asked = "\n".join(values[name] for name in ("changes", "task", "twins"))
    fixes = " ".join(line.first.fix for line in pressing)
    return _around_artifact(lab, state, to, template, values, (asked, fixes), "# Where things stand\n\n")


def repair(
    lab: Lab, state: ThreadState, to: Addressee, message: int, applied: int, rejected: Sequence[Rejection]
) -> str:
    problems = [f"Line {found.line}, {found.code}: {found.message}. Fix: {found.fix}" for found in rejected]
    values = {"message": str(message), "applied": str(applied or "none"), "problems": _bullets(problems, "")}
    values["terms"] = terms.defined("", " ".join(one for one in problems if "ILLEGAL_MOVE" in one))
    try:
        return _fill(_template(lab, "repair"), _common(lab, state.id, state.opened, to) | values)
    except CockpitError:
        # This is written as the message enters the ledger, which a user's broken template must not hold up.
        return _fill(built_in("repair"), values | {"thread_id": state.id, "delivery": delivery(to)})


def brief(lab: Lab, state: ThreadState, to: Addressee, *, wants_answer: bool) -> str:
    """Return the prompt for an agent that joins midway, changes role, or has lost its conversation."""
    note = (
        "Now give your deltas for this round."
        if wants_answer
        else "No deltas are needed yet. Wait for the next prompt."
    )
    values = _common(lab, state.id, state.opened, to) | {
        "round": str(state.round.number),
        "note": note,
        "runs": _runs(lab, state),
        "memory": _memory(lab, state.id, state.opened, to, own_work=True),
    }
    template = _with(_template(lab, "brief"), "role_brief", "format", "memory")
    return _around_artifact(lab, state, to, template, values, ("", ""), "")


def already_killed(thread: str, to: Addressee, repeats: Sequence[str]) -> str:
    """This and the next are written during intake, which a user's template must not be able to hold up."""
    values = {"thread_id": thread, "problems": "\n".join(f"- {one}" for one in repeats), "delivery": delivery(to)}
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


def delivery(to: Addressee) -> str:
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
        "delivery": delivery(to),
    }


def _memory(lab: Lab, thread: str, opened: ThreadOpened, to: Addressee, *, own_work: bool) -> str:
    from cockpit.threads.memory import recall

    notes = recall.for_prompt(lab, to.name, thread, opened, own_work=own_work)
    return notes and f"# What the lab remembers\n\n{notes}"


def _around_artifact(
    lab: Lab,
    state: ThreadState,
    to: Addressee,
    template: str,
    values: dict[str, str],
    named: tuple[str, str],
    heading: str,
) -> str:
    """Fill a template, with as full an outline as there is room for. `named` are the texts whose terms it defines."""
    artifact = state.seen_by(to.name).artifact
    values = values | {
        "artifact": _artifact(artifact) if "artifact" in _placeholders(template) else "",
        "terms": terms.defined(f"{named[0]}\n{outline(artifact, 0)}", named[1]),
        "where": whole_artifact(lab, state, to),
        "outline": "",
    }
    room = _PROMPT_BYTES - len(_fill(template, values | {"runs": ""}).encode(errors="replace"))
    return _fill(template, values | {"outline": heading + (outline(artifact, room) or "There is no hypothesis yet.")})


def whole_artifact(lab: Lab, state: ThreadState, to: Addressee) -> str:
    """Write the artifact to its draft file, and return the sentence that tells an agent where to read it."""
    _write_draft(lab, state, path := lab.artifacts(state.id) / DRAFT_FILE)
    tool = "Call `read_artifact` for the whole artifact, or read" if to.has_tools else "The whole artifact is in"
    return f"{tool} {path}."


def _write_draft(lab: Lab, state: ThreadState, path: Path) -> None:
    text = render_sections(state.seen_by(None).artifact)

    def write() -> None:
        # The prompt is queued by now, and the tool and `session compile` give the same text.
        with suppress(OSError):
            write_whole(path, text)

    # If the transaction fails, the round that it would have revealed is still blind.
    with lab.ledger.transaction():
        lab.ledger.after_commit(write)


def _last_round(state: ThreadState) -> int:
    return state.rounds[-2].seq if len(state.rounds) > 1 else 0


def _runs(lab: Lab, state: ThreadState) -> str:
    # A run in a round that is still blind may be of a rival's test.
    if state.round.sealed and runs_since(lab, state.id, state.round.seq):
        return ""
    shown = runs_since(lab, state.id, _last_round(state))
    return shown and f"# What was run\n\n{shown}"


def _findings(findings: Sequence[Folded]) -> str:
    return _bullets([f"{found.id}: {message}. {found.fix}" for found, message in findings], "")


def _placeholders(template: str) -> set[str]:
    return {found[2].lower() for found in _PLACEHOLDER.finditer(template)}


def _with(template: str, *needed: str) -> str:
    """Return a template with these placeholders added, so that a user's need only say what is its own."""
    missing = [name for name in needed if name not in _placeholders(template)]
    return template.rstrip("\n") + "".join(f"\n\n{{{{{name}}}}}" for name in missing) + "\n"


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


def _bounded(text: str, command: str, size: int = _MAX_PART_BYTES) -> str:
    data = text.encode(errors="replace")
    if len(data) <= size:
        return text
    return data[:size].decode(errors="ignore") + f"\n\n[Cut here. `{command}` prints all of it.]"


def _bullets(lines: Sequence[str], empty: str) -> str:
    more = [f"… and {len(lines) - _MAX_LINES} more"] if len(lines) > _MAX_LINES else []
    return "\n".join(f"- {' '.join(line.split())[:600]}" for line in (*lines[:_MAX_LINES], *more)) or empty
