"""Works out threads' figures for the leaderboard. With many to do, a second process starts from the other end."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from cockpit.agents.roster import Roster
from cockpit.lab import passwords
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.threads.findings.evidence import Pack
from cockpit.threads.judging.marking import judge
from cockpit.threads.state import ThreadState

# Fewer are done before another process has started.
WORTH_SHARING = 200


class Standing(BaseModel):
    """A thread's figures. They hold no free text, so there is nothing in them to redact."""

    total: int
    failed_gates: list[str]
    # Agent, role, points, maximum, and whether it failed a gate.
    agents: list[tuple[str, str, float, float, bool]]


class _WithPack(ThreadState):
    """Two folds for one question to the store."""

    READS = (*ThreadState.READS, *Pack.READS)

    def __init__(self) -> None:
        super().__init__()
        self.pack = Pack()

    def apply(self, event: Event, body: Any) -> None:
        if type(body) in Pack.READS:
            self.pack.apply(event, body)
        else:
            super().apply(event, body)


_LINE = TypeAdapter(tuple[str, Standing])


def work_out(lab: Lab, threads: Sequence[str], head: int) -> dict[str, Standing]:
    """Nothing waits for the second process, so if it is slow or fails this one does it all."""
    found: dict[str, Standing] = {}
    with _second_process(lab, threads, head) as arrived:
        for thread, standing in _in_turn(lab, threads, head):
            found[thread] = standing
            found.update(arrived())
            if len(found) == len(threads):
                break
    return found


def _in_turn(lab: Lab, threads: Sequence[str], head: int) -> Iterator[tuple[str, Standing]]:
    """The folds are not kept, so a thousand threads take the memory of one."""
    ledger, roles = lab.ledger, dict[str, dict[str, str | None]]()
    catalogue = ledger.fold(Catalogue)
    for agent in ledger.fold(Roster).agents.values():
        for thread, role in agent.roles.items():
            roles.setdefault(thread, {})[agent.name] = role
    for thread in threads:
        state = ledger.fold_until(_WithPack, thread, head)
        found = judge(lab.root, state, state.pack, catalogue, roles.get(thread, {}))
        rated = ((card, card.maximum) for card in found.cards if card.role)
        agents = [(card.agent, card.role, card.points, most, bool(card.faults)) for card, most in rated if most]
        yield thread, Standing(total=found.score.total, failed_gates=found.failed_gates, agents=agents)


@contextmanager
def _second_process(lab: Lab, threads: Sequence[str], head: int) -> Iterator[Callable[[], list[tuple[str, Standing]]]]:
    """Gives a function that returns what it has finished since the last call."""
    with ExitStack() as stack:
        pipe, unfinished = None, b""
        # What this transaction has written, another process can't see.
        if len(threads) >= WORTH_SHARING and (os.cpu_count() or 1) > 1 and not lab.ledger.has_uncommitted:
            with suppress(OSError), tempfile.TemporaryFile() as names:
                names.write("\n".join(reversed(threads)).encode())
                names.seek(0)
                argv = [sys.executable, "-P", "-m", __name__, str(lab.root), str(head)]
                env = os.environ | passwords.withdrawn()
                process = subprocess.Popen(
                    argv, stdin=names, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env
                )
                stack.enter_context(process)
                stack.callback(process.kill)
                assert process.stdout is not None
                os.set_blocking(pipe := process.stdout.fileno(), False)

        def arrived() -> list[tuple[str, Standing]]:
            nonlocal unfinished
            try:
                *lines, unfinished = (unfinished + (b"" if pipe is None else os.read(pipe, 1 << 16))).split(b"\n")
                return [_LINE.validate_json(line) for line in lines]
            except (BlockingIOError, ValueError):
                return []

        yield arrived


if __name__ == "__main__":
    for line in _in_turn(Lab(Path(sys.argv[1])), sys.stdin.read().split(), int(sys.argv[2])):
        os.write(sys.stdout.fileno(), _LINE.dump_json(line) + b"\n")
