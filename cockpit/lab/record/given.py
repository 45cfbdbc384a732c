"""Opens a file that someone asks to have verified or imported."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, read_text
from cockpit.ledger import cipher
from cockpit.ledger.notes import SignedCheckpoint

Passphrase = Callable[[], str]


@contextmanager
def opened(path: Path, passphrase: Passphrase) -> Iterator["io.BufferedReader"]:
    """Its plain bytes. The passphrase is asked for only if the file is encrypted."""
    with open(0 if str(path) == "-" else path, "rb", closefd=str(path) != "-") as file:
        encrypted = file.peek().startswith(cipher.MAGIC)
        yield cipher.decrypted(file, passphrase(), str(path)) if encrypted else file


def lines(file: "io.BufferedReader") -> Iterator[bytes]:
    """In UTF-8, though PowerShell's `>` saves UTF-16 and some editors add a mark."""
    if file.peek()[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return (line.encode() for line in io.TextIOWrapper(file, "utf-16", errors="replace", newline="\n"))
    return (line.removeprefix(codecs.BOM_UTF8) for line in file)


def as_written(text: str) -> str:
    """A note or a proof, after an editor or a shell has changed its line ends, or a terminal has padded them."""
    return "".join(f"{line.strip()}\n" for line in text.strip().splitlines())


def checkpoint(path: Path) -> SignedCheckpoint:
    try:
        return SignedCheckpoint.parse(as_written(read_text(path, MIB, "a checkpoint")))
    except ValueError as error:
        fix = "`cockpit ledger checkpoint` prints one."
        raise CockpitError("BAD_CHECKPOINT", f"{path} can't be read as a checkpoint: {error}. {fix}") from error
