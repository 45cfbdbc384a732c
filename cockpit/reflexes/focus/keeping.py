"""The whole of a text that an agent was given only part of.

The ledger gets it with its secrets masked. If it had any, the text as it was lies in the user's own state folder.
"""

from collections.abc import Sequence
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.ledger.events import Body
from cockpit.reflexes.sanitize.credentials import masked

FOLDER = "originals"
_MOST_CHARACTERS = 16 * MIB


class OutputKept(Body):
    """Its `seq` is the output's id. No fold reads it."""

    KIND = "reflex.output_kept"
    agent: str
    source: str
    text: str
    had_secrets: bool = False
    # The lines, from 1, that were withheld. Those of a judge's could not be found again by rule.
    withheld: list[int] = []


def keep(
    lab: Lab,
    agent: str,
    thread: str | None,
    source: str,
    text: str,
    *,
    once: str | None = None,
    withheld: Sequence[int] = (),
) -> int:
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}\n[{len(text) - _MOST_CHARACTERS} more characters were not kept]"
    safe = masked(text := text.encode(errors="replace").decode())
    with lab.ledger.transaction():
        kept = OutputKept(
            agent=agent, source=masked(source)[:200], text=safe, had_secrets=safe != text, withheld=list(withheld)
        )
        number = lab.ledger.append(kept, actor=COCKPIT, thread=thread, once=once).seq
        if kept.had_secrets:
            write_whole(original_path(lab, number), text, private=True)
    return number


def whole(lab: Lab, number: int, reader: str) -> OutputKept:
    """With its secrets, where this machine has them. An agent can have only its own, so a blind round stays blind."""
    event = lab.ledger.get(number)
    kept = event.body(OutputKept) if event and event.kind == OutputKept.KIND else None
    if kept is None or reader not in (OPERATOR, kept.agent):
        fix = "`cockpit reflex outputs` lists them." if reader == OPERATOR else "Use the id that the cut output gave."
        raise CockpitError("UNKNOWN_OUTPUT", f"No output {number} is kept{' for you' * (reader != OPERATOR)}. {fix}")
    if kept.had_secrets and (path := original_path(lab, number)).is_file():
        kept.text = path.read_bytes().decode(errors="replace")
    return kept


def original_path(lab: Lab, number: int) -> Path:
    return lab.private / FOLDER / f"{number}.txt"
