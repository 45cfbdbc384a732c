"""The lab's threads, and which one a command means."""

import os
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name, is_name, spelled
from cockpit.ledger.events import Event
from cockpit.ledger.folds import Fold
from cockpit.threads.events import PolicySet, ThreadClosed, ThreadOpened, ThreadReopened

if TYPE_CHECKING:
    from cockpit.threads.state import ThreadState

# For an agent or a message that arrives before any thread has been started.
GENERAL_THREAD = "COORD-general"


@dataclass
class Listing:
    question: str
    by_mail: bool
    closed: bool = False
    # Its rounds are blind, timed or unattended, so they may need to move with no new mail.
    managed: bool = False


class Directory(Fold):
    READS = (ThreadOpened, ThreadClosed, ThreadReopened, PolicySet)

    def __init__(self) -> None:
        super().__init__()
        self.threads: dict[str, Listing] = {}

    def apply(self, event: Event, body: ThreadOpened | ThreadClosed | ThreadReopened | PolicySet) -> None:
        thread = event.thread or ""
        # Its name becomes a path, and another host may have written it.
        if not (is_name(thread) if isinstance(body, ThreadOpened) else thread in self.threads):
            return
        if isinstance(body, ThreadOpened):
            self.threads[thread] = Listing(body.question, body.by_mail)
        elif isinstance(body, PolicySet):
            self.threads[thread].managed = True
        else:
            self.threads[thread].closed = isinstance(body, ThreadClosed)

    def open(self) -> list[str]:
        """Oldest first."""
        return [thread for thread, listing in self.threads.items() if not listing.closed]

    def newest_open(self, among: Container[str]) -> str | None:
        return next((thread for thread in reversed(self.open()) if thread in among), None)

    def find(self, name: str) -> str | None:
        return name if name in self.threads else spelled(name, self.threads)


def lookup(lab: Lab, name: str) -> str | None:
    """The thread with this id, in any letter case, or with this short form of it."""
    directory = lab.ledger.fold(Directory)
    return directory.find(name) or _by_session_id(name, directory)


def choose(lab: Lab, given: str | None) -> str:
    """The thread named by flag, else by COCKPIT_THREAD, else the lab's only open one, else its only one."""
    directory = lab.ledger.fold(Directory)
    known = ", ".join(list(directory.threads)[-12:])
    if name := given or os.environ.get("COCKPIT_THREAD"):
        if found := lookup(lab, name):
            return found
        check_name(name, "a thread")
        fix = f"Use one of: {known}." if known else "Start it with `cockpit session start`."
        raise CockpitError("UNKNOWN_THREAD", f"There is no thread {name!r}. {fix}")
    candidates = directory.open() or list(directory.threads)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise CockpitError("NO_THREAD", "This lab has no thread yet. Run `cockpit session start --question …`.")
    raise CockpitError("WHICH_THREAD", f"Say which thread with --thread-id: {', '.join(candidates[-12:])}.")


def session_id(thread: str) -> str:
    """The short form that compound ids carry: `RS20251230` for `RS-20251230-cell-fate`."""
    found = re.match(r"RS-?(\d{8})(?!\d)", thread)
    return f"RS{found[1]}" if found else thread


def session_names(thread: str) -> tuple[str, str]:
    """What a compound id may call a thread, in lower case."""
    return thread.casefold(), session_id(thread).casefold()


def _by_session_id(name: str, directory: Directory) -> str | None:
    matching = [thread for thread in directory.threads if session_id(thread).casefold() == name.casefold()]
    # Threads of one day share a short form, as do their forks and replays.
    current = [thread for thread in matching if thread == os.environ.get("COCKPIT_THREAD")]
    matching = current or [thread for thread in matching if not directory.threads[thread].closed] or matching
    if len(matching) > 1:
        raise CockpitError("WHICH_THREAD", f"{name} fits several threads. Use --thread-id: {', '.join(matching)}.")
    return matching[0] if matching else None


def state_of(lab: Lab, thread: str) -> "ThreadState":
    # Not above: choosing a thread comes before the cockpit's first frame, and needs no merging.
    from cockpit.threads.state import ThreadState

    return lab.ledger.fold(ThreadState, thread)


def open_state(lab: Lab, thread: str) -> "ThreadState":
    state = state_of(lab, thread)
    if state.closed:
        raise Refused("THREAD_CLOSED", f"{thread} is closed. Reopen it: `cockpit session reopen --thread-id {thread}`.")
    return state
