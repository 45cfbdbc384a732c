"""A cockpit that is open all day must let go of what it has drawn."""

import gc
import subprocess
import sys

from textual.strip import Strip

from cockpit.tui.looks.themes import Colours, Paint, Theme
from cockpit.tui.text import spans


def test_a_row_that_has_left_the_cache_is_freed_without_a_collection():
    paint = Paint(Theme("", True, Colours(*["#102030"] * len(Colours._fields))))
    gc.disable()
    try:
        before = sum(isinstance(one, Strip) for one in gc.get_objects())
        for number in range(1500):
            # As Textual's compositor asks for a row that nothing overlaps.
            (whole,) = paint.strip(spans(f"Row {number}"), 12, "background", None).divide([12])
            assert whole.text == f"Row {number}".ljust(12)
        kept = sum(isinstance(one, Strip) for one in gc.get_objects()) - before
    finally:
        gc.enable()
    assert kept <= paint.strip.cache_info().maxsize < 1500


def test_old_garbage_is_collected_although_a_command_collects_rarely():
    program = """
import collections, gc
from cockpit import collector
gc.set_threshold(20_000)
collector.pause()
collector.resume()
lately = collections.deque(maxlen=12_000)
for _ in range(200_000):
    lately.append(cycle := [])
    cycle.append(cycle)
print(gc.collect())
"""
    assert int(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout) < 50_000
