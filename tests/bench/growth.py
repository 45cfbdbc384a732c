"""The main operations at the usual size and at ten times, along each of four axes. Linear is 10, and quadratic 100."""

import gc
import random
import shutil
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

from cockpit.lab.lab import Lab
from cockpit.mail.letters import Letter
from cockpit.threads.intake import Intake
from cockpit.threads.receiving import Origin, receive
from cockpit.tui.page import Ref
from cockpit.tui.reader import Reader
from tests.bench.corpus import writer
from tests.bench.instruments import _thread
from tests.protocol.building import sound_reply
from tests.support import THREAD, Cockpit, fence

_RUNS = 3
# Linear, and the noise of a shared machine.
_MOST_TIME, _MOST_MEMORY = 13, 11
_TALK = "A finding of ordinary length, with nothing in it to merge. " * 10


def run(axes=None):
    """Yields (name, measured, target, unit)."""
    for axis in axes or (agents, messages, threads, corpus):
        with tempfile.TemporaryDirectory() as folder:
            labs = [Cockpit(Lab.create(Path(folder, f"times-{times}")).root) for times in (1, 10)]
            (usual, small), (large, big) = (axis(lab, times) for lab, times in zip(labs, (1, 10), strict=True))
            title, growth = f"{usual:,} to {large:,} {axis.__name__}", {}
            for name in small:
                both = list(zip(labs, (small[name], big[name]), strict=True))
                # In turns, so that a slow spell of the machine falls on both.
                times = [[_on_a_copy(lab, operation, _cpu) for lab, operation in both] for _ in range(_RUNS)]
                before, after = map(min, zip(*times, strict=True))
                yield f"{title}: {name} ({after * 1000:,.0f} ms)", after / before, _MOST_TIME, "times"
                before, after = (_on_a_copy(lab, operation, _peak) for lab, operation in both)
                growth[name] = after / before
            worst = max(growth, key=growth.get)
            yield f"{title}: peak heap, at worst ({worst})", growth[worst], _MOST_MEMORY, "times"


def agents(cockpit, times):
    """They have no panes: the `panes` group measures those."""
    names = _start(cockpit, 8 * times)
    cockpit.say(names[0], sound_reply())
    return len(names), {
        "prompt all": _command("send", "Attack H1 next."),
        "take in an answer from each": _taking_in([(name, _letter(0, name)) for name in names]),
        "open a round": _command("session", "advance"),
        "status": _command("session", "status"),
        "read the screen": _screen("agents", "inboxes"),
    }


def messages(cockpit, times):
    """Every fourth adds an item, so the artifact grows too."""
    names = _start(cockpit, 3)
    mail = [(names[number % 3], _letter(number)) for number in range(100 * times)]
    with closing(Lab(cockpit.root)) as lab, lab.ledger.transaction():
        for sender, body in mail:
            receive(lab, sender, Letter(body), Origin("command"))
    more = [(sender, body.replace("seen", "seen again")) for sender, body in mail]
    return len(mail), {
        "take in as many again": _taking_in(more),
        "the same in a blind round": _taking_in(more, blind=True),
        "status": _command("session", "status"),
        "compile": _command("session", "compile"),
        "score": _command("score"),
        "list the mail": _command("mail", "thread"),
        "read the screen": _screen("artifact", "lint", "mail", "timeline"),
        "verify": _command("verify"),
    }


def threads(cockpit, times):
    with closing(Lab(cockpit.root)) as lab, lab.ledger.transaction():
        count = len([_thread(lab, number) for number in range(10 * times)])
    names = _start(cockpit, 3)
    cockpit.json("mail", "send", "--thread-id", THREAD, "--sender", names[0], "--body", sound_reply())
    return count, {
        "list them": _command("session", "list"),
        "status of one": _command("session", "status", "--thread-id", THREAD),
        "leaderboard": _command("leaderboard"),
        "read the screen": _screen("threads", "similar"),
    }


def corpus(cockpit, times):
    """Counted in passages. The index's own memory is not on the heap: the `corpus` group measures a whole process."""
    words, folders = writer(random.Random(1)), [cockpit.root.with_suffix(f".{name}") for name in ("old", "new")]
    for folder in folders:
        folder.mkdir()
        for number in range(10 * times):
            (folder / f"{number}.txt").write_text("\n\n".join(words(50) for _ in range(50)))
    cockpit.json("corpus", "add", folders[0])
    return 500 * times, {
        "add as many again": _command("corpus", "add", folders[1]),
        "sync": _command("corpus", "sync"),
        "search": _command("corpus", "search", "the cache of a build"),
    }


def _start(cockpit, count):
    names, roles = [f"Agent{number}" for number in range(count)], ("generator", "designer", "critic")
    roster = [f"--agent={name}=external:{roles[place % 3]}" for place, name in enumerate(names)]
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why?", *roster)
    return names


def _letter(number, mark=""):
    item = fence("ADD", "anomaly_register", name=f"Oddity {number}{mark}", observation=f"{number}{mark} was seen.")
    return f"Note {number}. {_TALK}\n" + item * (number % 4 == 0)


# An operation is given a lab, gets it ready, and returns what is to be measured.
def _command(*arguments):
    return lambda cockpit: lambda: cockpit.json(*arguments)


def _taking_in(mail, *, blind=False):
    def prepare(cockpit):
        if blind:
            cockpit.json("session", "policy", "--blind")
            cockpit.json("session", "advance")
        files = [cockpit.drop(sender, f"{number}.md", body) for number, (sender, body) in enumerate(mail)]

        def take_in():
            with closing(Lab(cockpit.root)) as lab:
                assert Intake(lab).run(renamed=files).count == len(files)

        return take_in

    return prepare


def _screen(*panels):
    def read(cockpit):
        with closing(Lab(cockpit.root)) as lab:
            assert all(page.lines for page in Reader(lab).read(THREAD, list(map(Ref, panels))).pages.values())

    return lambda cockpit: lambda: read(cockpit)


def _on_a_copy(cockpit, operation, measure):
    with tempfile.TemporaryDirectory() as folder:
        action = operation(Cockpit(shutil.copytree(cockpit.root, Path(folder, "lab"))))
        gc.collect()
        return measure(action)


def _cpu(action):
    start = time.process_time()
    action()
    return time.process_time() - start


def _peak(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
