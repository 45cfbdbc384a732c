"""The views, as functions from a lab to a page. They run off the UI's thread."""

import importlib
from typing import TYPE_CHECKING

from cockpit.tui.page import Page, Ref

if TYPE_CHECKING:
    from cockpit.tui.pages.context import Context

# By view: its module here and its function, which is imported when the view is first shown.
BUILDERS = {
    "answer": "answer.answer",
    "artifact": "artifact.artifact",
    "changes": "artifact.changes",
    "diff": "artifact.difference",
    "contribution": "artifact.contribution",
    "blame": "artifact.blame",
    "hypotheses": "overview.hypotheses",
    "lint": "overview.lint",
    "rounds": "overview.rounds",
    "matrix": "overview.matrix",
    "operators": "method.operators",
    "operator": "method.operator",
    "confounds": "method.confounds",
    "scale": "method.scale",
    "quality": "method.quality",
    "tribunal": "tribunal.tribunal",
    "debate": "tribunal.debate",
    "mail": "mail.mail",
    "message": "mail.message",
    "inbox": "mail.inbox",
    "inboxes": "mail.inboxes",
    "summary": "mail.summary",
    "channels": "mail.channels",
    "channel": "mail.channel",
    "reservations": "mail.reservations",
    "timeline": "record.timeline",
    "source": "record.source",
    "comments": "record.comments",
    "agents": "people.agents",
    "queue": "people.queue",
    "prompt": "people.prompt",
    "threads": "people.threads",
    "scrollback": "people.scrollback",
    "worktree": "people.worktree",
    "score": "judging.score",
    "next_test": "judging.next_test",
    "arena": "judging.arena",
    "confidence": "judging.confidence",
    "calibration": "judging.calibration",
    "leaderboard": "judging.leaderboard",
    "programs": "judging.programs",
    "program": "judging.program",
    "memory": "memory.memories",
    "remembered": "memory.remembered",
    "context": "memory.agent_context",
    "similar": "memory.similar",
    "clusters": "memory.clusters",
    "rules": "rules.rules",
    "rule": "rules.rule",
    "request": "rules.request",
    "rules_status": "rules.status",
    "workgroup": "workgroup.workgroup",
    "entry": "workgroup.entry",
    "reflex_report": "reflex_report.report",
    "withheld": "kept.withheld",
    "original": "kept.original",
}
# These change with the agents' states or the clock.
LIVE = ("answer", "agents", "threads", "reservations")
# These merge the thread's past, and change only with its own state. The rest change with the ledger, or are taken once.
MERGING = ("changes", "diff")
TAKEN_ONCE = ("scrollback", "worktree", "source")


def build(context: "Context", ref: Ref) -> Page:
    module, function = BUILDERS[ref.kind].split(".")
    page: Page = getattr(importlib.import_module(f"{__name__}.{module}"), function)(context, ref.arg)
    return page
