"""Sets the demo up, and plays the operator's part in it."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

from cockpit.agents import supervision
from cockpit.agents.roster import Roster
from cockpit.demo.script import INPUT, ORDER, RACE
from cockpit.errors import CockpitError, Refused
from cockpit.instruments import information
from cockpit.lab.corpus import library
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads import rounds, sessions, staffing
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author
from cockpit.threads.events import ThreadOpened
from cockpit.threads.findings import evidence, experiments, predictions
from cockpit.threads.judging import planning, score_sheets, scoring
from cockpit.threads.opening import suggest_id
from cockpit.threads.roles import ROLES
from cockpit.threads.roster_file import Member
from cockpit.threads.state import ThreadState
from panes.tmux import Tmux

QUESTION = "Why does total.py print a different total on each run, from the same invoices?"
_CONTEXT = "It adds 2,000 amounts with a pool of four workers. The totals differ in their last digits."
_HERE = Path(__file__).parent
_NAMES = ("BlueLake", "RedForest", "GreenValley")
_STEP_SECONDS = 45

Say = Callable[[str], None]


class Ending(NamedTuple):
    score: str
    next_test: str
    data: dict[str, Any]


class _Stopped(Exception):
    pass


class Demo:
    """A context: the agents run inside it. `pace` is 0 for full speed, and 1 for a person to follow."""

    def __init__(self, folder: str | None, *, pace: float, keep_agents: bool = False) -> None:
        Tmux(Path("/nonexistent")).require_version()
        root = Path(os.path.expanduser(folder or tempfile.mkdtemp(prefix="cockpit-demo-"))).resolve()
        taken = [source.name for source in _project_files() if (root / source.name).exists()]
        in_use = CockpitError("LAB_IN_USE", f"{root} already holds a thread or the demo's files. Name a new folder.")
        if taken or (root / "invoices.csv").exists():
            raise in_use
        self.lab = Lab.create(root, scratch=not folder)
        if self.lab.ledger.fold(Directory).threads:
            shared = f"The lab in {self.lab.home.url} has threads of its own. Run the demo without --lab."
            raise CockpitError("LAB_IN_USE", shared) if self.lab.home.url else in_use
        self.thread = suggest_id(self.lab, "flaky total")
        self._pace, self._keep_agents = pace, keep_agents
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        lab = self.lab
        for source in _project_files():
            shutil.copyfile(source, lab.root / source.name)
        (lab.root / "invoices.csv").write_text(
            "".join(f"INV-{n:04d},{n * 7919 % 999_883 / 100 + 1:.2f}\n" for n in range(2000))
        )
        (lab.folder / "profiles").mkdir(exist_ok=True)
        shutil.copyfile(_HERE / "scripted.toml", lab.folder / "profiles" / "scripted.toml")
        library.add(lab, [lab.root / "notes.md", lab.root / "total.py"], OPERATOR)
        command = [sys.executable, "-P", "-m", "cockpit.demo.agent", str(self._pace)]
        members = [
            Member(name=name, profile="scripted", role=role, command=command, scripted=True)
            for name, role in zip(_NAMES, ROLES, strict=True)
        ]
        line = "for amount in pool.map(lambda invoice: float(amounts[invoice]), unique):"
        opened = ThreadOpened(
            question=QUESTION, context=_CONTEXT, excerpt=f"EV-001#E1 — the loop in total.py: `{line}`"
        )
        try:
            sessions.start(lab, self.thread, opened, members, OPERATOR)
            record = evidence.add(
                lab, self.thread, OPERATOR, type="code_artifact", title="total.py", source="file:total.py"
            )
            evidence.add_excerpt(lab, self.thread, OPERATOR, record.id, text=line, verbatim=True, location="total()")
        except BaseException:
            supervision.shut_down(lab)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        if not self._keep_agents:
            staffing.shut_down(self.lab, OPERATOR)

    def drive(self, say: Say) -> None:
        """Take the investigation to its end. It may run on any thread, so it opens the lab for itself."""
        try:
            self._drive(Lab(self.lab.root), say)
        except _Stopped:
            return

    def hints(self, say: Say) -> None:
        """Say what the operator could do next, and leave the doing to them."""
        lab = Lab(self.lab.root)
        steps: list[tuple[str, Callable[[ThreadState], bool]]] = [
            ("The scripted agents are answering their kickoffs.", lambda state: rounds.is_done(lab, state)),
            (
                "All three have answered. Press {advance} for the next round.",
                lambda state: "T1" in state.artifact.items,
            ),
            ("There are tests now. Press {run_test} to run T1 and share its result.", _has_kill),
            (
                "A hypothesis is dead. Press {review} to review, and {publish} to publish.",
                lambda state: bool(state.versions),
            ),
        ]
        try:
            for hint, done in steps:
                say(hint)
                self._until(lab, done, seconds=float("inf"))
            say(f"Published. {self.ending(lab).score}. That is the whole job; {{quit}} quits.")
        except _Stopped:
            return

    def _drive(self, lab: Lab, say: Say) -> None:
        thread, me = self.thread, Author(OPERATOR)
        say("Round 1: three scripted agents answer their kickoffs.")
        self._until(lab, lambda state: rounds.is_done(lab, state))
        say("One near miss was repaired; one bad delta went back to its author.")
        self._pause(3)
        if state_of(lab, thread).round.number == 1:
            rounds.advance(lab, thread, OPERATOR)
        say("Round 2: each role gets the artifact and its own lint findings.")
        state = self._until(lab, lambda state: rounds.is_done(lab, state))
        ids = {item.text("name"): item.id for item in state.artifact.section(HYPOTHESES)}
        lock = predictions.lock(lab, thread, OPERATOR, "T1", ids[ORDER], probability=0.8, text="", kind="qualitative")
        say(f"A prediction is locked before the evidence: {lock.locked.text}, at 80%.")
        self._pause(3)
        proposed, _ = experiments.proposed_command(lab, thread, "T1")
        captured = experiments.run_proposed(lab, thread, OPERATOR, "T1", proposed)
        say(f"T1 really ran, with one worker. {captured.result.summary}")
        self._pause(3)
        experiments.post(lab, thread, OPERATOR, captured.result, str(captured.path), ["adversarial_critic"])
        state = self._until(lab, _has_kill)
        killed = {item.id for item in state.artifact.section(HYPOTHESES) if item.killed}
        # On T1, the changing input predicts what the order of addition does.
        for name, like in ((RACE, RACE), (ORDER, ORDER), (INPUT, ORDER)):
            lifecycles.bind(lab, thread, me, "T1", ids[name], matched=ids[like] not in killed)
        predictions.reveal(lab, thread, OPERATOR, lock.locked.id, None, "")
        published = sessions.publish(lab, thread, OPERATOR)
        done = f"{', '.join(sorted(killed))} is killed, and v{published.version} is published"
        if self._pace:
            say(f"{done}. {self.ending(lab).score}. Try {{review}}, {{broadcast}} and {{help}}")
        else:
            say(f"{done}: {published.path}")

    def ending(self, lab: Lab) -> Ending:
        state = state_of(lab, self.thread)
        found, ranking = scoring.scorecard(lab, state), information.rank(planning.contest(lab, state))
        data = {"score": found.score.to_json(), "next_test": ranking.to_json()["next"]}
        return Ending(score_sheets.headline(found), ranking.headline, data)

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(seconds * self._pace):
            raise _Stopped

    def _until(self, lab: Lab, done: Callable[[ThreadState], bool], seconds: float = _STEP_SECONDS) -> ThreadState:
        deadline = time.monotonic() + seconds
        while not done(state := state_of(lab, self.thread)):
            if self._stop.wait(0.1):
                raise _Stopped
            if time.monotonic() > deadline:
                names = ", ".join(agent.name for agent in lab.ledger.fold(Roster).on(self.thread))
                raise Refused(
                    "DEMO_STUCK",
                    f"The demo's agents ({names}) stopped answering. Run `cockpit doctor --lab {lab.root}`.",
                )
            supervision.ensure_running(lab)
        return state


def _has_kill(state: ThreadState) -> bool:
    return any(item.killed for item in state.artifact.section(HYPOTHESES))


def _project_files() -> list[Path]:
    return [path for path in (_HERE / "project").iterdir() if path.is_file()]
