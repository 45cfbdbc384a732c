"""Tells an agent's own hook signals from those of a CLI that it runs, which inherits its hooks."""

from collections.abc import Collection
from dataclasses import dataclass, field

from panes.signals import Signal

_KEPT = 100


@dataclass
class Sessions:
    """The CLI sessions whose hooks have fired for one launch of an agent."""

    launch: str = ""
    own: list[str] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)
    # That of the agent's latest session.
    transcript: str = ""

    def admit(self, signal: Signal, awaited: Collection[str], *, in_turn: bool) -> bool:
        """Tell whether the signal is the agent's own. `awaited` are its prompts that no session has reported yet."""
        session = signal.session_id
        if not session or session in self.own or (signal.prompts and signal.prompts[0] in awaited):
            is_own = True
        elif session in self.inner:
            is_own = False
        else:
            # The agent's own process changes its session only between turns, and not by starting up.
            is_own = signal.kind in ("cleared", "compacted") or not (in_turn or (signal.fresh and self.own))
        known = self.own if is_own else self.inner
        if session and session not in known:
            known[:] = [*known, session][-_KEPT:]
        if is_own and signal.transcript:
            self.transcript = signal.transcript
        return is_own
