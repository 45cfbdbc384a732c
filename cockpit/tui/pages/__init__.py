"""The views, as functions from a lab to a page. They run off the UI's thread."""

from collections.abc import Callable

from cockpit.tui.page import Page
from cockpit.tui.pages import artifact, overview, people, record
from cockpit.tui.pages.context import Context

BUILDERS: dict[str, Callable[[Context, str], Page]] = {
    "artifact": artifact.artifact,
    "changes": artifact.changes,
    "diff": artifact.difference,
    "contribution": artifact.contribution,
    "blame": artifact.blame,
    "hypotheses": overview.hypotheses,
    "lint": overview.lint,
    "rounds": overview.rounds,
    "matrix": overview.matrix,
    "mail": record.mail,
    "message": record.message,
    "timeline": record.timeline,
    "source": record.source,
    "comments": record.comments,
    "agents": people.agents,
    "queue": people.queue,
    "prompt": people.prompt,
    "threads": people.threads,
    "scrollback": people.scrollback,
    "worktree": people.worktree,
}
# These change with the agents' states. The rest change only with the ledger, or are taken once.
LIVE = ("agents", "threads")
TAKEN_ONCE = ("scrollback", "worktree", "source")
