"""The median time that something takes, in milliseconds."""

import statistics
import time


def wall_ms(action, *arguments, runs=9):
    return _median(time.perf_counter, action, arguments, runs)


def cpu_ms(action, *arguments, runs=9):
    """Other programs on the machine disturb this least."""
    return _median(time.process_time, action, arguments, runs)


def _median(clock, action, arguments, runs):
    times = []
    for _ in range(runs):
        start = clock()
        action(*arguments)
        times.append((clock() - start) * 1000)
    return statistics.median(times)
