"""Parses a command line, runs its command, and prints the answer or the error."""

import atexit
import gc
import importlib
import io
import json
import os
import sys

from cockpit import __version__
from cockpit.cli import overview
from cockpit.cli.catalog import MODULES, unknown_noun, unknown_verb, verbs_of
from cockpit.cli.framework import REGISTRY, Answer, Call, printable, usage_error, warn
from cockpit.cli.parsing import LAB, THREAD, parse
from cockpit.errors import CockpitError
from panes.errors import PaneError

# Commands with a module of their own, which is quicker to import than their noun's.
_APART = {("session", "status"): "status"}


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
    asks_help = not {"-h", "--help"}.isdisjoint(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    if noun == "help" and arguments and not arguments[0].startswith("-"):
        return _answer(
            [*arguments, "--help"] if arguments[0] in MODULES else [*leading, "handbook", *arguments], as_json
        )
    if noun == "help" or (not noun and asks_help):
        text = overview(every=noun == "help" or "--all" in arguments)
        return Answer(text, text)
    if not noun and arguments == ["--version"]:
        return Answer({"version": __version__}, f"cockpit {__version__}")
    words, arguments = _command_words(noun, arguments, leading)
    if asks_help and (noun != "tmux" or len(arguments) == 1):
        from cockpit.cli import usage

        text = usage.of(words)
        return Answer(text, text)
    if words not in REGISTRY:
        raise usage_error(f"`cockpit {noun}` needs one of: {', '.join(verbs_of(noun))}.")
    found = REGISTRY[words]
    rest: list[str] = []
    if noun == "tmux":
        arguments, rest = _split_leading(arguments)
    elif found.rest and "--" in arguments:
        arguments, rest = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    if any(names == ("query",) for names, _ in found.arguments):
        # Any text is a query, -O2 too. With a space in it, argparse takes no word for a flag.
        arguments = [f"{one} " if one[:1] == "-" and one[1:2].isalpha() else one for one in arguments]
    args = parse(words, found, [*leading, *arguments])
    args.json = as_json
    answer = found.handler(call := Call(args, rest))
    return _for_an_agent(call, words, answer) if os.environ.get("COCKPIT_AGENT") else answer


def _command_words(noun: str, arguments: list[str], leading: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """The noun, with its verb if it takes one and one is given, and the arguments that are left."""
    if noun not in MODULES:
        raise unknown_noun(noun)
    module = _APART.get((noun, _next_word(arguments, [])[0]), MODULES[noun])
    importlib.import_module(f"cockpit.cli.{module}")
    if not (verbs := [words[1] for words in REGISTRY if words[:1] == (noun,) and words[1:]]):
        return (noun,) if noun else (), arguments
    verb, arguments = _next_word(arguments, leading)
    # Brenner Bot's nouns say `create` where the others say `add`.
    verb = "create" if verb == "add" and "create" in verbs else verb
    if verb and verb not in verbs:
        raise unknown_verb(noun, verb)
    return (noun, verb) if verb else (noun,), arguments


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
    while count < len(arguments) and arguments[count].partition("=")[0] in (*LAB[0], *THREAD[0]):
        count += 1 if "=" in arguments[count] else 2
    return arguments[:count], arguments[count:]


def _next_word(arguments: list[str], leading: list[str]) -> tuple[str, list[str]]:
    flags, arguments = _split_leading(arguments)
    leading += flags
    return (arguments[0], arguments[1:]) if arguments and not arguments[0].startswith("-") else ("", arguments)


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
