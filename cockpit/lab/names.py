"""Names of agents and threads. They become paths and tmux names, so they are checked on the way in."""

import re
from collections.abc import Iterable

from cockpit.errors import CockpitError

OPERATOR = "operator"
# The author of what the cockpit does by itself.
COCKPIT = "cockpit"

_NAME = re.compile(r"[^\W_][\w.-]{0,79}")
_RULE = "Use up to 80 letters, digits, '.', '_' and '-', and start with a letter or a digit."


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None and ".." not in text and len(text.encode()) <= 160


def check_name(text: str, what: str) -> str:
    if not is_name(text):
        raise CockpitError("BAD_NAME", f"{text[:100]!r} can't name {what}. {_RULE}")
    return text


def spelled(name: str, known: Iterable[str]) -> str | None:
    """The known name that differs at most in letter case. Some file systems can't tell such names apart."""
    return next((other for other in known if other.casefold() == name.casefold()), None)


def split_names(text: str) -> list[str]:
    return [name for name in re.split(r"[\s,;]+", text) if name]
