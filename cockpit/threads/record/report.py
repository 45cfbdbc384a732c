"""A thread's report, for people who don't use the cockpit: one file of HTML, Markdown or JSON."""

import json
import shlex
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.protocol import tables
from cockpit.protocol.lifecycle import FUNNEL_STATES
from cockpit.protocol.notation import write_table
from cockpit.protocol.status import funnel
from cockpit.threads import review
from cockpit.threads.answers import account, answer, recipe
from cockpit.threads.answers.outputs import command_of
from cockpit.threads.answers.standing import Standing
from cockpit.threads.directory import state_of
from cockpit.threads.editing import interventions
from cockpit.threads.events import ReportExported
from cockpit.threads.findings import evidence, predictions
from cockpit.threads.findings.events import ExperimentCaptured
from cockpit.threads.record import history, proofs

FORMATS = ("html", "md", "json")
REPORT_FORMAT = 1
# Who was prompted when is of no use to a reader.
_BOOKKEEPING = ("prompt.queued", "agent.added", ReportExported.KIND)


@dataclass
class Written:
    path: Path
    proof: Path | None = None
    why_unsigned: str = ""


def gather(lab: Lab, thread: str, name: str = "REPORT") -> dict[str, Any]:
    """Everything that a report says. The HTML is made from this alone. `name` is the report's file's."""
    state, roster = state_of(lab, thread), lab.ledger.fold(Roster)
    by_round = tables.funnel_by_round(state.artifact, [one.number for one in state.rounds])
    names = dict.fromkeys([*(agent.name for agent in roster.on(thread)), *state.merged.contributors])
    standing = Standing(lab, thread)
    return {
        "format": REPORT_FORMAT,
        "thread_id": thread,
        "question": state.artifact.items["RT"].text("statement") if "RT" in state.artifact.items else "",
        **{key: value for key, value in answer.to_json(lab, standing).items() if key in ("outcome", "answer")},
        "account": asdict(account.of(lab, standing, shlex.quote(name))),
        "ledger_seq": lab.ledger.head(),
        "agents": [
            {"name": name, "role": (name in roster.agents and roster.agents[name].roles.get(thread)) or None}
            | roster.specs[name].model_dump(include={"profile", "scripted"})
            for name in names
            if name in roster.specs
        ],
        "artifact": review.document(state).to_json(),
        "lint": review.lint(lab, state).to_json(),
        "funnel": {name: len(items) for name, items in funnel(state.artifact).items()},
        "funnel_by_round": [
            {"round": number, **{name: counts[name] for name in FUNNEL_STATES}} for number, counts in by_round.items()
        ],
        "matrix": [
            {"hypothesis": item.id, "tests": [{"test": test.id, **cell._asdict()} for test, cell in cells]}
            for item, cells in tables.matrix(state.artifact)
        ],
        "runs": _runs(lab, thread),
        "locks": [lock.to_json(state) for lock in predictions.locks(lab, thread).all.values()],
        "evidence": evidence.to_json(lab, thread)["records"],
        "interventions": interventions.listing(state),
        "history": [step.to_json() for step in history.trace(lab, thread) if step.event.kind not in _BOOKKEEPING],
        "recipe": recipe.of(standing).model_dump(),
    }


def _runs(lab: Lab, thread: str) -> list[dict[str, Any]]:
    """Return each run of a test, with the command and the folder that it really had."""
    events = lab.ledger.read(thread=thread, kinds=[ExperimentCaptured.KIND])
    return [
        {"test": result["test_id"], "command": command_of(result), "folder": _shown_folder(lab, result.get("cwd", ""))}
        | {name: result.get(name) for name in ("exit_code", "timed_out", "duration_ms", "copy")}
        for result in (event.body(ExperimentCaptured).result for event in events)
    ]


def _shown_folder(lab: Lab, folder: str) -> str:
    return str(Path(folder).relative_to(lab.root)) if Path(folder).is_relative_to(lab.root) else folder


def render(lab: Lab, thread: str, form: str) -> str:
    return _render(lab, thread, form, gather(lab, thread))


def _render(lab: Lab, thread: str, form: str, data: dict[str, Any]) -> str:
    last_words = (
        f"{proofs.REPORT_MARK}, as of event {data['ledger_seq']}. "
        "To check this file, run cockpit verify on it with its .proof file beside it."
    )
    if form == "json":
        return json.dumps(data, indent=2) + "\n"
    if form != "html":
        return f"{_markdown(lab, thread, data)}\n{last_words}\n"
    from cockpit.threads.record.report_html import to_html

    return to_html(data, last_words)


def write(lab: Lab, thread: str, form: str, path: Path | None, actor: str) -> Written:
    """A lab that can't be written to, or has no key here, still gives its report."""
    path = path or lab.artifacts(thread) / f"report.{form}"
    data = gather(lab, thread, path.name)
    write_whole(path, text := _render(lab, thread, form, data))
    exported = ReportExported(form=form, sha256=proofs.report_digest(text), as_of=data["ledger_seq"])
    try:
        return Written(path, proofs.sign_report(lab, thread, exported, path, actor))
    except (CockpitError, OSError) as error:
        return Written(path, why_unsigned=str(error))


def _markdown(lab: Lab, thread: str, data: dict[str, Any]) -> str:
    states = [name for name in FUNNEL_STATES if any(row[name] for row in data["funnel_by_round"])]
    parts = {
        "Agents": write_table(
            ["Name", "Role", "Run by"],
            [[one["name"], one["role"], "a script" if one["scripted"] else one["profile"]] for one in data["agents"]],
        ),
        "Funnel": write_table(
            ["Round", *states], [[row["round"], *(row[name] for name in states)] for row in data["funnel_by_round"]]
        ),
        "Evidence": ("\n" + evidence.summary(lab, thread)).replace("\n## ", "\n### ").strip(),
        "Runs": write_table(
            ["Test", "Command", "Folder", "Exit"],
            [[one["test"], one["command"], one["folder"], one["exit_code"]] for one in data["runs"]],
        ),
        "History": write_table(
            ["Event", "Time", "By", "What"],
            [[step["seq"], step["time"], step["actor"], step["summary"]] for step in data["history"]],
        ),
    }
    parts["Recipe"] = f"`cockpit session reproduce` reads this.\n\n```json\n{recipe.to_line(data['recipe'])}\n```"
    # The front matter must stay first.
    front, mark, artifact = review.markdown(state_of(lab, thread)).partition("\n---\n")
    opening = account.to_markdown(data["account"], data["question"])
    return f"{front}{mark}\n{opening}{artifact}" + "".join(
        f"\n## {title}\n\n{text or 'None.'}\n" for title, text in parts.items()
    )
