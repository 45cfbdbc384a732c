"""Finds the files under the paths that a user names, and reads each as a document."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpus.decoding import decode, unix_lines, without_colours
from corpus.documents import HTML_SUFFIXES, Document
from corpus.errors import Unreadable

MAX_FILE_BYTES = 256 * 2**20
_NEVER = {"node_modules", "__pycache__"}
_ENCRYPTED = (
    b"-----BEGIN PGP MESSAGE",
    b"-----BEGIN AGE ENCRYPTED",
    b"age-encryption.org/",
    b"Salted__",
    b"$ANSIBLE_VAULT",
)


def walk(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file once, by name. Hidden files and installed packages are taken only when named. Link loops end."""
    seen: set[str] = set()
    waiting = [path.absolute() for path in paths][::-1]
    named = set(waiting)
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
            if path in named or "pyvenv.cfg" not in names:
                waiting += [path / name for name in names if not name.startswith(".") and name not in _NEVER]


def source_name(path: Path) -> str:
    return os.fsencode(os.path.abspath(path)).decode(errors="replace")


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("is not an ordinary file, or is a folder that can't be listed")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable("is over the limit of 256 MiB for a corpus file. Split it")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"can't be read: {error.strerror}") from error


def as_document(path: Path, data: bytes) -> Document:
    text = unicodedata.normalize("NFC", _text(path.suffix.lower(), data))
    if not text.strip():
        raise Unreadable("is empty" if not data.strip() else "has no text")
    return Document(source_name(path), text)


def _text(suffix: str, data: bytes) -> str:
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        from corpus.pdf import pdf_text

        return pdf_text(data)
    if data.startswith(_ENCRYPTED):
        raise Unreadable("is encrypted. Add a decrypted copy")
    from corpus.html import html_text, looks_like_html

    if suffix == ".pdf" and looks_like_html(data):
        raise Unreadable("is a web page and not a PDF, as a download that met a log-in is. Get it again")
    if suffix in HTML_SUFFIXES or (not suffix and looks_like_html(data)):
        return html_text(data)
    return without_colours(unix_lines(decode(data)))
