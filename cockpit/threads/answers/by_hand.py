"""Judges a run that the operator made in place, or recorded, against its test's conditions."""

import math
from pathlib import Path

from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Item
from cockpit.protocol.conditions import Reading
from cockpit.threads.answers import verdicts
from cockpit.threads.answers.events import TestJudged
from cockpit.threads.answers.outputs import command_of
from cockpit.threads.findings.results import Result


def judge(lab: Lab, test: Item, result: Result, output_seq: int) -> TestJudged | None:
    """Return the judgement of a result, or nothing if its test has no conditions."""
    checks, control = verdicts.checks_of(test), test.text("control")
    if not (checks or control):
        return None
    seconds = math.nan if result.duration_ms is None else result.duration_ms / 1000
    run = verdicts.Run(Reading(result.exit_code, seconds, result.stdout, result.stderr), result.timed_out)
    void, found, _ = verdicts.judge(checks, control, [run])
    if unmet := [name for name in ("patch", "rev") if test.text(name)]:
        # Its conditions are about other code than what ran.
        void, found = f"it ran in place, without the {' and the '.join(unmet)} that it asks for", []
    folder = Path(result.cwd)
    return TestJudged(
        test=test.id,
        basis=result.result_id,
        # What was only recorded can't be run again.
        command=command_of(result.model_dump(include={"argv"})) if result.capture_mode == "run" else "",
        folder=str(folder.relative_to(lab.root) if folder.is_relative_to(lab.root) else folder),
        control=control,
        output_seq=output_seq,
        exit_code=result.exit_code,
        seconds=0 if math.isnan(seconds) else seconds,
        void=void,
        verdicts=found,
    )
