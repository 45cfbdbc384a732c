"""Experiments: capturing a result, putting it on its test, and posting it to the group."""

import json
import platform
import re
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.ledger.events import timestamp
from cockpit.mail.messages import Message
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import as_new_result
from cockpit.protocol.schema import TESTS, session_in, short_id
from cockpit.sandbox.processes import CUT_MARK, MAX_OUTPUT_BYTES, Ran, run_command
from cockpit.threads.answers import by_hand, verdicts
from cockpit.threads.answers.events import TestJudged
from cockpit.threads.answers.inquiry import Judgements
from cockpit.threads.answers.outputs import verdict_lines
from cockpit.threads.directory import open_state, session_names, state_of
from cockpit.threads.editing.changes import Author, change, find_item
from cockpit.threads.findings.events import ExperimentCaptured, ExperimentOutput
from cockpit.threads.findings.results import Result, encode
from cockpit.threads.findings.sharing import share
from corpus.decoding import decode
from corpus.errors import Unreadable

DEFAULT_TIMEOUT = 900


@dataclass
class Captured:
    result: Result
    path: Path
    # False if the thread has no live test with that id to take the result.
    applied: bool
    # None if the test has no conditions.
    judged: TestJudged | None = None
    killed: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        """Return what the run showed, in a line. A void run is never said to have passed."""
        result = self.result
        if self.judged is None:
            return f"{result.test_id} {result.status}. {result.summary}"
        kills = [f"Killed {', '.join(self.killed)}."] if self.killed else []
        return " ".join([f"{result.test_id}.", *(verdict_lines(self.judged) or ["Its control held."]), *kills])


def proposed_command(lab: Lab, thread: str, test_id: str) -> tuple[str, str]:
    """The shell command that a test proposes, and who wrote it."""
    test = find_item(open_state(lab, thread), test_id, TESTS)
    if not test.text("command"):
        fix = f"Give one: `cockpit experiment run --test-id {test.id} -- COMMAND`."
        raise CockpitError("NO_COMMAND", f"{test.id} proposes no command. {fix}")
    return test.text("command"), test.sources.get("command", test.added).author


def run_proposed(lab: Lab, thread: str, actor: str, test_id: str, approved: str, **options: Any) -> Captured:
    """`approved` is the command as the operator read it. If it has changed since, nothing runs."""
    if lab.ledger.fold(Roster).find(actor):
        raise Refused("OPERATOR_ONLY", "A proposed command runs only on the operator's word. Ask the operator.")
    if proposed_command(lab, thread, test_id)[0] != approved:
        raise Refused("COMMAND_CHANGED", f"{test_id}'s command has just changed, so it was not run. Read it again.")
    return run(lab, thread, actor, test_id, ["/bin/sh", "-c", approved], **options)


def run(
    lab: Lab,
    thread: str,
    actor: str,
    test_id: str,
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    out: Path | None = None,
    stop: threading.Event | None = None,
    repeats: int | None = None,
) -> Captured:
    test_id, cwd = _test_id(lab, thread, test_id), (cwd or lab.root).resolve()
    as_run = state_of(lab, thread).artifact.items.get(test_id)
    git, started_at, start = _git_state(cwd), timestamp(), time.monotonic()
    ran = run_command(argv, cwd, timeout, stop)
    result = Result(
        **_identity(thread, test_id, cwd, "run"),
        argv=list(argv),
        timeout_seconds=timeout,
        started_at=started_at,
        finished_at=timestamp(),
        duration_ms=round((time.monotonic() - start) * 1000),
        exit_code=ran.exit_code,
        timed_out=ran.timed_out,
        git=git,
        output_cut=ran.cut,
        stdout=ran.stdout,
        stderr=ran.stderr,
    )
    return _keep(lab, actor, result, out, repeats, as_run)


def copy(lab: Lab, thread: str, actor: str, test_id: str, earlier: Result, *, repeats: int) -> Captured:
    """Another thread's result, as a record in this one. Nothing is run."""
    identity = _identity(thread, test_id, Path(earlier.cwd), "record")
    del identity["runtime"]
    return _keep(lab, actor, earlier.model_copy(update=identity), None, repeats)


def record(
    lab: Lab,
    thread: str,
    actor: str,
    test_id: str,
    *,
    cwd: Path,
    out: Path | None,
    stdout: str,
    stderr: str,
    **facts: Any,
) -> Captured:
    """For an experiment that was run elsewhere. `facts` are fields of Result."""
    identity = _identity(thread, _test_id(lab, thread, test_id), cwd.resolve(), "record")
    cut = stdout.endswith(CUT_MARK) or stderr.endswith(CUT_MARK)
    return _keep(
        lab, actor, Result(**identity, **facts, git=_git_state(cwd), output_cut=cut, stdout=stdout, stderr=stderr), out
    )


def read_output(path: Path) -> str:
    """A log may hold anything, so what can't be decoded is replaced and never refused."""
    with path.open("rb") as file:
        data, mark = file.read(MAX_OUTPUT_BYTES), CUT_MARK if file.read(1) else ""
    try:
        return (data.decode(errors="replace") if mark else decode(data)) + mark
    except Unreadable:
        return data.decode(errors="replace")


