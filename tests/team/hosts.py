"""A host is a lab folder with a home, keys, outside checkpoints and a tmux server of its own."""

import os
from contextlib import contextmanager
from unittest import mock

from cockpit.lab import passwords
from cockpit.lab.lab import Lab
from tests.support import Cockpit


class Host(Cockpit):
    """Call it as the `cockpit` fixture. Whatever else must happen on this host goes inside `with host.here():`."""

    def __init__(self, name, folder, runtime, url):
        super().__init__(folder / "lab")
        self.name, self.home = name, folder / "home"
        self.home.mkdir(parents=True)
        # A value of None unsets the variable.
        self.variables = {"HOME": str(self.home), "COCKPIT_RUNTIME_DIR": str(runtime), "COCKPIT_STORE": url}
        self._labs = []

    @contextmanager
    def here(self):
        """It changes this process's environment, so two threads can't be on two hosts. Use processes for that."""
        before = {name: os.environ.get(name) for name in self.variables}
        _set(self.variables)
        try:
            # What one command took out of its environment is not the next one's.
            with mock.patch.dict(passwords._withdrawn, clear=True):
                yield self
        finally:
            _set(before)

    def open(self):
        """A lab whose ledger, keys and tmux are this host's, even outside `here`."""
        with self.here():
            self._labs.append(lab := Lab(self.root))
            assert lab.ledger and lab.tmux
        return lab

    def __call__(self, *arguments):
        with self.here():
            return super().__call__(*arguments)

    def process(self, *arguments, **options):
        with self.here():
            return super().process(*arguments, **options)

    def close(self):
        for lab in self._labs:
            lab.close()


def _set(variables):
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
