"""Finds commands by their words, and the near ones for a word that is none."""

import importlib

from cockpit.cli import COMMANDS, FIRST_STEPS
from cockpit.cli.framework import REGISTRY, Command, usage_error
from cockpit.errors import CockpitError

MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()} | {"": "setup"}
# What another tool would call a verb, and what ours may be. The first that the noun has is suggested.
_ELSEWHERE = {
    "show": ("why", "get-entry", "status", "read", "explain", "list"),
    "list": ("inbox", "status", "show"),
    "ls": ("list",),
    "add": ("set", "lock", "start", "propose"),
    "new": ("create", "add", "start"),
    "create": ("start", "set", "lock"),
    "remove": ("cancel", "release", "retire", "revoke", "kill", "close", "clear"),
    "report": ("export",),
}
_ELSEWHERE |= dict.fromkeys(("delete", "rm"), ("remove", *_ELSEWHERE["remove"]))
_OTHER_NOUNS = {"thread": "session", "report": "session export", "search": "corpus search"}


def verbs_of(noun: str) -> dict[str, Command]:
    """The main job's first, and then those of the noun's own module."""
    module = importlib.import_module(f"cockpit.cli.{MODULES[noun]}").__name__
    found = [(words[1], one) for words, one in REGISTRY.items() if words[:1] == (noun,) and words[1:]]
    found.sort(key=lambda pair: pair[1].handler.__module__ != module)
    steps = [step for group in FIRST_STEPS.values() for step in group]
    return {verb: one for step in steps for verb, one in found if step == f"{noun} {verb}"} | dict(found)


def every_command() -> dict[tuple[str, ...], Command]:
    for noun in MODULES:
        verbs_of(noun)
    return REGISTRY


def nearest(word: str, known: list[str], cutoff: float = 0.6) -> list[str]:
    import difflib

    return difflib.get_close_matches(word.lower(), known, 1, cutoff)


def unknown_noun(word: str) -> CockpitError:
    """A verb may have been given without its noun, as in `cockpit status`."""
    near = [_OTHER_NOUNS[word.lower()]] if word.lower() in _OTHER_NOUNS else nearest(word, list(MODULES), 0.8)
    if not near:
        every = every_command()
        near = [f"{noun} {word.lower()}" for noun in MODULES if (noun, word.lower()) in every][:3]
    return _unknown(word, "cockpit", near or nearest(word, list(MODULES)), "`cockpit help` lists them.")


def unknown_verb(noun: str, word: str) -> CockpitError:
    verbs = list(verbs_of(noun))
    near = [one for one in _ELSEWHERE.get(word.lower(), ()) if one in verbs][:1] or nearest(word, verbs)
    return _unknown(word, f"cockpit {noun}", near, f"Use one of: {', '.join(verbs)}.")


def _unknown(word: str, prefix: str, near: list[str], otherwise: str) -> CockpitError:
    hint = f"Did you mean {' or '.join(f'`{prefix} {one}`' for one in near)}?" if near else otherwise
    return usage_error(f"{word!r} is not a command of `{prefix}`. {hint}")
