"""Labs for a process's worker threads. Each has a connection and folds of its own, so as few as can be are in use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cockpit.lab.lab import Lab


class LabPool:
    """Up to `spare` labs stay open while nobody has them."""

    def __init__(self, root: Path, spare: int) -> None:
        self._root, self._spare = root, spare
        self._idle: list[Lab] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrowed(self) -> Iterator[Lab]:
        """The one that was used last, since its folds have the least to catch up on."""
        with self._lock:
            lab = self._idle.pop() if self._idle else None
        lab = lab or Lab(self._root)
        try:
            yield lab
        finally:
            with self._lock:
                if kept := len(self._idle) < self._spare:
                    self._idle.append(lab)
            if not kept:
                lab.close()
