"""Parses a command line, runs its command, and prints the answer or the error."""

import argparse
import atexit
import gc
import importlib
import io
import json
import os
import sys
from typing import NoReturn

from cockpit.cli import COMMANDS, overview
from cockpit.cli.framework import REGISTRY, Answer, Call, Command, printable, table, usage_error, warn
from cockpit.errors import CockpitError
from panes.errors import PaneError

_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()} | {"": "setup"}
# Commands with a module of their own, which is quicker to import than their noun's.
_APART = {("session", "status"): "status"}
_LAB, _THREAD = ("--lab", "--project-key"), ("--thread-id", "--session-id")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise usage_error(f"{message}. See `{self.prog} --help`.")


def dispatch(arguments: list[str]) -> int:
    # Imports and folds keep nearly all that they make, so the default of 700 spends a fifth of their time in vain.
    gc.set_threshold(20_000)
    # Nor need they be searched for cycles on the way out.
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments, as_json = _take_json_flag(arguments)
    try:
        answer = _answer(arguments, as_json)
        if isinstance(answer, Answer):
            text = json.dumps(answer.data, ensure_ascii=False, default=str) if as_json else answer.text.rstrip("\n")
            print(printable(text), end="\n" if text else "")
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except SystemExit as leaving:  # argparse, having printed its help
        return leaving.code if isinstance(leaving.code, int) else 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        return _fail(error, as_json)
    return answer.status if isinstance(answer, Answer) else answer


def _take_json_flag(arguments: list[str]) -> tuple[list[str], bool]:
    """Ours is the first --json before `--`, or else one that stands last."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--json" in own:
        return [word for word in own if word != "--json"] + arguments[len(own) :], True
    return (arguments[:-1], True) if arguments[-1:] == ["--json"] else (arguments, False)


def _answer(arguments: list[str], as_json: bool) -> Answer | int:
    leading: list[str] = []
    noun, arguments = _next_word(arguments, leading)
    if noun == "help" and arguments and not arguments[0].startswith("-") and arguments[0] not in _MODULES:
        noun = "handbook"
    if noun == "help" or (not noun and {"-h", "--help"} & set(arguments)):
        return _answer([*arguments, "--help"], as_json) if noun and arguments else Answer(overview(), overview())
    if noun not in _MODULES:
        raise _unknown(noun, list(_MODULES), "cockpit")
    module = _APART.get((noun, _next_word(arguments, [])[0]), _MODULES[noun])
    importlib.import_module(f"cockpit.cli.{module}")
    words: tuple[str, ...] = (noun,) if noun else ()
    if verbs := {key[1]: found for key, found in REGISTRY.items() if key[:1] == words and key[1:]}:
        verb, arguments = _next_word(arguments, leading)
        if not verb and ({"-h", "--help"} & set(arguments) or words not in REGISTRY):
            text = f"usage: cockpit {noun} COMMAND\n\n{table([' ', name, one.summary] for name, one in verbs.items())}"
            if {"-h", "--help"} & set(arguments):
                text = f"{_parser(words, REGISTRY[words]).format_help()}\n{text}" if words in REGISTRY else text
                return Answer(text, text)
            raise usage_error(f"`cockpit {noun}` needs one of: {', '.join(verbs)}.")
        if verb and verb not in verbs:
            raise _unknown(verb, list(verbs), f"cockpit {noun}")
        words += (verb,) if verb else ()
    found = REGISTRY[words]
    rest: list[str] = []
    if noun == "tmux":
        arguments, rest = _split_leading(arguments)
    elif found.rest and "--" in arguments:
        arguments, rest = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    if any(names == ("query",) for names, _ in found.arguments):
        # Any text is a query, -O2 too. With a space in it, argparse takes no word for a flag.
        arguments = [f"{one} " if one[:1] == "-" and one[1:2].isalpha() and one != "-h" else one for one in arguments]
    args = _parser(words, found).parse_args([*leading, *arguments])
    args.json = as_json
    answer = found.handler(call := Call(args, rest))
    return _for_an_agent(call, words, answer) if os.environ.get("COCKPIT_AGENT") else answer


def _for_an_agent(call: Call, words: tuple[str, ...], answer: Answer | int) -> Answer | int:
    """What a command prints in an agent's pane reaches the agent, whether or not its CLI has hooks."""
    if isinstance(answer, int) or "lab" not in vars(call) or call.lab.usable_settings.reflexes.sanitize == "off":
        return answer
    from cockpit.threads.reflexes import sanitizing

    part = "data" if call.args.json else "text"
    shown = sanitizing.for_reply(call.lab, call.caller, f"`cockpit {' '.join(words)}`", getattr(answer, part))
    setattr(answer, part, shown)
    return answer


def _split_leading(arguments: list[str]) -> tuple[list[str], list[str]]:
    """--lab and --thread-id may also stand before a command's name."""
    count = 0
    while count < len(arguments) and arguments[count].partition("=")[0] in (*_LAB, *_THREAD):
        count += 1 if "=" in arguments[count] else 2
    return arguments[:count], arguments[count:]


def _next_word(arguments: list[str], leading: list[str]) -> tuple[str, list[str]]:
    flags, arguments = _split_leading(arguments)
    leading += flags
    return (arguments[0], arguments[1:]) if arguments and not arguments[0].startswith("-") else ("", arguments)


def _parser(words: tuple[str, ...], found: Command) -> argparse.ArgumentParser:
    epilog = f"After --: {found.rest}." if found.rest else None
    parser = _Parser(prog=" ".join(("cockpit", *words)), description=found.summary, epilog=epilog, allow_abbrev=False)
    for names, options in found.arguments:
        parser.add_argument(*names, **options)
    common = parser.add_argument_group("everywhere")
    common.add_argument(*_LAB, metavar="DIR", help="the lab (default: the nearest one upward)")
    common.add_argument(*_THREAD, metavar="T", help="the thread (default: the only open one)")
    common.add_argument("--json", action="store_true", help="print one JSON value")
    return parser


def _unknown(word: str, known: list[str], prefix: str) -> CockpitError:
    import difflib

    close = difflib.get_close_matches(word.lower(), known, 1)
    hint = f"Did you mean `{prefix} {close[0]}`?" if close else f"`{prefix} --help` lists them."
    return usage_error(f"{word!r} is not a command of `{prefix}`. {hint}")


def _fail(error: Exception, as_json: bool) -> int:
    if isinstance(error, CockpitError | PaneError):
        code, message = error.code, str(error)
    elif isinstance(error, OSError):
        code, message = (
            "IO_ERROR",
            f"{error.filename or 'A file'} can't be used: {error.strerror or error}. Check it, and the disk.",
        )
    elif os.environ.get("COCKPIT_DEBUG"):
        raise error
    else:
        code, message = "INTERNAL", f"This is a fault in the cockpit: {error!r}. COCKPIT_DEBUG=1 shows where."
    if as_json:
        details = error.details if isinstance(error, CockpitError) else {}
        print(json.dumps({"error": {"code": code, "message": message, **details}}))
    else:
        warn(message)
    return error.status if isinstance(error, CockpitError) else 2
