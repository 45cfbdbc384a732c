"""The main screen's line about the next best test."""

from cockpit.instruments.information import rank
from cockpit.lab.lab import Lab
from cockpit.threads.judging.planning import contest
from cockpit.threads.state import ThreadState
from cockpit.tui.text import Spans, clipped, spans

_LONGEST_NAME = 30


def line(lab: Lab, state: ThreadState) -> Spans:
    ranking = rank(contest(lab, state))
    if (best := ranking.best) is None:
        return spans((ranking.why_none, "muted"))
    name = clipped(spans((f"{best.test.id} {best.test.title}", "bold")), _LONGEST_NAME)
    worth = f"≈{best.bits:.2f} bits, cost {best.cost}" + " (a guess)" * bool(best.guesses)
    return (*spans(("Next best test ", "accent")), *name, *spans((f" · {worth} · {best.reason}", "muted")))
