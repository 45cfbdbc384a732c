"""What the steps of a running inquiry share: its lab, its runner, and the signals that wake or stop it."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from cockpit.agents.notify import notify
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Body
from cockpit.threads.answers import permits, storage
from cockpit.threads.answers.inquiry import Inquiry, inquiry_of
from cockpit.threads.answers.progress import announce
from cockpit.threads.answers.runner import Interrupted, NotApproved, Runner
from cockpit.threads.answers.standing import Standing


class CannotGoOn(Refused):
    """The inquiry must stop. The message names the cause, and what would let it go on."""

    def __init__(self, message: str) -> None:
        super().__init__("ASK_STOPPED", message)


class Work:
    def __init__(
        self, lab: Lab, thread: str, stop: threading.Event | None = None, wake: threading.Event | None = None
    ) -> None:
        self.lab, self.thread = lab, thread
        self.stop, self.wake = stop or threading.Event(), wake or threading.Event()
        self._begun_seq = self.inquiry.begun_seq

    @property
    def inquiry(self) -> Inquiry:
        return inquiry_of(self.lab, self.thread)

    @property
    def standing(self) -> Standing:
        return Standing(self.lab, self.thread)

    @cached_property
    def runner(self) -> Runner:
        lab, thread, terms = self.lab, self.thread, self.inquiry.terms
        project, variables = storage.project_of(lab, thread), storage.variables_of(lab, thread)
        return Runner(project, variables, storage.grants_of(terms), terms.timeout, self._permit, self.stop)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write to the ledger, unless the inquiry has been stopped, or stopped and resumed, in the meantime."""
        with self.lab.ledger.transaction():
            if not self.inquiry.running or self.inquiry.begun_seq != self._begun_seq:
                raise Interrupted
            yield

    def record(self, body: Body) -> None:
        with self.transaction():
            self.lab.ledger.append(body, actor=COCKPIT, thread=self.thread)

    def doing(self, activity: str) -> None:
        """Say what is being done, for whoever watches."""
        if self.stop.is_set():
            raise Interrupted
        announce(self.lab, self.thread, activity)

    def call_operator(self, subject: str, news: str) -> None:
        """Send a notification, where the settings ask for any."""
        settings = self.lab.usable_settings.notify
        if settings.command or settings.desktop:
            asyncio.run(notify(self.lab, self.thread, subject, news))

    def _permit(self, author: str, request: str) -> None:
        self.doing("Waiting for your approval of a command, since there is no sandbox: see `cockpit approvals`")
        granted = permits.is_granted(self.lab, self.thread, author, request, self.stop)
        if granted is None and (self.stop.is_set() or not self.inquiry.running):
            raise Interrupted
        if granted is None:
            raise CannotGoOn("There is no sandbox here, and a command was not approved in time. See `cockpit doctor`.")
        if not granted:
            raise NotApproved
