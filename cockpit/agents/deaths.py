"""The record of a supervisor's recent deaths, which decides when the next is started and the operator is called.

The restarter holds this in memory all day, so it imports next to nothing.
"""

import os
import time

_FILE = "supervisor-deaths"
_KEPT = 50
# It keeps dying if it died this often within this time.
_OFTEN, RECENT_SECONDS = 3, 300
# After this many short lives in a row, each pause is twice the one before.
_SHORT_LIFE_SECONDS, _RESTARTS_AT_ONCE, _LONGEST_PAUSE_SECONDS = 15, 4, 30

# When each started and when it ended, oldest first.
History = list[tuple[float, float]]


def read(runtime: str) -> History:
    try:
        with open(os.path.join(runtime, _FILE)) as file:
            return [(float(started), float(ended)) for started, ended in map(str.split, file)]
    except (OSError, ValueError):
        return []


def write(runtime: str, history: History) -> None:
    with open(draft := os.path.join(runtime, f".{_FILE}.{os.getpid()}"), "w") as file:
        file.writelines(f"{started} {ended}\n" for started, ended in history[-_KEPT:])
    os.replace(draft, os.path.join(runtime, _FILE))


def pause(history: History) -> float:
    """Return the seconds from the last death to the next start."""
    short = 0
    for started, ended in history:
        short = short + 1 if ended - started < _SHORT_LIFE_SECONDS else 0
    return 0 if short <= _RESTARTS_AT_ONCE else min(_LONGEST_PAUSE_SECONDS, 2.0 ** (short - _RESTARTS_AT_ONCE - 1))


def count_recent(history: History, now: float) -> int:
    return sum(abs(now - ended) < RECENT_SECONDS for _, ended in history)


def keeps_dying(history: History, now: float) -> bool:
    return count_recent(history, now) >= _OFTEN


def has_begun_dying(history: History) -> bool:
    """Return whether the last death is the one that makes it too often, so that the operator is called once."""
    earlier = history[:-1]
    return keeps_dying(history, time.time()) and not (earlier and keeps_dying(earlier, earlier[-1][1]))
