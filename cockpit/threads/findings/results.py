"""An experiment's result: its file format, and the delta that puts it on its test."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import MIB, read_json
from cockpit.lab.tomlfile import describe
from cockpit.protocol.schema import TESTS, short_id
from cockpit.threads.answers.outputs import command_of
from cockpit.threads.editing.changes import delta
from cockpit.threads.findings.shared_format import SharedFormat
from corpus.decoding import unix_lines, without_colours

SCHEMA = "experiment_result_v0.1"
SUBJECT = "DELTA[results]"
_SUMMARY_CHARACTERS = 300
_POSTED_CHARACTERS = 4000


class Result(SharedFormat):
    """The file format, shared with Brenner Bot."""

    schema_version: str = SCHEMA
    result_id: str
    capture_mode: str = "record"
    thread_id: str
    test_id: str
    created_at: str = ""
    cwd: str = ""
    argv: list[str] | None = None
    timeout_seconds: float | None = None
    started_at: str | None = None
    finished_at: str | None = None
    duration_ms: int | None = None
    exit_code: int
    timed_out: bool
    git: dict[str, Any] | None = None
    runtime: dict[str, Any] | None = None
    output_cut: bool = False
    stdout: str = ""
    stderr: str = ""

    @property
    def status(self) -> str:
        """A time-out says nothing about any hypothesis."""
        return "blocked" if self.timed_out else "passed" if self.exit_code == 0 else "failed"

    @property
    def summary(self) -> str:
        last = (_tail(self.stdout).strip() or _tail(self.stderr).strip()).rpartition("\n")[2]
        outcome = "Timed out" if self.timed_out else f"Exit code {self.exit_code}"
        return f"{outcome}: {last[:_SUMMARY_CHARACTERS]}" if last else outcome


def read_result(path: Path) -> tuple[Result, str]:
    """From a result file, or from what `encode` wrote. Also returns the path by which the result is known."""
    data, known_as = read_json(path, 512 * MIB, "a result"), str(path)
    if isinstance(data, dict) and isinstance(data.get("result"), dict):
        data, known_as = data["result"], str(data.get("result_path", path))
    found = re.fullmatch(
        r"experiment_result_v(\d{1,9})\.(\d{1,9})", str(data.get("schema_version")) if isinstance(data, dict) else ""
    )
    if found and (int(found[1]), int(found[2])) > (0, 1):
        raise NewerFormat(str(path), found[0], SCHEMA)
    try:
        return Result.model_validate(data), known_as
    except ValidationError as error:
        location, problem = describe(error, Result)
        raise CockpitError("BAD_RESULT", f"{path}: {'.'.join(map(str, location)) or 'it'} {problem}.") from error


def encode(result: Result, path: str) -> dict[str, Any]:
    """The delta that puts a result on its test, and the message that carries it. No hypothesis changes."""
    last_run = {
        "result_id": result.result_id,
        "result_path": path,
        "run_at": result.started_at or result.created_at,
        "exit_code": result.exit_code,
        "timed_out": result.timed_out,
        **({} if result.duration_ms is None else {"duration_ms": result.duration_ms}),
        **({"command": command_of(result.model_dump(include={"argv"})), "cwd": result.cwd} if result.argv else {}),
        "summary": result.summary,
    }
    target = short_id(result.test_id) or result.test_id
    edit = delta("EDIT", TESTS, target, {"test_id": result.test_id, "status": result.status, "last_run": last_run})
    tails = {"stdout": _tail(result.stdout), "stderr": _tail(result.stderr)}
    # Quoted, so that nothing which a program printed can be read as a delta.
    quoted = [
        f"The end of its {name}:\n\n" + "".join(f"> {line}\n" for line in text.splitlines())
        for name, text in tails.items()
        if text.strip()
    ]
    body = [
        f"{result.test_id} was run, and its status is {result.status}.\n",
        *quoted,
        f"```delta\n{json.dumps(edit, indent=2)}\n```\n",
    ]
    return {
        "subject": f"{SUBJECT}: {result.test_id} {result.status}",
        "delta": edit,
        "markdown": "\n".join(body),
        "result": result.model_dump() | tails,
        "result_path": path,
    }


def _tail(output: str) -> str:
    """As a person would read it. The result file keeps the bytes."""
    return unix_lines(without_colours(output[-_POSTED_CHARACTERS:]))
