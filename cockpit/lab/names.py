"""Names of agents and threads. They become paths and tmux names, so they are checked on the way in."""

import re
import unicodedata
from collections.abc import Iterable

from cockpit.errors import CockpitError, Refused

OPERATOR = "operator"
# The author of what the cockpit does by itself.
COCKPIT = "cockpit"

_NAME = re.compile(r"[^\W_][\w.-]{0,79}")
_RULE = "Use up to 80 letters, digits, '.', '_' and '-', and start with a letter or a digit."


def check_operator(actor: str, deed: str) -> None:
    if actor != OPERATOR:
        raise Refused("OPERATOR_ONLY", f"Only the operator may {deed}. Ask them by mail, or run it outside the pane.")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None and ".." not in text and len(text.encode()) <= 160


def check_name(text: str, what: str) -> str:
    """Returns it with its accents composed, since macOS and some editors write them apart."""
    if not is_name(text := unicodedata.normalize("NFC", text)):
        raise CockpitError("BAD_NAME", f"{text[:100]!r} can't name {what}. {_RULE}")
    return text


def spelled(name: str, known: Iterable[str]) -> str | None:
    """The known name that differs at most in letter case. Some file systems can't tell such names apart."""
    wanted = unicodedata.normalize("NFC", name).casefold()
    return next((other for other in known if other.casefold() == wanted), None)


def split_names(text: str) -> list[str]:
    return [name for name in re.split(r"[\s,;]+", text) if name]
