"""The answer and an inquiry's progress, laid out for the terminal and the cockpit."""

from cockpit.lab.lab import Lab
from cockpit.ledger.events import epoch_seconds
from cockpit.protocol.phrases import duration
from cockpit.threads.answers import progress
from cockpit.threads.answers.account import Account
from cockpit.threads.answers.standing import Standing
from cockpit.threads.sheet import Row, Sheet, heading, note, row

LOOKS = {"confirmed": "good", "supported": "accent"}
_DIFF_LOOKS = {"+": "good", "-": "bad", "@": "accent"}
_DIFF_HEADERS = ("diff --git ", "index ", "--- ", "+++ ")


def of_account(account: Account) -> Sheet:
    rows = [note(account.reason, LOOKS.get(account.outcome, "warn"))] if account.reason else []
    for part in account.parts:
        rows += heading(part.title)
        rows += [row(" ".join(text.split()), wrap=0) for text in part.paragraphs]
        rows += [row(("- ", "muted"), text, wrap=2) for text in part.points]
        rows += code(part.code, part.language)
    return Sheet(account.headline, rows)


def code(text: str, language: str) -> list[Row]:
    """Return the rows of a diff or a command. They are not wrapped, so that they can be copied."""
    lines = [line for line in text.expandtabs(4).splitlines() if not line.startswith(("diff --git ", "index "))]
    return [row((f"  {line}", look_of(line, language))) for line in lines]


def of_progress(lab: Lab, standing: Standing) -> list[Row]:
    """Return each step so far with its time from the start, and then what is being done."""
    thread, started = standing.state.id, epoch_seconds(standing.state.created_at)
    rows = [
        row((f"{duration(epoch_seconds(step.time) - started):>4} ", "muted"), (step.text, step.look), wrap=5)
        for step in progress.steps(lab, thread)
    ]
    if standing.inquiry.running:
        rows.append(row(("   … ", "accent"), (progress.doing(lab, thread) or "Starting", "accent"), wrap=5))
    return rows


def look_of(line: str, language: str) -> str:
    """Return the name of the look for a line of a diff or of a command."""
    if language != "diff":
        return "accent"
    return "muted" if line.startswith(_DIFF_HEADERS) else _DIFF_LOOKS.get(line[:1], "")
