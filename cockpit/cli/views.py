"""Answers that several commands share."""

import time
from collections.abc import Iterable, Sequence

from cockpit.agents.prompts import Prompt
from cockpit.cli.framework import Answer, clipped, table
from cockpit.lab.lab import Lab
from cockpit.protocol.diff import ItemDiff
from cockpit.threads.status import AgentStatus, duration, thread_status


def agent_lines(agents: Sequence[AgentStatus], *, with_thread: bool = False) -> str:
    rows = [
        [
            agent.name,
            *([agent.thread] if with_thread else []),
            agent.agent.spec.profile if not agent.agent.spec.scripted else "scripted",
            agent.role or "-",
            agent.sighting.state + (f" {duration(time.time() - agent.sighting.since)}" if agent.sighting.pane else ""),
            "answered" if agent.responded else "",
            f"{len(agent.queue)} queued" if agent.queue else "",
        ]
        for agent in agents
    ]
    lines = [table(rows, "No agents. Add one with `cockpit agent add`.")]
    for agent in agents:
        if agent.need:
            lines += [f"! {agent.name} {agent.need.reason}", *(f"    {line}" for line in agent.sighting.last_lines)]
    return "\n".join(lines)


def status_answer(lab: Lab, thread: str) -> Answer:
    status = thread_status(lab, thread)
    state, (answered, asked) = status.state, status.answers
    funnel = " · ".join(f"{len(items)} {name.replace('_', ' ')}" for name, items in status.funnel.items() if items)
    facts = [
        ["Hypotheses", funnel or "none yet"],
        ["Deltas", f"{state.merged.applied} applied · {len(state.rejections)} rejected"],
        ["Lint", status.lint.tally()],
    ]
    blind = " (blind)" if state.round.sealed else ""
    head = (
        f"{thread} · round {state.round.number}{blind} · {status.phase.replace('_', ' ')} · {answered}/{asked} answered"
    )
    parts = [
        f"{head}\n{clipped(state.opened.question, 200)}".strip(),
        agent_lines(status.agents),
        table(facts),
        *status.notices,
    ]
    return Answer(status.to_json(), "\n\n".join(parts))


def receipts_answer(prompts: Sequence[Prompt], *, insist: bool = False) -> Answer:
    """A prompt that only waits its turn is no failure, unless the caller waited for it."""
    fine = ("delivered",) if insist else ("delivered", "queued")
    text = table([prompt.queued.agent, prompt.status, prompt.id, prompt.reason] for prompt in prompts)
    return Answer(
        [prompt.receipt_json() for prompt in prompts], text, int(any(one.status not in fine for one in prompts))
    )


def effect_lines(effects: Iterable[ItemDiff]) -> str:
    return "\n".join(clipped(effect.summary(), 200) for effect in effects) or "Nothing changed."