def post(lab: Lab, thread: str, actor: str, result: Result, path: str, to: Sequence[str]) -> Message:
    """Put the result on its test, if it is not there yet, and tell the agents."""
    encoded = encode(result, path)
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        if not state.artifact.section(TESTS):
            return share(lab, thread, to, encoded["subject"], encoded["markdown"], actor)
        test = find_item(state, result.test_id, TESTS)
        if test.mapping("last_run").get("result_id") != result.result_id:
            _put_on_test(lab, thread, actor, test, encoded["delta"])
        ask = "That delta is already merged. If the result refutes a hypothesis, say so with a KILL."
        judged = lab.ledger.fold(Judgements, thread).latest.get(test.id)
        if judged and judged.basis == result.result_id:
            lines = "".join(f"- {line}\n" for line in verdict_lines(judged))
            ask = (
                f"That delta is already merged. The cockpit has judged the run, and killed what it refutes:\n\n{lines}"
            )
        return share(lab, thread, to, encoded["subject"], f"{encoded['markdown']}\n{ask}", actor)


def _git_state(cwd: Path) -> dict[str, Any] | None:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=cwd, stderr=subprocess.DEVNULL, timeout=30).decode(
            errors="replace"
        )

    try:
        sha, changed = git("rev-parse", "HEAD").strip(), git("status", "--porcelain").splitlines()
    except (OSError, subprocess.SubprocessError):
        return None
    return {"sha": sha, "dirty": bool(changed), "status_porcelain": changed[:1000]}


def _identity(thread: str, test_id: str, cwd: Path, mode: str) -> dict[str, Any]:
    own = {"result_id": str(uuid.uuid4()), "capture_mode": mode, "thread_id": thread, "test_id": test_id}
    return own | {
        "created_at": timestamp(),
        "cwd": str(cwd),
        "runtime": {"platform": sys.platform, "arch": platform.machine()},
    }


def _test_id(lab: Lab, thread: str, written: str) -> str:
    """Before the artifact has any test, one may be run under any id. After that, an unknown id is a slip."""
    if (state := open_state(lab, thread)).artifact.section(TESTS):
        return find_item(state, written, TESTS).id
    if not (test_id := short_id(written) or "").startswith(TESTS.prefix):
        raise CockpitError("UNKNOWN_ITEM", f"{written!r} is not a test's id. Give one such as T1.")
    if session_in(written).casefold() not in ("", *session_names(thread)):
        raise CockpitError("UNKNOWN_ITEM", f"{written} belongs to another thread than {thread}. Name that thread.")
    return test_id


def _put_on_test(lab: Lab, thread: str, actor: str, test: Item, edit: dict[str, Any]) -> None:
    change(lab, thread, Author(actor), [edit | {"payload": as_new_result(test, edit["payload"])}], routine=True)


def keep_run(lab: Lab, thread: str, actor: str, test_id: str, ran: Ran, *, cwd: Path, **facts: Any) -> int:
    """Keep a run that an inquiry made, and return the event that holds its output. `facts` are fields of Result."""
    result = Result(
        **_identity(thread, test_id, cwd, "run"),
        **facts,
        duration_ms=round(ran.seconds * 1000),
        exit_code=ran.exit_code,
        timed_out=ran.timed_out,
        output_cut=ran.cut,
        stdout=ran.stdout,
        stderr=ran.stderr,
    )
    return _store(lab, actor, result, _write(lab, result), None)


def _keep(
    lab: Lab, actor: str, result: Result, out: Path | None, repeats: int | None = None, as_run: Item | None = None
) -> Captured:
    """Keep a result, put it on its test and judge it. `as_run` is the test as it stood when the run began."""
    thread, path = result.thread_id, _write(lab, result)
    with lab.ledger.transaction():
        output_seq = _store(lab, actor, result, path, repeats)
        captured = Captured(result, out or path, (test := _live_test(lab, result)) is not None)
        # An agent's own account of a run is no verdict.
        if test and lab.ledger.fold(Roster).find(actor) is None:
            captured.judged = by_hand.judge(lab, as_run or test, result, output_seq)
            captured.killed = verdicts.record(lab, thread, captured.judged) if captured.judged else []
    if out:
        write_whole(out, path.read_bytes())
    return captured


def _write(lab: Lab, result: Result) -> Path:
    """Write a result's file. It comes before the events: a long run must not be lost to a ledger that is busy."""
    name = f"{re.sub('[-:.]', '', result.created_at)}_{result.result_id}.json"
    path = lab.artifacts(result.thread_id) / "experiments" / result.test_id / name
    write_whole(path, json.dumps(result.model_dump(), indent=2, ensure_ascii=False) + "\n")
    return path


def _store(lab: Lab, actor: str, result: Result, path: Path, repeats: int | None) -> int:
    """Record a result, and put it on its test if that is alive. Returns the event that holds its output."""
    thread, known_as = result.thread_id, str(path.relative_to(lab.root))
    with lab.ledger.transaction():
        output = lab.ledger.append(
            ExperimentOutput(stdout=result.stdout, stderr=result.stderr), actor=actor, thread=thread
        )
        facts = result.model_dump(exclude={"stdout", "stderr"})
        captured = ExperimentCaptured(result=facts, output_seq=output.seq, path=known_as, repeats=repeats)
        lab.ledger.append(captured, actor=actor, thread=thread)
        if test := _live_test(lab, result):
            _put_on_test(lab, thread, actor, test, encode(result, known_as)["delta"])
    return output.seq


def _live_test(lab: Lab, result: Result) -> Item | None:
    state = state_of(lab, result.thread_id)
    test = state.artifact.items.get(result.test_id)
    return test if test and not test.killed and not state.closed else None
