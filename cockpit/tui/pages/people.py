"""The agents: who they are, what waits for them, and what they have printed and changed."""

import time

from cockpit.agents import controls, worktrees
from cockpit.agents import queue as prompt_queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.protocol.phrases import duration, spoken
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.status import AgentStatus, agent_statuses
from cockpit.tui.looks import glyphs
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, prose
from cockpit.tui.snapshot import kind_of
from cockpit.tui.text import Spans, spans
from cockpit.tui.widgets.fit import row_spans
from panes.screen import Screen

_SCROLLBACK_LINES = 5000
_DIFF_LOOKS = {"diff ": "bold", "+++": "bold", "---": "bold", "@@": "info", "+": "good", "-": "bad"}


def state_spans(agent: AgentStatus) -> Spans:
    """The time is coarse, so that it seldom calls for a redraw."""
    sighting = agent.sighting
    state = "stopped" if agent.agent.stopped else "stalled" if sighting.stalled else sighting.state
    mark, look = ("!", "warn") if sighting.stalled else glyphs.AGENT[sighting.state]
    seconds = (time.time() - sighting.since) // 10 * 10 if sighting.pane else 0
    return spans(
        (f"{mark} {state}", "muted" if agent.agent.stopped else look),
        (f" {duration(seconds)}", "muted") if seconds > 0 else None,
    )


def agents(context: Context, _: str) -> Page:
    lines = []
    for agent in context.status.agents:
        targets = (Ref("pane" if agent.agent.spec.pane else "contribution", agent.name),)
        answered = spans((" ✓ answered", "good")) if agent.responded else ()
        lines.append(
            Line((*spans((f"{agent.name} ", "bold")), *state_spans(agent), *answered), targets, agent=agent.name)
        )
        lines.append(
            Line(
                spans((f"  {spoken(agent.role or 'no role')} · {kind_of(agent.agent)}", "muted"), _host(agent)),
                targets,
                agent=agent.name,
            )
        )
        for text in [agent.need.reason, *agent.sighting.last_lines] if agent.need else ():
            lines += prose(text, look="warn", indent=2, targets=targets, agent=agent.name)
    return Page(spans(("Agents", "bold")), lines, "Nobody is on this thread. Add an agent from the palette, {palette}.")


def _host(agent: AgentStatus) -> tuple[str, str] | None:
    return (f" · on {agent.host}", "info" if agent.remote else "muted") if agent.host else None


def queue(context: Context, _: str) -> Page:
    prompts, lines = context.lab.ledger.fold(Prompts, context.thread), []
    for agent in context.status.agents:
        conversation = prompts.of(agent.name)
        # Another host's refusal is read here, since it leaves the queue at once.
        refused = [one for one in conversation.sent[-1:] if agent.remote and one.status == "failed"]
        for one in (*conversation.outstanding(), *refused):
            (mark, look), targets = glyphs.RECEIPT[one.status], (Ref("prompt", one.id),)
            head = spans((f"{agent.name} ", "bold"), (f"{mark} {one.status}", look), (f" {one.reason}", "muted"))
            lines.append(Line(head, targets, wrap=2, agent=agent.name, prompt=one.id))
            lines.append(
                Line(
                    spans("  ", (f"{one.queued.operator}: ", "muted") if one.queued.operator else None, one.text[:300]),
                    targets,
                    agent=agent.name,
                    prompt=one.id,
                )
            )
    return Page(spans(("Queue", "bold")), lines, "No prompt is waiting. {broadcast} writes one.", previews=True)


def prompt(context: Context, prompt_id: str) -> Page:
    one = prompt_queue.find(context.lab, prompt_id)
    sender = one.queued.operator and f" from {one.queued.operator}"
    title = spans((f"Prompt {one.id}", "bold"), f" for {one.queued.agent}{sender}, {one.status}")
    return Page(title, list(prose(one.text, agent=one.queued.agent, prompt=one.id)))


def threads(context: Context, _: str) -> Page:
    lab, found = context.lab, []
    for age, (thread, listing) in enumerate(reversed(lab.ledger.fold(Directory).threads.items())):
        members = [] if listing.closed else agent_statuses(lab, thread)
        needs, targets = [agent for agent in members if agent.need], (Ref("thread", thread),)
        asked = [agent for agent in members if agent.role]
        progress = (
            "closed"
            if listing.closed
            else f"round {state_of(lab, thread).round.number} · {sum(a.responded for a in asked)}/{len(asked)} answered"
        )
        head = spans(
            ("▸ " if thread == context.thread else "  ", "accent"), (thread, "bold"), (f"  {progress}", "muted")
        )
        lines = [Line(head, targets, wrap=4), Line(spans(f"    {listing.question[:300] or '(no question)'}"), targets)]
        lines += [
            Line(spans((f"    ! {agent.name} {agent.need.reason}", "warn")), targets, wrap=6)
            for agent in needs
            if agent.need
        ]
        # A thread whose round is complete also waits for the operator.
        waits = bool(asked) and all(agent.responded for agent in asked)
        found.append(((-len(needs), listing.closed, not waits, age), lines))
    return Page(
        spans(("Threads", "bold")), [line for _, lines in sorted(found, key=lambda pair: pair[0]) for line in lines]
    )


def scrollback(context: Context, name: str) -> Page:
    pane = controls.pane_of(context.lab, context.lab.ledger.fold(Roster).get(name))
    screen = Screen(context.lab.tmux.history(pane, _SCROLLBACK_LINES))
    lines = [Line(row_spans(row), wrap=0, agent=name) for row in screen.rows[: len(screen.lines)]]
    empty = "It has printed nothing. {back} returns to the live pane."
    return Page(spans((name, "bold"), " scrollback, not live"), lines, empty, -1, on_pane_ground=True)


def worktree(context: Context, name: str) -> Page:
    spec = context.lab.ledger.fold(Roster).get(name).spec
    lines = [
        Line(
            spans((text[:2000], next((look for start, look in _DIFF_LOOKS.items() if text.startswith(start)), ""))),
            wrap=1,
            agent=name,
        )
        for text in worktrees.diff(context.lab, spec).splitlines()
    ]
    return Page(
        spans((f"{name}'s worktree", "bold"), f" {spec.branch}"),
        lines,
        "It has changed nothing. {broadcast} prompts it.",
    )
