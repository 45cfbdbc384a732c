"""Makes a prompt safe to paste, and recognises it again in what a CLI reports."""

import re

from panes.profile import Typing
from panes.screen import squeezed

# An escape could end a bracketed paste early, and the other controls are keys.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_HEADER = re.compile(r"^Cockpit prompt (p-[0-9a-f]{8})\b", re.MULTILINE)
_FOLDED = re.compile(r"\[Pasted [^\]]*\]")
_SCROLL_MARK = re.compile(r"[↑↓]$", re.MULTILINE)
_LAST_LINE = "End of prompt."


def to_paste(text: str, prompt_id: str, typing: Typing, *, typed: bool, raw: bool) -> str:
    """`typed` text is the operator's own, so its `@file` works. `raw` text goes unframed, so its `/command` does."""
    text = _CONTROL.sub("", re.sub(r"\r\n?", "\n", text))
    if typing.escape and not typed:
        text = typing.escape.sub(r"\\", text)
    if raw or not typing.framed:
        return text.rstrip("\n")
    # A fixed first word disarms a leading `/` or `!`; a plain last line, a trailing `\` or `@name`.
    return f"Cockpit prompt {prompt_id}:\n{text.rstrip()}\n{_LAST_LINE}"


def is_pasted_prompt(draft: str) -> bool:
    """Whether an input box holds a framed prompt, or the placeholder that stands for a long paste."""
    return bool(_HEADER.match(draft)) or draft.endswith(_LAST_LINE) or bool(_FOLDED.fullmatch(draft))


def holds_paste(draft: str, pasted: str) -> bool:
    """Whether an input box shows this paste and nothing else: all of it, its end, or a placeholder."""
    shown = squeezed(_SCROLL_MARK.sub("", draft))
    return bool(_FOLDED.fullmatch(draft) or (shown and squeezed(pasted).endswith(shown)))


def prompt_ids(reported: str) -> list[str]:
    """By id and not by equality, because CLIs wrap and trim what is pasted."""
    return _HEADER.findall(reported)
