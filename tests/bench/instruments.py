"""The instruments that judge a thread, and the leaderboard."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from cockpit.instruments import confidence, information, quality, substance, trials
from cockpit.instruments.arena import arena
from cockpit.instruments.scale.check import check
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail.letters import Letter
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.directory import state_of
from cockpit.threads.events import ThreadOpened
from cockpit.threads.findings import predictions
from cockpit.threads.judging import forecasts, planning, programs, scoring
from cockpit.threads.judging.leaderboard import leaderboard
from cockpit.threads.method import coaching, confounding, scales
from cockpit.threads.opening import open_thread
from cockpit.threads.receiving import Origin, receive
from cockpit.threads.tribunal.offers import offers
from tests.bench.research import _ten_deltas
from tests.bench.timing import cpu_ms
from tests.protocol.building import sound_reply
from tests.support import fence

_THREADS = 1000
_CALCULATION = "D = 10 um^2/s; L = 100 um; t = L^2/D = 1000 s ≈ 17 min"
_HOSTILE = (
    "9^" * 1990 + "9 = 1",
    "(" * 3990 + "1 = 1",
    "x " * 24 + "1+" * 1970 + "? = 1",
    "a=1;" * 1000,
    "x " * 24 + "1/2 h+5m+7B+1T+1 000+" * 25 + "? = 1",
    "1 s=" * 999 + "1",
)


def run():
    """Yields (name, measured, target, unit)."""
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab.create(Path(folder))
        usual = _thread(
            lab, 0, _ten_deltas(0), fence("ADD", "assumptions", statement="Fast.", calculation=_CALCULATION)
        )
        for hypothesis in ("H1", "H2", "H3", "H4", "H5"):
            predictions.lock(lab, usual, OPERATOR, "T2", hypothesis, probability=0.7, text="Faster.", kind="null")
        program = programs.set_member(lab, OPERATOR, programs.create(lab, OPERATOR, "Builds").id, usual, member=True)
        yield "all instruments on a usual thread", cpu_ms(_everything, lab.root, usual, program, runs=15), 50, "ms"
        yield "the first unit in a process, which loads pint", _first_unit(), None, "ms"
        yield (
            "scale check, worst hostile calculation",
            max(cpu_ms(check, text, runs=3) for text in _HOSTILE),
            500,
            "ms",
        )
        with lab.ledger.transaction():
            for number in range(1, _THREADS):
                _thread(lab, number)
        name = f"leaderboard of {_THREADS:,} threads"
        # By the clock, since a second process shares the work.
        yield f"{name}, nothing cached", median(_elapsed(_rank, lab, None) for _ in range(3)), 2000, "ms"
        yield f"{name}, one changed", cpu_ms(_rank, lab, usual, runs=5), 2000, "ms"
        lab.close()


def _elapsed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def _thread(lab, number, *more):
    """Each role sends its part of an artifact that passes lint, in words that no other thread has; then a kill."""
    name, parts = f"thread-{number}", sound_reply().replace('."', f' {number}."').split("```delta\n")[1:]
    result = fence("EDIT", "tests", "T1", status="passed", result="Faster.", verdicts={"H1": "matched"})
    replies = [
        ("gpt", parts[:7]),
        ("opus", [*parts[7:11], result.removeprefix("```delta\n")]),
        (
            "gemini",
            [*parts[11:], fence("KILL", "hypotheses", "H2", reason="T1 was faster.").removeprefix("```delta\n")],
        ),
    ]
    open_thread(lab, name, ThreadOpened(question="Why is the build slow?"), OPERATOR)
    for tag, body in [*((tag, "```delta\n".join(["", *own])) for tag, own in replies), *(("gpt", one) for one in more)]:
        receive(
            lab, f"{tag}-{number % 10}", Letter(body, thread=name, subject=f"DELTA[{tag}]: reply"), Origin("command")
        )
    return name


def _opened(root):
    """With no fold and no remembered text, as in a new process."""
    substance.own_words.cache_clear()
    trials._comparable.cache_clear()
    trials._undressed.cache_clear()
    scales._checked.cache_clear()
    confounding._load.cache_clear()
    return Lab(root)


def _first_unit():
    code = "import time; from cockpit.instruments.scale.check import check; start = time.process_time(); "
    code += "check('2 s * 3 = 6 s'); print((time.process_time() - start) * 1000)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def _everything(root, thread, program):
    lab = _opened(root)
    state = state_of(lab, thread)
    found, contest = scoring.scorecard(lab, state), planning.contest(lab, state)
    results = [
        *(found, arena(contest), information.rank(contest), programs.dashboard(lab, program)),
        *(confidence.so_far(contest, one) for one in contest.hypotheses),
        *planning.what_if(state, contest, None),
        *forecasts.calibrations(lab),
    ]
    library, rivals = confounding.library(root), state.artifact.live(HYPOTHESES)
    results += [confounding.detect(library, state, one) for one in rivals]
    results += [finding for one in rivals for finding in quality.check_hypothesis(state.artifact, one)]
    results += [*(result for _, result in scales.check_all(state)), *offers(lab, state), coaching.hint(lab, thread)]
    assert found.score.best_changes() and all(one.to_json() for one in results)
    lab.close()


def _rank(writer, changed):
    if changed:
        receive(writer, "gpt-0", Letter("A remark.", thread=changed), Origin("command"))
    else:
        shutil.rmtree(writer.cache, ignore_errors=True)
    lab = _opened(writer.root)
    board = leaderboard(lab)
    assert len(board.threads) == _THREADS and len(board.agents) == 30 and board.threads[0]["total"] > 60
    lab.close()
