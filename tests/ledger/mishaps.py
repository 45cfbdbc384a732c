"""Commands that meet a mishap in a real process, forked from a server that imports the cockpit once."""

import multiprocessing
import os
import pkgutil
import signal

from cockpit.cli import main
from cockpit.ledger import ledger

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        __name__,
        "cockpit.cli.record.ledger",
        "cockpit.cli.mail.messages",
        "cockpit.lab.record.restoring",
        "cockpit.threads.redaction.redacting",
    ]
)


def run(cockpit, words, mishap, *arguments):
    """Returns the exit status, or minus the signal that ended it."""
    argv = ["--lab", str(cockpit.root), *map(str, words)]
    process = _FORKS.Process(target=_run, args=(dict(os.environ), argv, mishap, arguments))
    process.start()
    process.join()
    return process.exitcode


def _run(environment, argv, mishap, arguments):
    os.environ.clear()
    os.environ.update(environment)
    mishap(*arguments)
    raise SystemExit(main(argv))


def killed_after(owner_name, name, count):
    """The kernel kills the process as the named function returns for the given time."""
    owner = pkgutil.resolve_name(owner_name)
    real = getattr(owner, name)

    def fatal(*arguments, **options):
        nonlocal count
        result = real(*arguments, **options)
        count -= 1
        return result if count else os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)


def clock_stands_at(time):
    ledger.timestamp = lambda: time
