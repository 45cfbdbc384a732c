"""Takes in what is waiting: files in the outboxes, the hooks' signals, and the CLIs' transcripts.

Any process may do this at any time. Each thing has an idempotency key and leaves its place only after its
commit, so a kill at any moment loses nothing and doubles nothing.

Most commands find nothing waiting, so what enters a letter or a signal is imported only when there is one.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cockpit.agents import supervision
from cockpit.errors import CockpitError
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from cockpit.mail import messages, outbox
from cockpit.mail.letters import read_letter
from cockpit.mail.messages import MAX_MESSAGE_BYTES
from cockpit.mail.outbox import Dropped
from cockpit.threads import rounds
from cockpit.threads.following import Follower, Heard, Hooked
from cockpit.threads.hook_intake import HookIntake
from cockpit.threads.mail import filing

# What is wrong with the file itself. Any other error is the lab's, and the file must wait for it to be mended.
FAULTS_OF_A_FILE = (
    *("BAD_MAIL", "BAD_NAME", "BAD_SIGNAL", "TOO_LARGE", "BAD_ATTACHMENT"),
    *("UNKNOWN_MESSAGE", "REDACTED", "ROUND_BLIND"),
)
_FILES_A_COMMIT = 50
_BYTES_A_COMMIT = 256 * 1024
_RETRY_SECONDS = 0.25
_LOCK_SECONDS = 30
# How long anything waits for a file that is still being written.
_PATIENCE_SECONDS = 1.5
_OVERDUE_SECONDS = 3


@dataclass
class Taken:
    count: int = 0
    # What the pass had no time for.
    left: int = 0
    settling: int = 0
    # Seconds after which another pass may find more.
    again_in: float | None = None
    refused: list[str] = field(default_factory=list)

    @property
    def work(self) -> int:
        return self.count + self.left + self.settling

    def retry(self, seconds: float) -> None:
        self.again_in = min(seconds, self.again_in) if self.again_in is not None else seconds


# A letter to take in, or anything else to do.
Job = Dropped | Callable[[Taken], None]


def take_in(lab: Lab) -> Taken:
    """For a command that is about to read: wait briefly for fresh files rather than miss them."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    fresh = {dropped.path for dropped in outbox.waiting(lab.mail, outbox.OUTBOX)}
    while fresh and time.monotonic() < deadline:
        still = outbox.waiting(lab.mail, outbox.OUTBOX)
        if not (pause := max((dropped.settles_in() for dropped in still if dropped.path in fresh), default=0)):
            break
        time.sleep(min(pause + 0.01, _RETRY_SECONDS))
    return Intake(lab).run(lock_seconds=_LOCK_SECONDS, last_chance=True)


def supervisor_keeps_up(lab: Lab) -> bool:
    """A screen can then leave the mail to it, and spare the work and the folds that reading each letter takes."""
    waiting = (dropped for box in (outbox.OUTBOX, outbox.SIGNALS) for dropped in outbox.waiting(lab.mail, box))
    return supervision.is_running(lab) and all(dropped.age() < _OVERDUE_SECONDS for dropped in waiting)


