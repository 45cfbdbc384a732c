"""`cockpit completion`, and the answer to a shell that asks how a line may go on. argcomplete speaks to the shells."""

import argparse
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import argcomplete
from argcomplete.completers import DirectoriesCompleter, FilesCompleter

from cockpit.cli import COMMANDS
from cockpit.cli.catalog import verbs_of
from cockpit.cli.framework import REGISTRY, Answer, Argument, Call, arg, clipped, command, path, printable, usage_error
from cockpit.cli.parsing import EVERYWHERE
from cockpit.errors import CockpitError

if TYPE_CHECKING:
    from cockpit.lab.lab import Lab

_SHELLS = ("bash", "zsh", "fish")
# Each value, with a few words about it.
Offers = dict[str, str]


@command(
    "completion",
    'Print what makes Tab complete commands, flags, threads and agents. In ~/.bashrc or ~/.zshrc, put eval "$(cockpit '
    "completion bash)\" with your shell's name; in config.fish, `cockpit completion fish | source`",
    arg("shell", "default: that of $SHELL", nargs="?", choices=_SHELLS),
)
def completion(call: Call) -> Answer:
    if (shell := call.args.shell or Path(os.environ.get("SHELL", "")).name) not in _SHELLS:
        raise usage_error(f"Name the shell: {', '.join(_SHELLS)}.")
    script = argcomplete.shellcode(["cockpit"], shell=shell, use_defaults=False)
    return Answer({"shell": shell, "script": script}, script)


def complete() -> None:
    """Ends the process. Only the nouns on the line are imported, and the lab is opened only for a name from it."""
    typed = re.split(r"[\s=]+", os.environ.get("COMP_LINE", "")[: int(os.environ.get("COMP_POINT", 0))])[1:-1]
    top = argparse.ArgumentParser(prog="cockpit", allow_abbrev=False)
    _add(top, (), EVERYWHERE, typed)
    nouns, summaries = top.add_subparsers(), {n: one[1] for group in COMMANDS.values() for n, one in group.items()}
    _offer(nouns.add_parser("help", help="List every command").add_argument("noun"), lambda **_: summaries)
    for noun, summary in summaries.items():
        parser = nouns.add_parser(noun, help=summary, allow_abbrev=False)
        if noun not in typed:
            continue
        verbs = verbs_of(noun)
        _add(parser, (noun,), (*(REGISTRY[noun,].arguments if (noun,) in REGISTRY else ()), *EVERYWHERE), typed)
        below = parser.add_subparsers() if verbs else None
        for verb, found in verbs.items() if below else ():
            assert below
            parser = below.add_parser(verb, help=found.summary.replace("%", "%%"), allow_abbrev=False)
            _add(parser, (noun, verb), (*found.arguments, *EVERYWHERE) if verb in typed else (), typed)
    argcomplete.autocomplete(top, always_complete_options=False, default_completer=_Nothing(), exclude=("-h",))


class _Nothing(FilesCompleter):
    def __call__(self, prefix: str, **_: Any) -> list[str]:
        return []


def _add(
    parser: argparse.ArgumentParser, words: tuple[str, ...], arguments: tuple[Argument, ...], typed: list[str]
) -> None:
    for (name, *others), options in arguments:
        # A flag's other spellings are understood, and not offered. A --lab before the noun must outlast a default.
        quiet: dict[str, Any] = {**options, "default": argparse.SUPPRESS} if name.startswith("-") else options
        action = parser.add_argument(name, *(one for one in others if one in typed), **quiet)
        if options.get("metavar") == "DIR":
            _offer(action, DirectoriesCompleter())
        elif options.get("type") is path:
            _offer(action, FilesCompleter())
        elif not options.get("choices") and (source := _source(words, name)):
            _offer(action, partial(_from_the_lab, source, options.get("action") == "extend"))


def _offer(action: argparse.Action, completer: Callable[..., object]) -> None:
    vars(action)["completer"] = completer


def _from_the_lab(
    source: "Callable[[Lab, str | None], Offers]", listed: bool, prefix: str, parsed_args: argparse.Namespace, **_: Any
) -> Offers:
    """In a list with commas, it is the last name that is completed."""
    from cockpit.lab.lab import Lab

    before = prefix[: prefix.rfind(",") + 1] if listed else ""
    try:
        offers = source(Lab.find(getattr(parsed_args, "lab", None)), getattr(parsed_args, "thread_id", None))
    except (CockpitError, OSError):
        return {}
    return {before + one: printable(clipped(about)) for one, about in offers.items() if one not in before.split(",")}


def _source(words: tuple[str, ...], name: str) -> "Callable[[Lab, str | None], Offers] | None":
    noun = words[0] if words else ""
    if name in ("--thread-id", "--source-thread", "--threads", "other") or (noun, name) == ("program", "--session"):
        return _threads
    if name in ("agent", "--to", "--cc", "--bcc", "--sender", "--member", "--members", "--assigned-to"):
        return _agents
    if name == "--agent" and noun != "session":
        return _agents
    if name == "--profile":
        return _profiles
    kind = {"--test-id": "test", "--hypothesis": "hypothesis", "id": noun}.get(name, name)
    return partial(_items, _PREFIXES[kind]) if kind in _PREFIXES else None


_PREFIXES = {
    "hypothesis": "H",
    "test": "T",
    "assumption": "A",
    "anomaly": "X",
    "critique": "C",
    "item": "",
    "delta": "",
}


def _threads(lab: "Lab", _: str | None) -> Offers:
    from cockpit.threads.directory import Directory

    return {thread: listing.question for thread, listing in lab.ledger.fold(Directory).threads.items()}


def _agents(lab: "Lab", thread: str | None) -> Offers:
    from cockpit.agents.roster import Roster
    from cockpit.threads.directory import choose

    roster = lab.ledger.fold(Roster)
    agents = roster.on(choose(lab, thread)) if thread else roster.agents.values()
    return {one.name: f"{one.spec.profile} {one.roles[one.thread] or ''}" for one in agents}


def _profiles(lab: "Lab", _: str | None) -> Offers:
    return dict.fromkeys(lab.profiles.names(), "")


def _items(prefix: str, lab: "Lab", thread: str | None) -> Offers:
    """Through a call, so that a sealed round stays sealed for an agent."""
    items = Call(argparse.Namespace(lab=str(lab.root), thread_id=thread), []).state.artifact.items
    return {name: item.text("name") for name, item in items.items() if name.startswith(prefix)}
