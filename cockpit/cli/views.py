"""Answers that several commands share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cockpit.cli.framework import Answer, clipped, table
from cockpit.protocol.phrases import duration, tally

if TYPE_CHECKING:
    from cockpit.agents.prompts import Prompt
    from cockpit.lab.lab import Lab
    from cockpit.protocol.diff import ItemDiff


def agent_lines(agents: Sequence[dict[str, Any]], *, with_thread: bool = False) -> str:
    rows = [
        [
            agent["name"],
            *([agent["thread_id"]] if with_thread else []),
            "scripted" if agent["scripted"] else agent["profile"],
            agent["role"] or "-",
            agent["state"] + (f" {duration(agent['state_seconds'] or 0)}" if agent["pane"] else ""),
            "answered" if agent["responded"] else "",
            f"{agent['queued']} queued" if agent["queued"] else "",
        ]
        for agent in agents
    ]
    lines = [table(rows, "No agents. Add one with `cockpit agent add`.")]
    for agent in agents:
        if agent["needs_you"]:
            lines += [f"! {agent['name']} {agent['needs_you']}", *(f"    {line}" for line in agent["last_lines"])]
    return "\n".join(lines)


def status_answer(lab: Lab, thread: str) -> Answer:
    from cockpit.threads.status import thread_status

    status = thread_status(lab, thread).to_json()
    return Answer(status, status_text(status))


def status_text(status: dict[str, Any]) -> str:
    """From the JSON alone, since that is all that a supervisor sends."""
    answers = [agent["responded"] for agent in status["agents"] if agent["role"]]
    funnel = " · ".join(f"{count} {name.replace('_', ' ')}" for name, count in status["funnel"].items() if count)
    facts = [
        ["Hypotheses", funnel or "none yet"],
        ["Deltas", f"{status['applied']} applied · {status['rejected']} rejected"],
        ["Lint", tally(status["lint"])],
    ]
    head = [
        status["thread_id"],
        f"round {status['round']}{' (blind)' * status['blind']}",
        status["phase"].replace("_", " "),
        f"{sum(answers)}/{len(answers)} answered",
    ]
    question = clipped(status["question"], 200)
    parts = [f"{' · '.join(head)}\n{question}".strip(), agent_lines(status["agents"]), table(facts)]
    return "\n\n".join([*parts, *status["notices"]])


def receipts_answer(prompts: Sequence[Prompt], *, insist: bool = False) -> Answer:
    """A prompt that only waits its turn is no failure, unless the caller waited for it."""
    fine = ("delivered",) if insist else ("delivered", "queued")
    text = table([prompt.queued.agent, prompt.status, prompt.id, prompt.reason] for prompt in prompts)
    return Answer(
        [prompt.receipt_json() for prompt in prompts], text, int(any(one.status not in fine for one in prompts))
    )


def effect_lines(effects: Iterable[ItemDiff]) -> str:
    return "\n".join(clipped(effect.summary(), 200) for effect in effects) or "Nothing changed."
