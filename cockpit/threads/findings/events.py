"""The events of experiments."""

from typing import Any

from cockpit.ledger.events import Body


class ExperimentOutput(Body):
    """An event of its own, so that folds never have to read it."""

    KIND = "experiment.output"
    stdout: str
    stderr: str


class ExperimentCaptured(Body):
    KIND = "experiment.captured"
    result: dict[str, Any]
    output_seq: int
    path: str
    # In a replay: the original's event that this stands for.
    repeats: int | None = None
