"""Ed25519 keys, and the events that say which of them may sign."""

import base64
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from cockpit.errors import CockpitError
from cockpit.ledger.durable import write_durably
from cockpit.ledger.events import Body, sha256_hex

# RFC 8410: an Ed25519 private key is these bytes and then its seed.
_PKCS8_START = bytes.fromhex("302e020100300506032b657004220420")
_PEM_START, _PEM_END = b"-----BEGIN PRIVATE KEY-----\n", b"\n-----END PRIVATE KEY-----\n"

LAB = "lab"
# Signs only enrolments and revocations, to let a new machine in when the lab's key is lost.
RECOVERY = "recovery"
# Signs no event, only statements inside bodies.
APPROVER = "approver"


class LabCreated(Body):
    """The first event. It is signed by the key that it names."""

    KIND = "lab.created"
    lab_id: str
    public_key: str


class KeyEnrolled(Body):
    """A further key may sign from the next event on: any event if its role is LAB."""

    KIND = "key.enrolled"
    public_key: str
    role: str = LAB
    name: str = ""


class KeyRevoked(Body):
    """A key may sign nothing after this event. What it signed before stands."""

    KIND = "key.revoked"
    key_id: str


class EnrolmentSet(Body):
    """From the next event on, a host may enrol its own key (`open`), or only a member may enrol one (`approval`)."""

    KIND = "key.policy"
    enrolment: Literal["open", "approval"]


class KeyJoined(Body):
    """A host enrols its own key, with the role LAB. It is signed by the key that it names."""

    KIND = "key.joined"
    public_key: str
    name: str = ""


KEY_KINDS = (LabCreated.KIND, KeyEnrolled.KIND, KeyRevoked.KIND, EnrolmentSet.KIND, KeyJoined.KIND)


class PublicKey:
    def __init__(self, encoded: str) -> None:
        self.encoded, self.raw = encoded, base64.b64decode(encoded, validate=True)
        self.id = sha256_hex(self.raw)[:16]
        self._key = Ed25519PublicKey.from_public_bytes(self.raw)

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            self._key.verify(signature, message)
        except InvalidSignature:
            return False
        return True


class SigningKey:
    """It signs by libsodium, which gives the same bytes as OpenSSL in two thirds of the time."""

    def __init__(self, seed: bytes | None = None) -> None:
        from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

        self._seed, self._sign = seed or os.urandom(32), crypto_sign
        public, self._secret = crypto_sign_seed_keypair(self._seed)
        self.public = PublicKey(base64.b64encode(public).decode())

    def sign(self, message: bytes) -> bytes:
        return self._sign(message, self._secret)[:64]

    def pem(self) -> bytes:
        return _PEM_START + base64.b64encode(_PKCS8_START + self._seed) + _PEM_END

    @classmethod
    def from_pem(cls, pem: bytes, name: object) -> Self:
        # Importing a general reader would cost every command that writes.
        with suppress(ValueError):
            seed = base64.b64decode(pem.removeprefix(_PEM_START).removesuffix(_PEM_END))[-32:]
            if len(seed) == 32 and (usual := cls(seed)).pem() == pem:
                return usual
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            key = load_pem_private_key(pem, None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise CockpitError("BAD_KEY", f"{name} is not an Ed25519 private key. Restore it from a backup.")
        return cls(key.private_bytes_raw())

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_durably(key_path(folder, self.public.id), self.pem())

    @classmethod
    def load(cls, path: Path) -> Self:
        """A file that was copied with looser permissions is made the owner's alone."""
        if path.stat().st_mode & 0o077:
            with suppress(OSError):
                path.chmod(0o600)
        return cls.from_pem(path.read_bytes(), path)


def key_path(folder: Path, key_id: str) -> Path:
    return folder / f"{key_id}.pem"


class Keyring:
    """The keys that may sign, at one point in a ledger."""

    def __init__(self) -> None:
        self.lab_id = ""
        self.keys: dict[str, PublicKey] = {}
        self.enrolments: dict[str, KeyEnrolled] = {}
        self.revoked: set[str] = set()
        self.open = False
        # The keys that enrolled themselves.
        self.joined: list[str] = []

    def note(self, kind: str, body: bytes) -> None:
        """Take in one of the KEY_KINDS. Raises ValueError if its body is malformed."""
        if kind == KeyRevoked.KIND:
            self.revoked.add(KeyRevoked.model_validate_json(body).key_id)
            return
        if kind == EnrolmentSet.KIND:
            self.open = EnrolmentSet.model_validate_json(body).enrolment == "open"
            return
        if kind == LabCreated.KIND:
            self.lab_id = LabCreated.model_validate_json(body).lab_id
        enrolled = KeyEnrolled.model_validate_json(body)
        key = PublicKey(enrolled.public_key)
        if kind == KeyJoined.KIND:
            enrolled.role = LAB
            self.joined.append(key.id)
        self.keys[key.id], self.enrolments[key.id] = key, enrolled

    def active(self, role: str = LAB) -> list[str]:
        """The ids in this role that are not revoked, newest first."""
        return [one for one in reversed(self.keys) if one not in self.revoked and self.enrolments[one].role == role]

    def joining_refusal(self, key_id: str) -> str | None:
        """Why this key may not enrol itself now."""
        if not self.open:
            return f"the key {key_id!r} enrols itself, and this lab's enrolment is not open"
        if key_id in self.keys or key_id in self.revoked:
            return f"the key {key_id!r} enrols itself, and this lab has had it before"
        return None

    def refusal(self, key_id: str, kind: str) -> str | None:
        """Why this key may not sign an event of this kind now."""
        if key_id not in self.keys:
            return f"it is signed by {key_id!r}, a key that this lab never enrolled"
        if key_id in self.revoked:
            return f"it is signed by {key_id}, a revoked key"
        role = self.enrolments[key_id].role
        if role == LAB or (role == RECOVERY and kind in (KeyEnrolled.KIND, KeyRevoked.KIND)):
            return None
        return f"it is signed by {key_id}, whose role ({role}) does not allow that"
