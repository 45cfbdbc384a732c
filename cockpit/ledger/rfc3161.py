"""RFC 3161 time-stamps: the request, and the checking of a token."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from asn1crypto import cms, core, tsp
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.x509 import verification
from cryptography.x509.oid import ExtendedKeyUsageOID

_HASHES: dict[str, type[hashes.SHA256 | hashes.SHA384 | hashes.SHA512]] = {
    "sha256": hashes.SHA256,
    "sha384": hashes.SHA384,
    "sha512": hashes.SHA512,
}
_PARSING = (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError, RecursionError)
_CERTIFICATES = (UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType)


class BadToken(Exception):
    pass


class _Response(core.Sequence):  # type: ignore[misc]
    """asn1crypto's own demands the token, which a refusal does not have."""

    _fields = [("status", tsp.PKIStatusInfo), ("time_stamp_token", cms.ContentInfo, {"optional": True})]


@dataclass(frozen=True)
class Stamp:
    time: datetime
    authority: str
    # From the authority's certificate up to a trusted one. Empty if none was given to trust.
    chain: list[x509.Certificate]


def request(digest: bytes) -> bytes:
    imprint = {"hash_algorithm": {"algorithm": "sha256"}, "hashed_message": digest}
    members = {"version": "v1", "message_imprint": imprint, "nonce": secrets.randbits(63), "cert_req": True}
    return bytes(tsp.TimeStampReq(members).dump())


def digest_in(reply: bytes) -> bytes:
    with _well_formed():
        info = tsp.TSTInfo.load(bytes(_signed_data(reply)["encap_content_info"]["content"]))
        return bytes(info["message_imprint"]["hashed_message"].native)


def check(
    reply: bytes, digest: bytes, trusted: Sequence[x509.Certificate], others: Sequence[x509.Certificate] = ()
) -> Stamp:
    """`reply` is a time-stamp response or its bare token. With nothing `trusted`, all but the chain is checked."""
    with _well_formed():
        return _check(_signed_data(reply), digest, trusted, others)


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (*_PARSING, *_CERTIFICATES) as error:
        raise BadToken("it is not a well-formed RFC 3161 response or token") from error


def _signed_data(reply: bytes) -> Any:
    try:
        token = cms.ContentInfo.load(reply, strict=True)
        kind = token["content_type"].native
    except ValueError:
        response = _Response.load(reply, strict=True)
        if (status := response["status"]["status"].native) not in ("granted", "granted_with_mods"):
            raise BadToken(f"the authority answered {status}") from None
        token = response["time_stamp_token"]
        kind = token["content_type"].native
    if kind != "signed_data" or token["content"]["encap_content_info"]["content_type"].native != "tst_info":
        raise BadToken("it is a signed message, but not a time-stamp")
    return token["content"]


def _check(data: Any, digest: bytes, trusted: Sequence[x509.Certificate], others: Sequence[x509.Certificate]) -> Stamp:
    content = bytes(data["encap_content_info"]["content"])
    info = tsp.TSTInfo.load(content, strict=True)
    imprint, time = info["message_imprint"], info["gen_time"].native
    if (imprint["hash_algorithm"]["algorithm"].native, imprint["hashed_message"].native) != ("sha256", digest):
        raise BadToken("it stamps another digest than this epoch's")
    if (
        info["version"].native != "v1"
        or time.tzinfo is None
        or any(one["critical"].native for one in info["extensions"])
    ):
        raise BadToken("it has a version, a time or a critical extension that RFC 3161 does not define")
    [signer] = data["signer_infos"]
    attributes = {one["type"].native: one["values"][0] for one in signer["signed_attrs"]}
    algorithm = _hash(signer["digest_algorithm"]["algorithm"].native)
    signed_for = attributes["content_type"].native, attributes["message_digest"].native
    if signed_for != ("tst_info", hashlib.new(algorithm.name, content).digest()):
        raise BadToken("its content is not what was signed")
    carried = [
        x509.load_der_x509_certificate(one.chosen.dump()) for one in data["certificates"] if one.name == "certificate"
    ]
    certificate = _named_certificate(attributes, [*carried, *others, *trusted])
    _check_signature(certificate, signer, algorithm)
    _check_purpose(certificate, time)
    chain = _chain(certificate, [*carried, *others], trusted, time) if trusted else []
    return Stamp(time, certificate.subject.rfc4514_string(), chain)


