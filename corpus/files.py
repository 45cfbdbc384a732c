"""Finds the files under the paths that a user names, and reads each as a document."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpus.decoding import decode, unix_lines, without_colours
from corpus.documents import Document
from corpus.errors import Unreadable

MAX_FILE_BYTES = 256 * 2**20
_NEVER = {"node_modules", "__pycache__"}


def walk(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file once, in order of name. Hidden files are taken only when named; a link loop ends."""
    seen: set[str] = set()
    waiting = [path.absolute() for path in paths][::-1]
    while waiting:
        path = waiting.pop()
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        try:
            names = sorted(os.listdir(path), reverse=True)
        except OSError:
            yield Path(os.path.normpath(path))
        else:
            waiting += [path / name for name in names if not name.startswith(".") and name not in _NEVER]


def read_document(path: Path) -> Document:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("is not an ordinary file, or is a folder that can't be listed")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable("is over the limit of 256 MiB for a corpus file. Split it")
        data = path.read_bytes()
    except OSError as error:
        raise Unreadable(f"can't be read: {error.strerror}") from error
    if data.startswith(b"%PDF-"):
        raise Unreadable("is a PDF. Add its text instead, from pdftotext for instance")
    text = unicodedata.normalize("NFC", without_colours(unix_lines(decode(data))))
    if not text.strip():
        raise Unreadable("is empty")
    return Document(os.fsencode(path).decode(errors="replace"), text)
