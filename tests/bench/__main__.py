"""`make bench [ARGS="screen research"]`: runs the benchmarks in a throw-away home, and prints one table."""

import importlib
import os
import sys
import tempfile
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from tests.support import isolated_environment, link_tools, stop_servers

MODULES = (
    "peer",
    "commands",
    "screen",
    "panes",
    "research",
    "sandbox",
    "ask",
    "corpus",
    "mail",
    "memory",
    "instruments",
    "workgroup",
    "mcp",
    "screening",
    "rules",
    "ledger",
    "growth",
    "reflexes",
    "team",
)


def rows_of(group):
    """A group that fails keeps the rows that it had measured, and gets one that says so."""
    try:
        for title, measured, target, unit in importlib.import_module(f"tests.bench.{group}").run():
            figure = f"{measured:.2g}" if abs(measured) < 1 else f"{measured:,.{int(abs(measured) < 100)}f}"
            verdict = "" if target is None else "met" if measured <= target else "MISSED"
            yield group, title, figure, unit, "" if target is None else f"{target:,g}", verdict
    except Exception as error:
        traceback.print_exc()
        yield group, f"stopped by {error!r}"[:70], "", "", "", "FAILED"


def table(rows):
    rows = [("Group", "Measure", "Figure", "", "At most", ""), *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (zip(row, "<<><><", widths, strict=True) for row in rows)
    return "\n".join("  ".join(f"{cell:{side}{width}}" for cell, side, width in row).rstrip() for row in cells)


def main(groups):
    if unknown := [group for group in groups if group not in MODULES]:
        return f"There is no group {unknown[0]!r}. Use any of: {', '.join(MODULES)}."
    rows = []
    with tempfile.TemporaryDirectory(prefix="ckb-", dir="/tmp", ignore_cleanup_errors=True) as scratch:
        home, runtime, tools = (Path(scratch, name) for name in ("home", "run", "bin"))
        wanted = isolated_environment(home, runtime, link_tools(tools))
        sys.dont_write_bytecode = False
        try:
            for number, group in enumerate(groups, 1):
                print(f"Measuring {group} ({number} of {len(groups)})", file=sys.stderr)
                # Afresh, in case the last group failed with a variable changed.
                os.environ.clear()
                os.environ.update(wanted)
                try:
                    with redirect_stdout(sys.stderr):
                        rows.extend(rows_of(group))
                finally:
                    stop_servers(runtime)
        finally:
            print(table(rows))
    verdicts = [row[-1] for row in rows]
    met, missed, failed = map(verdicts.count, ("met", "MISSED", "FAILED"))
    print(f"\nTargets met: {met}. Missed: {missed}. Groups that failed: {failed}.")
    return int(missed + failed > 0)


sys.exit(main(sys.argv[1:] or MODULES))
