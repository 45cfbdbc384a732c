"""`make fuzz [ARGS="--seconds 5 --seed 1 NAME..."]`: gives each parser and reader damaged copies of sound input.

It fails on an error that is not the project's own, on a broken round trip, and on an input that takes too long.
"""

import argparse
import gc
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

from tests.fuzz.mutating import mutated
from tests.fuzz.parsers import PARSERS
from tests.fuzz.readers import READERS, set_stage
from tests.support import REPOSITORY, isolated_environment, link_tools, stop_servers

# Of CPU time, so that a busy machine is not taken for a hang.
HANG_SECONDS = 4
_SHRINKING_SECONDS = 1


class Hang(BaseException):
    pass


def _hung(*_):
    raise Hang(f"over {HANG_SECONDS} s")


def fault_in(run, data):
    """Where it failed and how, or None."""
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        run(data)
    except (Exception, Hang) as error:
        frames = [one for one in traceback.extract_tb(error.__traceback__) if _is_ours(one.filename)]
        place = frames[-1] if frames else traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {os.path.relpath(place.filename, REPOSITORY)}:{place.lineno}", str(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def _is_ours(filename):
    return filename.startswith(str(REPOSITORY)) and ".venv" not in filename and filename != __file__


def shrunk(run, data, where):
    step, deadline = len(data) // 2, time.process_time() + _SHRINKING_SECONDS
    while step and not where.startswith("Hang"):
        for start in reversed(range(0, len(data), step)):
            if time.process_time() > deadline:
                return data
            if (fault_in(run, less := data[:start] + data[start + step :]) or [""])[0] == where:
                data = less
        step //= 2
    return data


def fuzz(name, run, sound, given, stage):
    """Returns the number of distinct faults."""
    os.chdir(stage)
    samples = [(stage / one).read_bytes() if isinstance(one, Path) else one.encode() for one in sound]
    chance, faults, count, spent = random.Random(f"{given.seed} {name}"), {}, 0, 0.0
    while spent < given.seconds:
        data = mutated(chance, samples) if count else samples[0]
        began, fault, count = time.process_time(), fault_in(run, data), count + 1
        # The first may have much to import, and one slow input must not use up the rest's time.
        spent += min(time.process_time() - began, given.seconds / 10)
        if fault and fault[0] not in faults:
            faults[fault[0]] = fault[1], shrunk(run, data, fault[0])
    print(f"{'FAILED' if faults else 'ok':<8}{name:<20}{count:>7} inputs", flush=True)
    for number, (where, (message, data)) in enumerate(faults.items()):
        (kept := stage / f"fault-{name}-{number}").write_bytes(data)
        print(f"{'':<8}{where}: {message[:200]!r}\n{'':<8}  {kept.name}: {data[:160]!r}", flush=True)
    return len(faults)


def main():
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join([*PARSERS, *READERS])}")
    parser.add_argument("--seconds", type=float, default=4, help="of CPU time for each")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    given = parser.parse_args()
    if unknown := set(given.names) - {*PARSERS, *READERS}:
        parser.error(f"there is no {', '.join(unknown)}")
    stage = Path(tempfile.mkdtemp(prefix="ckf-", dir="/tmp"))
    wanted = isolated_environment(stage / "live" / "home", stage / "run", link_tools(stage / "bin"))
    os.environ.clear()
    os.environ.update(wanted)
    signal.signal(signal.SIGPROF, _hung)
    print(f"Fuzzing with seed {given.seed}, in {stage}", flush=True)
    targets = PARSERS | {name: (partial(one.run, stage=stage), [one.sample]) for name, one in READERS.items()}
    try:
        set_stage(stage)
        gc.freeze()
        faults = sum(fuzz(name, *targets[name], given, stage) for name in given.names or targets)
    finally:
        stop_servers(stage / "run")
    if not faults:
        shutil.rmtree(stage)
    print(f"{faults} faults. Their inputs are kept in {stage}." if faults else "Passed.")
    return int(faults > 0)


sys.exit(main())
