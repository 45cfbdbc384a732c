"""Compiling, folding, linting and parsing."""

import tempfile
from pathlib import Path

from cockpit.lab.lab import Lab
from cockpit.mail.letters import Letter
from cockpit.protocol.reading import Setting, read_message
from cockpit.threads import review
from cockpit.threads.directory import state_of
from cockpit.threads.events import ThreadOpened
from cockpit.threads.opening import open_thread
from cockpit.threads.receiving import Origin, receive
from cockpit.threads.state import ThreadState
from tests.bench.timing import cpu_ms
from tests.protocol.building import hypothesis, sound_reply
from tests.protocol.hostile import HOSTILE, hostile_text
from tests.support import fence

_SENTENCE = "The cache key holds the build's start time, so no entry is ever found again (§1)."


def run():
    """Yields (name, measured, target, unit)."""
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab.create(Path(folder))
        for count, target in ((150, 25), (1500, 250)):
            thread = _thread(lab, f"deltas-{count}", map(_ten_deltas, range(count // 10)))
            assert state_of(lab, thread).merged.applied == count
            yield f"compile {count:,} deltas", cpu_ms(_compile, lab, thread), target, "ms"
        usual = state_of(lab, _thread(lab, "usual", [sound_reply(), _ten_deltas(0)]))
        yield "lint a usual artifact", cpu_ms(review.lint, lab, usual, runs=31), 10, "ms"
        long = long_thread(lab, 5000)
        yield "fold a thread of 5,000 messages", cpu_ms(_fold, lab, long, runs=5), 350, "ms"
        lab.close()
    # Linear is 8, and quadratic 64.
    yield "parser time for 8 times the text, worst hostile input", max(map(_growth, HOSTILE)), 24, "times"


def long_thread(lab, messages):
    return _thread(lab, "long", map(_talk_or_delta, range(messages)))


def _compile(lab, thread):
    """From the ledger's rows to Markdown, with no fold kept."""
    return review.markdown(_fold(lab, thread))


def _fold(lab, thread):
    return lab.ledger.fold_until(ThreadState, thread, lab.ledger.head())


def _thread(lab, name, bodies):
    with lab.ledger.transaction():
        open_thread(lab, name, ThreadOpened(question="Why is the build slow?"), "operator")
        for number, body in enumerate(bodies):
            receive(lab, f"Agent{number % 3}", Letter(body, thread=name), Origin("command"))
    return name


def _ten_deltas(number):
    first, second = f"H{2 * number + 1}", f"H{2 * number + 2}"
    outcomes, text = {first: "faster", second: "the same"}, f"{number}: {_SENTENCE}"
    score = {"likelihood_ratio": 2, "cost": 3, "speed": 3, "ambiguity": 1}
    parts = [
        *(hypothesis(f"{name} {number}", mechanism=text, anchors=["§1"]) for name in ("cache", "disk")),
        fence("ADD", "predictions_table", condition=text, predictions=outcomes),
        fence("ADD", "discriminative_tests", name="Warm", procedure=text, expected_outcomes=outcomes, score=score),
        fence("ADD", "assumption_ledger", name="Load", statement=text, load=first, test=text, status="unchecked"),
        fence("ADD", "anomaly_register", name="Odd", observation=text, conflicts_with=[first], status="active"),
        fence("ADD", "adversarial_critique", name="Level", target=first, attack=text, evidence=text),
        fence("EDIT", "hypothesis_slate", first, claim=text, anchors=["§2"]),
        fence("EDIT", "adversarial_critique", f"C{number + 1}", status="addressed", response=text),
        fence("KILL", "hypothesis_slate", second, reason=text),
    ]
    return "".join(parts)


def _talk_or_delta(number):
    if number < 5:
        return hypothesis(f"cause {number}")
    return _SENTENCE + "\n" + (fence("EDIT", "hypothesis_slate", "H1", mechanism=f"{number}") if number % 2 else "")


def _growth(name):
    small, large = (cpu_ms(read_message, hostile_text(name, size), Setting(), runs=3) for size in (20_000, 160_000))
    # Below this, the clock's noise would be all that is compared.
    return large / max(small, 0.5)
