"""Answers that several commands share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cockpit.cli.framework import Answer, Call, clipped, table, warn
from cockpit.protocol.phrases import duration, tally

if TYPE_CHECKING:
    from cockpit.lab.lab import Lab
    from cockpit.protocol.diff import ItemDiff


def _has_clock(agent: dict[str, Any]) -> bool:
    return bool(agent["pane"] or (agent["remote"] and agent["state_seconds"] and agent["state"] != "external"))


def agent_lines(agents: Sequence[dict[str, Any]], *, with_thread: bool = False) -> str:
    rows = [
        [
            agent["name"],
            *([agent["host"] and f"@{agent['host']}"] if any(one["host"] for one in agents) else []),
            *([agent["thread_id"]] if with_thread else []),
            "scripted" if agent["scripted"] else agent["profile"],
            agent["role"] or "-",
            agent["state"] + (f" {duration(agent['state_seconds'] or 0)}" if _has_clock(agent) else ""),
            "answered" if agent["responded"] else "",
            f"{agent['queued']} queued" if agent["queued"] else "",
        ]
        for agent in agents
    ]
    lines = [table(rows, "No agents. Add one with `cockpit agent add`.")]
    for agent in agents:
        if agent["needs_you"]:
            lines += [f"! {agent['name']} {agent['needs_you']}", *(f"    {line}" for line in agent["last_lines"])]
    if blocked := next((agent["name"] for agent in agents if agent["state"] == "blocked"), None):
        lines += [f"Answer in its pane: `cockpit agent attach {blocked}`. ctrl+] returns."]
    return "\n".join(lines)


def status_answer(lab: Lab, thread: str) -> Answer:
    from cockpit.threads.status import thread_status

    status = thread_status(lab, thread).to_json()
    return Answer(status, status_text(status))


def status_text(status: dict[str, Any]) -> str:
    """From the JSON alone, since that is all that a supervisor sends."""
    answered = sum(agent["responded"] for agent in status["agents"] if agent["role"])
    funnel = " · ".join(f"{count} {name.replace('_', ' ')}" for name, count in status["funnel"].items() if count)
    facts = [
        *([["Answer", status["inquiry"]["line"]]] if status["inquiry"] else []),
        ["Hypotheses", funnel or "none yet"],
        ["Deltas", f"{status['applied']} applied · {status['rejected']} rejected"],
        ["Lint", tally(status["lint"])],
    ]
    head = [
        status["thread_id"],
        f"round {status['round']}{' (blind)' * status['blind']}",
        status["phase"].replace("_", " "),
        f"{min(answered, status['asked'])}/{status['asked']} answered",
    ]
    question = clipped(status["question"], 200)
    parts = [f"{' · '.join(head)}\n{question}".strip(), agent_lines(status["agents"]), table(facts)]
    return "\n\n".join([*parts, *status["notices"]])


def receipts_answer(call: Call, prompt_ids: Sequence[str], wait: float | None = None) -> Answer:
    """A prompt that only waits its turn is no failure, unless the caller waited for it."""
    from cockpit.threads import sending

    seconds = sending.BRIEF_WAIT_SECONDS if wait is None else wait
    prompts = sending.await_receipts(call.lab, call.thread, prompt_ids, seconds, patient=wait is not None)
    fine = ("delivered", "queued") if wait is None else ("delivered",)
    text = table([prompt.queued.agent, prompt.status, prompt.id, prompt.reason] for prompt in prompts)
    return Answer([one.receipt_json() for one in prompts], text, int(any(one.status not in fine for one in prompts)))


def take_up_inquiry(call: Call, thread: str, test_id: str) -> bool:
    """Let an inquiry that ended short of an answer go on with a test's new result. Returns whether one does."""
    from cockpit.threads.directory import state_of

    if not state_of(call.lab, thread).asked:
        return False
    from cockpit.threads.answers import control

    if resumed := control.resume_after_result(call.lab, thread, call.actor, test_id):
        warn(f"{thread} goes on with this result. `cockpit ask --thread-id {thread}` follows it.")
    return resumed


def effect_lines(effects: Iterable[ItemDiff]) -> str:
    return "\n".join(clipped(effect.summary(), 200) for effect in effects) or "Nothing changed."
