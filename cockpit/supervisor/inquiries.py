"""Advances the lab's open inquiries from inside the supervisor."""

from collections.abc import Callable, Coroutine

from cockpit.lab.lab import Lab


class Inquiries:
    def __init__(self, lab: Lab, begin: Callable[[Coroutine[None, None, None]], None]) -> None:
        self._lab, self._begin = lab, begin

    @property
    def busy(self) -> bool:
        """Return whether a step is under way, which keeps the supervisor running."""
        return False

    def tend(self) -> float | None:
        """Start the steps that are due. Returns the time, as `time.time()` gives it, to be called again."""
        return None

    def close(self) -> None:
        """Stop the steps that are under way."""
