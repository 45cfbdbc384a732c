"""C2SP's signed notes, checkpoints and `tlog-proof`. Each `parse` raises ValueError and says what is wrong."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple, Self

from cockpit.ledger.canonical import from_base64, to_base64
from cockpit.ledger.keys import PublicKey, SigningKey
from cockpit.ledger.merkle import HASH_BYTES

PROOF_HEADER = "c2sp.org/tlog-proof@v1"
_ED25519 = b"\1"
_NAME = r"[^\s+]+"
_NUMBER = r"0|[1-9][0-9]{0,18}"
_MOST_SIGNATURES = 100


@dataclass(frozen=True)
class VerifierKey:
    name: str
    key: PublicKey

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(rf"({_NAME})\+([0-9a-f]{{8}})\+(\S+)", text.strip())
        if not found or (raw := from_base64(found[3]))[:1] != _ED25519:
            raise ValueError("it is not of the form name+id+key")
        parsed = cls(found[1], PublicKey(to_base64(raw[1:])))
        if parsed.id.hex() != found[2]:
            raise ValueError("its id does not fit its name and key")
        return parsed

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + _ED25519 + self.key.raw).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{to_base64(_ED25519 + self.key.raw)}"


@dataclass(frozen=True)
class Note:
    text: str
    # Each is a key's name, and its id followed by the signature.
    signatures: tuple[tuple[str, bytes], ...] = ()

    @classmethod
    def parse(cls, note: str) -> Self:
        text, gap, lines = note.rpartition("\n\n")
        if not gap or not lines.endswith("\n") or re.search("[\x00-\x09\x0b-\x1f\ud800-\udfff]", note):
            raise ValueError("it is not a signed note")
        found = [re.fullmatch(rf"— ({_NAME}) (\S{{8,}})", line) for line in lines[:-1].split("\n")]
        if not all(found) or len(found) > _MOST_SIGNATURES:
            raise ValueError("its signature lines are malformed")
        return cls(f"{text}\n", tuple((line[1], from_base64(line[2])) for line in found if line))

    def signed(self, name: str, key: SigningKey) -> "Note":
        signature = name, VerifierKey(name, key.public).id + key.sign(self.text.encode())
        return self if signature in self.signatures else Note(self.text, (*self.signatures, signature))

    def signers(self, known: Iterable[VerifierKey]) -> list[VerifierKey]:
        """Signatures by unknown keys are passed over. One bad signature by a known key spoils them all."""
        by_id = {(key.name, key.id): key for key in known}
        theirs = [(by_id[name, blob[:4]], blob[4:]) for name, blob in self.signatures if (name, blob[:4]) in by_id]
        sound = all(key.key.signed(self.text.encode(), signature) for key, signature in theirs)
        return [key for key, _ in theirs] if sound else []

    def __str__(self) -> str:
        return f"{self.text}\n" + "".join(f"— {name} {to_base64(blob)}\n" for name, blob in self.signatures)


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(rf"({_NAME})\n({_NUMBER})\n(\S+)\n(?:.+\n)*", text)
        if not found or len(root := from_base64(found[3])) != HASH_BYTES:
            raise ValueError("it is not a checkpoint")
        return cls(found[1], int(found[2]), root)

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"


class SignedCheckpoint(NamedTuple):
    checkpoint: Checkpoint
    note: Note

    @classmethod
    def parse(cls, text: str) -> Self:
        note = Note.parse(text)
        return cls(Checkpoint.parse(note.text), note)

    def signers(self, keys: Iterable[PublicKey]) -> list[VerifierKey]:
        return self.note.signers(VerifierKey(self.checkpoint.origin, key) for key in keys)


@dataclass(frozen=True)
class Proof:
    leaf: bytes
    index: int
    path: list[bytes]
    signed: SignedCheckpoint

    @classmethod
    def parse(cls, text: str) -> Self:
        form = rf"{re.escape(PROOF_HEADER)}\nextra (\S+)\nindex ({_NUMBER})\n((?:\S+\n){{0,64}})\n((?s:.+))"
        if not (found := re.fullmatch(form, text)):
            raise ValueError("it is not a tlog-proof with an `extra` line")
        path = [from_base64(line) for line in found[3].split()]
        return cls(from_base64(found[1]), int(found[2]), path, SignedCheckpoint.parse(found[4]))

    def __str__(self) -> str:
        lines = [PROOF_HEADER, f"extra {to_base64(self.leaf)}", f"index {self.index}", *map(to_base64, self.path)]
        return "\n".join([*lines, "", str(self.signed.note)])
