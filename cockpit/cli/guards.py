"""What several commands share: who may run them, and how a passphrase is given."""

import argparse
import os
import sys

from cockpit.cli.framework import Call, arg, path, positive, usage_error
from cockpit.errors import Refused
from cockpit.lab.names import OPERATOR

EPOCH = arg("--epoch", "its number, from `cockpit list-epochs`", type=positive, metavar="N")
PASSPHRASE_FILE = arg(
    "--passphrase-file",
    "read the passphrase from this file's first line (default: COCKPIT_PASSPHRASE, else ask)",
    type=path,
    metavar="FILE",
)


def event_number(written: str) -> int:
    if not (digits := written.removeprefix("#")).isdecimal() or len(digits) > 18:
        raise argparse.ArgumentTypeError(f"{written!r} is not an event's number, which is a whole number from 0 up")
    return int(digits)


def operator_only(call: Call, does: str) -> None:
    if call.caller != OPERATOR:
        raise Refused("OPERATOR_ONLY", f"Only the operator {does}. Run this outside an agent's pane.")


def may_see_everything(call: Call) -> None:
    if call.caller != OPERATOR:
        from cockpit.threads.rounds import check_may_survey

        check_may_survey(call.lab, call.caller)


def passphrase(call: Call, *, new: bool = False) -> str:
    """Never an argument, which other users could see."""
    from cockpit.lab.files import MIB, read_text

    if call.args.passphrase_file:
        given = read_text(call.args.passphrase_file, MIB, "a passphrase").partition("\n")[0].removesuffix("\r")
    elif "COCKPIT_PASSPHRASE" in os.environ:
        given = os.environ["COCKPIT_PASSPHRASE"]
    elif sys.stdin.isatty():
        given = _ask("Passphrase: ")
        if new and given and _ask("Once more: ") != given:
            raise usage_error("The two passphrases differ, so nothing was written. Try again.")
    else:
        raise usage_error("This needs a passphrase. Give --passphrase-file, or set COCKPIT_PASSPHRASE.")
    if not given:
        raise usage_error("The passphrase is empty. Give a few unrelated words.")
    return given


def _ask(prompt: str) -> str:
    import getpass

    try:
        return getpass.getpass(prompt)
    except EOFError:
        return ""
