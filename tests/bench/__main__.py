"""`make bench [ARGS="screen research"]`: runs the benchmarks in a throw-away home, and prints one table."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from tests.support import isolated_environment, link_tools, stop_servers

MODULES = (
    "screen",
    "panes",
    "research",
    "corpus",
    "mail",
    "memory",
    "instruments",
    "workgroup",
    "mcp",
    "screening",
    "rules",
    "ledger",
    "reflexes",
)


def main(names):
    missed = 0
    with tempfile.TemporaryDirectory(prefix="ckb-", dir="/tmp") as scratch:
        home, runtime, tools = (Path(scratch, name) for name in ("home", "run", "bin"))
        wanted = isolated_environment(home, runtime, link_tools(tools))
        os.environ.clear()
        os.environ.update(wanted)
        sys.dont_write_bytecode = False
        try:
            for name in names or MODULES:
                for title, measured, target, unit in importlib.import_module(f"tests.bench.{name}").run():
                    verdict = (
                        "" if target is None else f"target {target:g}" + ("" if measured <= target else "  MISSED")
                    )
                    missed += verdict.endswith("MISSED")
                    print(f"{title:<64}{measured:>9.1f} {unit:<5}{verdict}", flush=True)
                stop_servers(runtime)
        finally:
            stop_servers(runtime)
    return int(missed > 0)


sys.exit(main(sys.argv[1:]))