def _hash(name: str) -> hashes.HashAlgorithm:
    if name not in _HASHES:
        raise BadToken(f"it is signed over {name}, which is not accepted")
    return _HASHES[name]()


def _named_certificate(attributes: dict[str, Any], candidates: Sequence[x509.Certificate]) -> x509.Certificate:
    """The signed attributes name the signer's certificate by its hash, so that no other can be put in its place."""
    if "signing_certificate_v2" in attributes:
        named = attributes["signing_certificate_v2"]["certs"][0]
        algorithm = _hash(named["hash_algorithm"]["algorithm"].native)
    else:
        named, algorithm = attributes["signing_certificate"]["certs"][0], hashes.SHA1()
    for certificate in candidates:
        if certificate.fingerprint(algorithm) == named["cert_hash"].native:
            return certificate
    raise BadToken("it does not carry its signer's certificate; ask with -cert, or add that to the --ca file")


def _check_signature(certificate: x509.Certificate, signer: Any, algorithm: hashes.HashAlgorithm) -> None:
    # The attributes are signed under the tag of a SET, not the one that they are stored with.
    signature, message = signer["signature"].native, b"\x31" + signer["signed_attrs"].dump()[1:]
    key, scheme = certificate.public_key(), signer["signature_algorithm"].signature_algo
    try:
        if isinstance(key, ec.EllipticCurvePublicKey) and scheme == "ecdsa":
            key.verify(signature, message, ec.ECDSA(algorithm))
        elif isinstance(key, rsa.RSAPublicKey) and key.key_size >= 2048 and scheme == "rsassa_pkcs1v15":
            key.verify(signature, message, padding.PKCS1v15(), algorithm)
        else:
            raise BadToken("it is signed with neither ECDSA nor RSA (PKCS #1 v1.5, from 2048 bits)")
    except InvalidSignature:
        raise BadToken("its signature is wrong") from None


def _check_purpose(certificate: x509.Certificate, time: datetime) -> None:
    uses = [
        (one.critical, list(one.value))
        for one in certificate.extensions
        if isinstance(one.value, x509.ExtendedKeyUsage)
    ]
    may_sign = all(
        one.value.digital_signature or one.value.content_commitment
        for one in certificate.extensions
        if isinstance(one.value, x509.KeyUsage)
    )
    if uses != [(True, [ExtendedKeyUsageOID.TIME_STAMPING])] or not may_sign:
        raise BadToken("its signer's certificate is not one for time-stamping alone")
    if not certificate.not_valid_before_utc <= time <= certificate.not_valid_after_utc:
        raise BadToken("its signer's certificate was not valid at the time that it states")


def _chain(
    signer: x509.Certificate, carried: list[x509.Certificate], trusted: Sequence[x509.Certificate], time: datetime
) -> list[x509.Certificate]:
    """The chain is judged as at the stamp's own time, so that a token outlives its certificates."""
    either, anything = verification.Criticality.AGNOSTIC, verification.ExtensionPolicy.permit_all()
    issuers = anything.require_present(x509.BasicConstraints, either, None).may_be_present(
        x509.KeyUsage, either, _may_issue
    )
    policy = verification.PolicyBuilder().store(verification.Store(list(trusted))).time(time)
    try:
        verifier = policy.extension_policies(ca_policy=issuers, ee_policy=anything).build_client_verifier()
        return verifier.verify(signer, carried).chain
    except verification.VerificationError as error:
        raise BadToken("its signer's certificate does not lead to a trusted one") from error


def _may_issue(_: object, __: object, usage: x509.KeyUsage | None) -> None:
    if usage and not usage.key_cert_sign:
        raise ValueError("the issuer may not sign certificates")
