"""What tests printed, and their verdicts, written for a prompt."""

import re
import shlex
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.threads.answers.events import TestJudged
from cockpit.threads.findings.events import ExperimentCaptured, ExperimentOutput
from corpus.decoding import unix_lines, without_colours

_CHARACTERS_A_RUN = 3000
_CHARACTERS_IN_ALL = 24_000


def runs_since(lab: Lab, thread: str, seq: int) -> str:
    """Return the latest run of each test since an event, as Markdown. Empty if there was none."""
    runs: dict[str, ExperimentCaptured] = {}
    by_output: dict[int, ExperimentCaptured] = {}
    judged: dict[str, TestJudged] = {}
    for event in lab.ledger.read(after=seq, thread=thread, kinds=[ExperimentCaptured.KIND, TestJudged.KIND]):
        if event.kind == TestJudged.KIND:
            judgement = event.body(TestJudged)
            judged[judgement.test] = judgement
            if judgement.output_seq in by_output:
                runs[judgement.test] = by_output[judgement.output_seq]
            else:
                runs.pop(judgement.test, None)
        else:
            captured = event.body(ExperimentCaptured)
            runs[captured.result["test_id"]] = by_output[captured.output_seq] = captured
            judged.pop(captured.result["test_id"], None)
    room = min(_CHARACTERS_A_RUN, _CHARACTERS_IN_ALL // max(1, len(runs)))
    tests = dict.fromkeys([*runs, *judged])
    return "\n\n".join(_section(lab, test, runs.get(test), judged.get(test), room) for test in tests)


def verdict_lines(judged: TestJudged) -> list[str]:
    """Return a sentence for each verdict, or the one reason why there is none."""
    if judged.void:
        return [f"Void, so it refutes nothing: {judged.void}."]
    words = {"matched": "held", "violated": "did not hold", "void": "is void"}
    subject = "{}'s patch" if judged.about_patch else "{}"
    return [
        f"{subject.format(one.hypothesis)}: `{one.condition}` {words[one.verdict]} ({one.observed})."
        for one in judged.verdicts
    ]


def command_of(result: dict[str, Any]) -> str:
    """Return a result's command as one would type it."""
    argv = result.get("argv") or []
    return str(argv[2]) if len(argv) == 3 and argv[:2] == ["/bin/sh", "-c"] else shlex.join(argv)


def shortened(text: str, characters: int = _CHARACTERS_A_RUN) -> str:
    """Return output as a person would read it, with its middle left out if it is long."""
    head, tail = characters // 3, characters - characters // 3
    if len(text) > characters:
        text = f"{text[:head]}\n[… {len(text) - characters:,} characters left out …]\n{text[-tail:]}"
    return unix_lines(without_colours(text)).replace("\0", "").strip("\n")


def fenced(text: str, label: str = "text") -> str:
    """Return text in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{label}\n{text.rstrip(chr(10))}\n{fence}"


def _section(lab: Lab, test: str, run: ExperimentCaptured | None, judged: TestJudged | None, room: int) -> str:
    verdicts = "\n".join(f"- {line}" for line in verdict_lines(judged)) if judged else ""
    if run is None:
        return f"## {test} was not run\n\n{verdicts}"
    result, event = run.result, lab.ledger.get(run.output_seq)
    ended = "it ran out of time" if result.get("timed_out") else f"exit {result.get('exit_code')}"
    facts = [ended, *([f"{result['duration_ms'] / 1000:.3g} s"] if result.get("duration_ms") is not None else [])]
    if judged and judged.runs > 1:
        facts.append(f"one of {judged.runs} runs")
    if judged and judged.rev:
        facts.append(f"at {judged.rev}")
    if judged and judged.patch:
        facts.append(f"with {judged.patch_of}'s patch" if judged.patch_of else "with its own patch")
    lines = [f"$ {shortened(command, 600)}"] if (command := command_of(result)) else []
    if event and not event.redacted:
        output = event.body(ExperimentOutput)
        streams = [text for text in (output.stdout, output.stderr) if text.strip()]
        lines += [shortened(text, room // len(streams)) for text in streams]
    parts = [f"## {test} was run: {', '.join(facts)}", fenced("\n".join(lines)), verdicts]
    return "\n\n".join(filter(None, parts))
