"""Lets the user write a text in their own editor."""

import os
import subprocess
import tempfile
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, read_text
from corpus.decoding import unix_lines


def edit_text(text: str) -> str:
    """If the editor fails, the draft stays on disk and the error says where."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.NamedTemporaryFile("w", prefix="cockpit-", suffix=".md", delete=False, encoding="utf-8") as draft:
        draft.write(text)
    if status := subprocess.call(["/bin/sh", "-c", f'{editor} "$1"', editor, draft.name]):
        cause = f"The editor `{editor}` ended with status {status}."
        raise CockpitError("EDITOR_FAILED", f"{cause} Set $EDITOR to one that works. Your text is in {draft.name}.")
    edited = unix_lines(read_text(Path(draft.name), MIB, "a prompt"))
    os.unlink(draft.name)
    return edited.rstrip("\n")
