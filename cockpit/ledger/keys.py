"""Ed25519 keys, and the events that say which of them may sign."""

import base64
import os
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from cockpit.errors import CockpitError
from cockpit.ledger.events import Body, sha256_hex


class LabCreated(Body):
    """The first event. It is signed by the key that it names."""

    KIND = "lab.created"
    lab_id: str
    public_key: str


class KeyEnrolled(Body):
    """A further key may sign from the next event on."""

    KIND = "key.enrolled"
    public_key: str


class KeyRevoked(Body):
    """A key may sign nothing after this event. What it signed before stands."""

    KIND = "key.revoked"
    key_id: str


KEY_KINDS = (LabCreated.KIND, KeyEnrolled.KIND, KeyRevoked.KIND)


class PublicKey:
    def __init__(self, encoded: str) -> None:
        raw = base64.b64decode(encoded, validate=True)
        self.encoded = encoded
        self.id = sha256_hex(raw)[:16]
        self._key = Ed25519PublicKey.from_public_bytes(raw)

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            self._key.verify(signature, message)
        except InvalidSignature:
            return False
        return True


class SigningKey:
    def __init__(self, key: Ed25519PrivateKey | None = None) -> None:
        self._key = key or Ed25519PrivateKey.generate()
        self.public = PublicKey(base64.b64encode(self._key.public_key().public_bytes_raw()).decode())

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message)

    def save(self, folder: Path) -> None:
        """Write the key as PKCS #8, readable by its owner alone."""
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor = os.open(key_path(folder, self.public.id), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "wb") as file:
            file.write(self._key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
            file.flush()
            os.fsync(descriptor)

    @classmethod
    def load(cls, path: Path) -> Self:
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            key = load_pem_private_key(path.read_bytes(), None)
        except (ValueError, TypeError):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise CockpitError("BAD_KEY", f"{path} is not an Ed25519 private key. Restore it from a backup.")
        return cls(key)


def key_path(folder: Path, key_id: str) -> Path:
    return folder / f"{key_id}.pem"


class Keyring:
    """The keys that may sign, at one point in a ledger."""

    def __init__(self) -> None:
        self.lab_id = ""
        self.keys: dict[str, PublicKey] = {}
        self.revoked: set[str] = set()

    def note(self, kind: str, body: bytes) -> None:
        """Take in one of the KEY_KINDS. Raises ValueError if its body is malformed."""
        if kind == KeyRevoked.KIND:
            self.revoked.add(KeyRevoked.model_validate_json(body).key_id)
            return
        if kind == LabCreated.KIND:
            self.lab_id = LabCreated.model_validate_json(body).lab_id
        key = PublicKey(KeyEnrolled.model_validate_json(body).public_key)
        self.keys[key.id] = key

    def active(self) -> list[str]:
        """The ids that may sign now, newest first."""
        return [key_id for key_id in reversed(self.keys) if key_id not in self.revoked]
