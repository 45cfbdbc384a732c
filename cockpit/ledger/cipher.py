"""A stream under a passphrase: scrypt, then AES-256-GCM in numbered chunks. docs/formats.md gives the format."""

import io
import json
import os
import unicodedata
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from cockpit.errors import CockpitError, NewerFormat
from cockpit.ledger.canonical import from_base64, strict_loads, to_base64

MAGIC = b"brenner-cockpit encrypted\n"
COST = {"n": 2**17, "r": 8, "p": 1}
_FORMAT = 1
_CHUNK, _TAG = 2**16, 16
# Of n * r * p, which bounds both the time and, at 128 bytes each, the memory: 256 MiB.
_MOST_WORK = 2**21


class _Chunks:
    """A nonce holds the chunk's number and whether it is the last, so none can be moved, dropped or cut off."""

    def __init__(self, header: bytes, settings: dict[str, Any], passphrase: str) -> None:
        stretch = Scrypt(from_base64(settings["salt"]), 32, settings["n"], settings["r"], settings["p"])
        secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
        self._cipher, self._header, self._count = AESGCM(stretch.derive(secret)), header, -1

    def lock(self, data: bytes, *, last: bool) -> bytes:
        return self._cipher.encrypt(self._nonce(last), data, self._header)

    def unlock(self, data: bytes, *, last: bool) -> bytes:
        return self._cipher.decrypt(self._nonce(last), data, self._header)

    def _nonce(self, last: bool) -> bytes:
        self._count += 1
        return self._count.to_bytes(11) + bytes([last])


class Encryptor:
    """What is written can be read only once `finish` has been called."""

    def __init__(self, out: IO[bytes], passphrase: str) -> None:
        settings = {"format": _FORMAT, "cipher": "AES-256-GCM", "kdf": "scrypt", **COST}
        settings["salt"] = to_base64(os.urandom(16))
        header = MAGIC + json.dumps(settings).encode() + b"\n"
        self._out, self._chunks, self._held = out, _Chunks(header, settings, passphrase), bytearray()
        # An empty first chunk tells a wrong passphrase from a damaged file.
        out.write(header + self._chunks.lock(b"", last=False))

    def write(self, data: bytes) -> None:
        self._held += data
        while len(self._held) >= _CHUNK:
            self._out.write(self._chunks.lock(bytes(self._held[:_CHUNK]), last=False))
            del self._held[:_CHUNK]

    def finish(self) -> None:
        self._out.write(self._chunks.lock(bytes(self._held), last=True))


class _Decryptor(io.RawIOBase):
    def __init__(self, source: IO[bytes], chunks: _Chunks, name: str) -> None:
        self._source, self._chunks, self._name = source, chunks, name
        self._held, self._ended = b"", False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._held and not self._ended:
            data = self._source.read(_CHUNK + _TAG)
            self._ended = len(data) < _CHUNK + _TAG
            try:
                self._held = self._chunks.unlock(data, last=self._ended)
            except InvalidTag:
                raise _unsound(self._name, "is cut short or damaged") from None
        given, self._held = self._held[: len(buffer)], self._held[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)


def decrypted(source: IO[bytes], passphrase: str, name: str) -> io.BufferedReader:
    """The plain bytes, each authenticated before it is given. `name` is for errors."""
    magic, line = source.read(len(MAGIC)), source.readline(1024)
    try:
        settings = strict_loads(line)
        if settings["format"] > _FORMAT:
            raise NewerFormat(name, settings["format"], _FORMAT)
        n, r, p = cost = [settings[part] for part in "nrp"]
        known = (magic, settings["cipher"], settings["kdf"]) == (MAGIC, "AES-256-GCM", "scrypt")
        if not known or not all(type(part) is int and part > 0 for part in cost):
            raise ValueError
        if n * r * p > _MOST_WORK or r * p > 256 or n >= 2 ** (16 * r):
            raise _unsound(name, "asks for key derivation past the limit of 256 MiB")
        chunks = _Chunks(magic + line, settings, passphrase)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _unsound(name, "has a damaged header") from None
    if len(first := source.read(_TAG)) < _TAG:
        raise _unsound(name, "is cut short")
    try:
        chunks.unlock(first, last=False)
    except InvalidTag:
        raise CockpitError("WRONG_PASSPHRASE", f"That passphrase does not open {name}. Try it again.") from None
    return io.BufferedReader(_Decryptor(source, chunks, name), _CHUNK)


def _unsound(name: str, fault: str) -> CockpitError:
    return CockpitError("BAD_ARCHIVE", f"{name} {fault}. Get another copy of it.")