class Intake:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._follower = Follower(lab)
        self._hooks = HookIntake(lab, self._follower)
        self._backlog: deque[Job] = deque()
        # Files that were renamed into place: by path until they are listed, and then by identity.
        self._renamed: set[Path] = set()
        self._whole: set[str] = set()

    def run(
        self,
        *,
        renamed: Collection[Path] = (),
        most: int | None = None,
        lock_seconds: float = _LOCK_SECONDS,
        last_chance: bool = False,
    ) -> Taken:
        """`renamed` files are known to be whole. `most` bounds one pass, for a caller with other duties.

        A caller that will come back lets files wait for an earlier one that is settling; `last_chance` does not.
        """
        lab, taken = self._lab, Taken()
        self._renamed.update(renamed)
        with locked(lab.run / "intake.lock", seconds=lock_seconds):
            messages.file_stragglers(lab, filing.deliver)
            try:
                self._work(taken, most, last_chance)
            except BaseException:
                self._backlog.clear()
                raise
        if lab.ledger.store.shared:
            from cockpit.threads.team import forwarding

            forwarding.fetch(lab)
        rounds.move_on(lab)
        return taken

    def _work(self, taken: Taken, most: int | None, last_chance: bool) -> None:
        """What a pass leaves is taken up by the next, so that a burst is not listed and sorted again and again."""
        if self._backlog:
            # More may have come since it was listed.
            taken.retry(0)
        else:
            self._plan(taken, last_chance)
        while self._backlog and (most is None or taken.count < most):
            if isinstance(job := self._backlog.popleft(), Dropped):
                self._take_letters(self._run_from(job, most - taken.count if most else _FILES_A_COMMIT), taken)
            else:
                job(taken)
        taken.left = len(self._backlog)
        if self._backlog:
            taken.retry(0)

    def _plan(self, taken: Taken, last_chance: bool) -> None:
        hooked: list[Hooked] = []
        work = list(self._files(taken, last_chance, hooked))
        heard, save_places = self._follower.read(sorted(hooked, key=lambda one: one.signal.time))
        if self._follower.again_in is not None:
            taken.retry(self._follower.again_in)
        work += [(one.signal.time, partial(self._record, one)) for one in heard]
        # By time, so that mail sent during a turn falls inside that turn.
        self._backlog.extend(job for _, job in sorted(work, key=lambda job: job[0]))
        if save_places:
            self._backlog.append(lambda _: save_places())

    def _files(self, taken: Taken, last_chance: bool, hooked: list[Hooked]) -> Iterator[tuple[float, Job]]:
        """Yield a job for each file that is ready, with its time. The hooks' signals are also added to `hooked`."""
        # By sender, the time of the first letter that is not ready.
        settling: dict[str, float] = {}
        renamed, known, self._renamed, self._whole = self._renamed, self._whole, set(), set()
        for dropped in outbox.waiting(self._lab.mail, outbox.OUTBOX):
            seconds = dropped.settles_in()
            if seconds and (dropped.identity in known or (renamed and dropped.path in renamed)):
                self._whole.add(dropped.identity)
                seconds = 0
            if seconds or (settling and not last_chance and dropped.age() < _PATIENCE_SECONDS):
                settling.setdefault(dropped.sender, dropped.status.st_mtime)
                taken.settling += 1
                taken.retry(seconds or _RETRY_SECONDS)
            else:
                yield dropped.status.st_mtime, dropped
        for dropped in outbox.waiting(self._lab.mail, outbox.SIGNALS):
            # The end of a turn waits for that turn's mail, or its deltas would seem to be missing.
            if dropped.status.st_mtime >= settling.get(dropped.sender, math.inf) and dropped.age() < _PATIENCE_SECONDS:
                taken.retry(_RETRY_SECONDS)
            else:
                # A faulty file is refused by its job.
                with suppress(CockpitError, OSError):
                    hooked += filter(None, [self._hooks.read(dropped)[1]])
                yield dropped.status.st_mtime, partial(self._guarded, self._hooks.take, dropped)

    def _run_from(self, first: Dropped, most: int) -> list[Dropped]:
        """The letters that come next, as many as should share a commit."""
        run, size = [first], first.status.st_size
        while self._backlog and isinstance(letter := self._backlog[0], Dropped):
            if len(run) >= min(most, _FILES_A_COMMIT) or (size := size + letter.status.st_size) > _BYTES_A_COMMIT:
                break
            run.append(letter)
            self._backlog.popleft()
        return run

    def _take_letters(self, run: list[Dropped], taken: Taken) -> None:
        """One sync serves them all. If any is faulty, none is entered, and each is then taken by itself."""
        entered = [False] * len(run)
        if len(run) > 1:
            with suppress(Exception):
                # Read before the ledger is locked, which others are waiting for.
                entries = [self._prepare(dropped) for dropped in run]
                with self._lab.ledger.transaction():
                    for enter in filter(None, entries):
                        enter()
                entered = [enter is not None for enter in entries]
        for dropped, is_in in zip(run, entered, strict=True):
            self._guarded(partial(self._take_letter, entered=is_in), dropped, taken)

    def _guarded(self, take: Callable[[Dropped], bool], dropped: Dropped, taken: Taken) -> None:
        """No one file may stop the rest."""
        try:
            if take(dropped):
                taken.count += 1
            else:
                taken.retry(_RETRY_SECONDS)
        except CockpitError as error:
            if error.code not in FAULTS_OF_A_FILE:
                raise
            _reject(dropped, str(error), taken)
        except OSError as error:
            taken.refused.append(f"{dropped.path} stays where it is: {error.strerror}. Check its folder and the disk.")
        except Exception as error:
            _reject(dropped, f"Reading it met a fault in the cockpit: {error!r:.300}. Reword it.", taken)

    def _take_letter(self, dropped: Dropped, *, entered: bool) -> bool:
        if not entered:
            if (enter := self._prepare(dropped)) is None:
                return False
            enter()
        dropped.remove()
        return True

    def _prepare(self, dropped: Dropped) -> Callable[[], object] | None:
        """What puts it in the ledger. None if it is still being written."""
        from cockpit.threads.receiving import Origin, receive

        if (data := dropped.read(MAX_MESSAGE_BYTES)) is None:
            return None
        enter = partial(receive, self._lab, dropped.sender, origin=Origin("file", dropped.identity))
        if dropped.name.lower().endswith(".json"):
            return lambda: _take_memory(self._lab, dropped, data) or enter(read_letter(dropped.name, data))
        return partial(enter, read_letter(dropped.name, data))

    def _record(self, heard: Heard, _: Taken) -> None:
        from cockpit.threads import turns

        turns.record_or_give_up(self._lab, *heard)


def _take_memory(lab: Lab, dropped: Dropped, data: bytes) -> bool:
    from cockpit.threads.memory import outbox as memories

    return memories.take(lab, dropped.sender, data, dropped.identity)


def _reject(dropped: Dropped, reason: str, taken: Taken) -> None:
    try:
        place = dropped.reject(reason)
    except FileNotFoundError:
        return
    except OSError:
        place = dropped.path
    taken.refused.append(f"{place} was not sent. {reason}")
