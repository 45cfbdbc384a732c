"""Receipts from outside witnesses for an epoch's digest. The cockpit itself sends nothing anywhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import Lab
from cockpit.lab.record import sealing
from cockpit.lab.record.sealing import Epoch
from cockpit.ledger.canonical import from_base64, to_base64
from cockpit.ledger.events import Body, Event, timestamp

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

TYPES = ("ethereum", "opentimestamps", "rfc3161")
# OpenTimestamps' mark, its version, and the code for SHA-256. The stamped digest follows.
_OTS_OPENING = b"\0OpenTimestamps\0\0Proof\0\xbf\x89\xe2\xe8\x84\xe8\x92\x94\x01\x08"
_HOW_TO_CHECK = {
    "ethereum": "only recorded; look for the digest in that transaction's data",
    "opentimestamps": "only recorded; check it with `ots verify`",
}


class AnchorRecorded(Body):
    """It holds no verdict: a token is judged afresh whenever it is shown."""

    KIND = "anchor.recorded"
    epoch: int
    proof_type: str
    tx_hash: str = ""
    block_number: int | None = None
    chain_id: int | None = None
    bitcoin_block: int | None = None
    tsa_uri: str = ""
    # In base64: the receipt's file, and the certificates from its signer's up to the one that the recorder trusted.
    receipt: str = ""
    chain: list[str] = []


@dataclass(frozen=True)
class Anchor:
    event: Event
    recorded: AnchorRecorded
    digest: str
    # verified, unverified or invalid
    status: str
    detail: str
    stamped_at: str | None = None

    def to_json(self) -> dict[str, Any]:
        own = {"id": self.event.seq, "recorded_at": self.event.time, "actor": self.event.actor, "digest": self.digest}
        verdict = {"status": self.status, "verified": self.status == "verified", "detail": self.detail}
        return own | self.recorded.model_dump(exclude={"v"}) | verdict | {"stamped_at": self.stamped_at}


def read_receipt(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(data := file.read(MIB + 1)) > MIB:
            raise CockpitError("TOO_LARGE", f"{path} is over the limit of 1 MiB for a receipt. Check the path.")
    return data


def read_certificates(path: Path) -> list["Certificate"]:
    from cryptography import x509

    try:
        if (data := read_receipt(path))[:2] in (b"\x30\x81", b"\x30\x82"):
            return [x509.load_der_x509_certificate(data)]
        return x509.load_pem_x509_certificates(read_text(path, MIB, "certificates").encode())
    except (ValueError, x509.InvalidVersion) as error:
        raise CockpitError("BAD_CERTIFICATE", f"{path} holds no certificate. Give --ca a PEM or DER file.") from error


def record_ethereum(lab: Lab, size: int | None, actor: str, tx_hash: str, block: int | None, chain_id: int) -> Anchor:
    if not (found := re.fullmatch("(?:0x)?([0-9a-f]{64})", tx_hash.strip().lower())):
        raise CockpitError("BAD_RECEIPT", f"{tx_hash[:80]!r} is not a transaction's hash. Give 0x and 64 hex digits.")
    if size is None:
        raise CockpitError("USAGE", "A transaction's hash does not say what it anchors. Name the epoch with --epoch.")
    about = {"tx_hash": f"0x{found[1]}", "block_number": block, "chain_id": chain_id}
    return _record(lab, sealing.by_size(lab, size), actor, "ethereum", about)


def record_opentimestamps(lab: Lab, size: int | None, actor: str, receipt: bytes, block: int | None) -> Anchor:
    if not receipt.startswith(_OTS_OPENING):
        raise CockpitError("BAD_RECEIPT", "That is not an OpenTimestamps proof of a SHA-256. Give the .ots file.")
    epoch = _stamped(lab, size, receipt[len(_OTS_OPENING) :][:32])
    return _record(lab, epoch, actor, "opentimestamps", {"receipt": to_base64(receipt), "bitcoin_block": block})


def record_rfc3161(
    lab: Lab, size: int | None, actor: str, receipt: bytes, trusted: Sequence["Certificate"], uri: str
) -> Anchor:
    from cryptography.hazmat.primitives.serialization import Encoding

    from cockpit.ledger import rfc3161

    try:
        epoch = _stamped(lab, size, rfc3161.digest_in(receipt))
        stamp = rfc3161.check(receipt, bytes.fromhex(epoch.digest), trusted)
    except rfc3161.BadToken as error:
        raise Refused("BAD_RECEIPT", f"The token was not recorded: {error}. Check the file, and --ca.") from error
    chain = [to_base64(one.public_bytes(Encoding.DER)) for one in stamp.chain]
    return _record(lab, epoch, actor, "rfc3161", {"receipt": to_base64(receipt), "chain": chain, "tsa_uri": uri})


def listed(lab: Lab, size: int | None = None, trusted: Sequence["Certificate"] = ()) -> list[Anchor]:
    """Tokens are held against `trusted`, or else against the root that each was recorded with."""
    if size is not None:
        sealing.by_size(lab, size)
    found = [(event, event.body(AnchorRecorded)) for event in lab.ledger.read(kinds=[AnchorRecorded.KIND])]
    return [_judged(lab, event, body, trusted) for event, body in found if size in (None, body.epoch)]


def _stamped(lab: Lab, size: int | None, digest: bytes) -> Epoch:
    for epoch in sealing.epochs(lab) if size is None else [sealing.by_size(lab, size)]:
        if epoch.digest == digest.hex():
            return epoch
    whose = "any epoch of this lab" if size is None else f"epoch {size}"
    cause = f"The receipt is for {digest.hex()}, which is not the digest of {whose}."
    raise Refused("BAD_RECEIPT", f"{cause} Anchor what `cockpit anchor digest` prints.")


def _record(lab: Lab, epoch: Epoch, actor: str, proof_type: str, about: dict[str, Any]) -> Anchor:
    body = AnchorRecorded(epoch=epoch.size, proof_type=proof_type, **about)
    event = lab.ledger.append(body, actor=actor, once=f"anchor:{body.model_dump_json()}")
    return _judged(lab, event, body, ())


def _judged(lab: Lab, event: Event, body: AnchorRecorded, trusted: Sequence["Certificate"]) -> Anchor:
    digest = sealing.by_size(lab, body.epoch).digest
    if body.proof_type != "rfc3161":
        return Anchor(event, body, digest, "unverified", _HOW_TO_CHECK.get(body.proof_type, "only recorded"))
    from cryptography import x509
    from cryptography.hazmat.primitives.hashes import SHA256

    from cockpit.ledger import rfc3161

    try:
        chain = [x509.load_der_x509_certificate(from_base64(one)) for one in body.chain]
        stamp = rfc3161.check(from_base64(body.receipt), bytes.fromhex(digest), trusted or chain[-1:], chain)
    except (rfc3161.BadToken, ValueError, x509.InvalidVersion) as error:
        return Anchor(event, body, digest, "invalid", str(error))
    if not stamp.chain:
        return Anchor(event, body, digest, "unverified", f"signed by {stamp.authority}, whom no --ca vouches for")
    root, time = stamp.chain[-1], timestamp(stamp.time)
    under = f"{root.subject.rfc4514_string()} (SHA-256 {root.fingerprint(SHA256()).hex()[:16]})"
    return Anchor(event, body, digest, "verified", f"stamped {time} by {stamp.authority}, under {under}", time)
