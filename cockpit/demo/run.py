"""Sets the demo up: as an inquiry that runs by itself, or as a thread for the operator to run by hand."""

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

from cockpit.agents import supervision
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.instruments import information
from cockpit.lab.corpus import library
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.schema import HYPOTHESES
from cockpit.sandbox.probing import probe
from cockpit.threads import rounds, sessions, staffing
from cockpit.threads.answers import control, permits
from cockpit.threads.answers.events import Terms
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.events import ThreadOpened
from cockpit.threads.findings import evidence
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

Say = Callable[[str], None]


class Ending(NamedTuple):
    score: str
    data: dict[str, Any]


class _Stopped(Exception):
    pass


class Demo:
    """A context: the agents run inside it. `pace` is 0 for full speed, and 1 for a person to follow."""

    def __init__(self, folder: str | None, *, pace: float, by_hand: bool = False, keep_agents: bool = False) -> None:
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
        self._pace, self._by_hand, self._keep_agents = pace, by_hand, keep_agents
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
        try:
            self._start_by_hand(members) if self._by_hand else self._ask(members)
        except BaseException:
            supervision.shut_down(lab)
            raise
        return self

    def _ask(self, members: list[Member]) -> None:
        opened = ThreadOpened(question=QUESTION, context=_CONTEXT, unified=True)
        terms = Terms(check="python3 -S check.py", guard="python3 -S -m unittest", keep_agents=bool(self._pace))
        # So that `python3` is one that the demo is known to run on.
        variables = dict(os.environ) | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
        }
        control.start(self.lab, self.thread, opened, members, terms, OPERATOR, self.lab.root, variables)

    def _start_by_hand(self, members: list[Member]) -> None:
        lab, line = self.lab, "for amount in pool.map(lambda invoice: float(amounts[invoice]), unique):"
        opened = ThreadOpened(
            question=QUESTION, context=_CONTEXT, excerpt=f"EV-001#E1 — the loop in total.py: `{line}`"
        )
        sessions.start(lab, self.thread, opened, members, OPERATOR)
        record = evidence.add(
            lab, self.thread, OPERATOR, type="code_artifact", title="total.py", source="file:total.py"
        )
        evidence.add_excerpt(lab, self.thread, OPERATOR, record.id, text=line, verbatim=True, location="total()")

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        if not self._keep_agents:
            staffing.shut_down(self.lab, OPERATOR)

    def approve_own_commands(self, say: Say) -> None:
        """Where there is no sandbox, approve the demo's commands, which are fixed. It opens the lab for itself."""
        if not (problem := probe()):
            return
        say(f"{problem} The demo's own commands run without one.")
        lab = Lab(self.lab.root)
        while not self._stop.wait(0.05) and state_of(lab, self.thread).asking:
            for request in permits.pending(lab, lab.ledger.fold(Roster).on(self.thread)):
                permits.answer(lab, request.id, "yes", OPERATOR)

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
                self._until(lab, done)
            say(f"Published. {self.ending(lab).score}. That is the whole job; {{quit}} quits.")
        except _Stopped:
            return

    def ending(self, lab: Lab) -> Ending:
        state = state_of(lab, self.thread)
        found, ranking = scoring.scorecard(lab, state), information.rank(planning.contest(lab, state))
        data = {"score": found.score.to_json(), "next_test": ranking.to_json()["next"]}
        return Ending(score_sheets.headline(found), data)

    def _until(self, lab: Lab, done: Callable[[ThreadState], bool]) -> None:
        while not done(state_of(lab, self.thread)):
            if self._stop.wait(0.1):
                raise _Stopped
            supervision.ensure_running(lab)


def _has_kill(state: ThreadState) -> bool:
    return any(item.killed for item in state.artifact.section(HYPOTHESES))


def _project_files() -> list[Path]:
    return [path for path in (_HERE / "project").iterdir() if path.is_file()]
