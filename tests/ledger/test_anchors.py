"""The tokens are made by a local `openssl ts`."""

import hashlib
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from asn1crypto import cms, core
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

from cockpit.lab.record.anchors import AnchorRecorded
from cockpit.ledger import rfc3161
from cockpit.ledger.canonical import from_base64, to_base64
from tests.ledger.helping import fill

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
PEM = serialization.Encoding.PEM
STAMPING = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.TIME_STAMPING])
CA = x509.BasicConstraints(ca=True, path_length=None)


def certify(name, issuer, extension, key=None, days=(-1, 1)):
    key, subject = key or ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    signer, by = issuer or (key, subject)
    start, end = (datetime.now(UTC) + timedelta(days=count) for count in days)
    builder = x509.CertificateBuilder(by, subject, key.public_key(), x509.random_serial_number(), start, end)
    certificate = builder.add_extension(extension, critical=True).sign(signer, hashes.SHA256())
    Path(f"{name}.pem").write_bytes(certificate.public_bytes(PEM))
    Path(f"{name}.key").write_bytes(
        key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return key, subject


def openssl(words):
    subprocess.run(["openssl", *words.split()], check=True, capture_output=True)


def stamp(flags="", ess="sha256"):
    settings = f"serial=serial\nsigner_digest=sha256\ndefault_policy=1.2.3\ndigests=sha256\ness_cert_id_alg={ess}\n"
    Path("tsa.cnf").write_text(f"[tsa]\ndefault_tsa=one\n[one]\n{settings}")
    signing = "-signer tsa.pem -inkey tsa.key -chain middle.pem"
    openssl(f"ts -reply -config tsa.cnf -queryfile query {signing} -out reply {flags}")


@pytest.fixture
def middle(cockpit):
    """An issuer under a root, with an authority under it, and a request for the first epoch."""
    issuer = certify("middle", certify("root", None, CA), CA)
    certify("tsa", issuer, STAMPING)
    cockpit.json("anchor", "digest", "--request", "query")
    return issuer


def record(cockpit, *flags, status=0):
    return cockpit.json("anchor", "record", "rfc3161", "--file", "reply", *flags, status=status)


def test_a_token_is_verified_up_to_a_trusted_root_and_again_when_listed(lab, cockpit, middle):
    stamp()
    fill(lab, 1)
    cockpit.json("seal-epoch")
    assert record(cockpit)["status"] == "unverified"
    found = record(cockpit, "--ca", "root.pem")
    assert (found["status"], found["epoch"], "CN=tsa, under CN=root" in found["detail"]) == ("verified", 1, True)
    assert abs(datetime.fromisoformat(found["stamped_at"]) - datetime.now(UTC)) < timedelta(minutes=5)
    assert [one["status"] for one in cockpit.json("anchor", "list")] == ["unverified", "verified"]
    certify("root", None, CA)
    assert {one["status"] for one in cockpit.json("anchor", "list", "--ca", "root.pem", status=1)} == {"invalid"}


def test_a_bare_rsa_token_for_openssls_own_request(cockpit, middle):
    certify("tsa", middle, STAMPING, rsa.generate_private_key(65537, 2048))
    digest = cockpit("anchor", "digest", "--out", "checkpoint").out.strip()
    assert digest == hashlib.sha256(Path("checkpoint").read_bytes()).hexdigest()
    openssl("ts -query -data checkpoint -sha256 -cert -out query")
    stamp(flags="-token_out", ess="sha1")
    assert record(cockpit, "--ca", "root.pem")["verified"]


def test_a_token_that_fails_any_check_is_not_recorded(lab, cockpit, middle):
    def refusal(*flags):
        return record(cockpit, "--ca", "root.pem", *flags, status=1)["error"]["message"]

    fill(lab, 1)
    later = cockpit.json("seal-epoch")["epoch"]
    stamp()
    assert "not the digest of epoch" in refusal("--epoch", later)
    true, year = Path("reply").read_bytes(), f"\x18\x0f{datetime.now(UTC).year}".encode()
    for fault, spoiled in {
        "signature is wrong": true[:-1] + bytes([true[-1] ^ 1]),
        "not what was signed": true.replace(year, b"\x18\x0f2001"),
        "well-formed": true[:200],
    }.items():
        Path("reply").write_bytes(spoiled)
        assert fault in refusal()
    for fault, issuer, days in (
        ("not valid at the time", middle, (-3, -2)),
        ("does not lead to a trusted", certify("other", None, CA), (-1, 1)),
    ):
        certify("tsa", issuer, STAMPING, days=days)
        stamp()
        assert fault in refusal()
    assert cockpit.json("anchor", "list") == []


def test_an_authoritys_refusal_is_reported_as_one(cockpit, middle):
    openssl("ts -query -data root.pem -sha512 -cert -out query")
    stamp()
    assert "the authority answered rejection" in record(cockpit, status=1)["error"]["message"]


def test_a_recorded_certificate_of_an_unknown_version_makes_its_anchor_invalid(lab, cockpit, middle):
    stamp()
    record(cockpit, "--ca", "root.pem")
    [true] = (event.body(AnchorRecorded) for event in lab.ledger.read(kinds=[AnchorRecorded.KIND]))
    odd = to_base64(from_base64(true.chain[0]).replace(b"\xa0\x03\x02\x01\x02", b"\xa0\x03\x02\x01\x07", 1))
    lab.ledger.append(true.model_copy(update={"chain": [odd]}), actor="operator")
    assert [one["status"] for one in cockpit.json("anchor", "list", status=1)] == ["verified", "invalid"]


def test_a_certificate_for_another_purpose_cannot_stamp(cockpit, middle):
    """`openssl ts` refuses to sign with one, so a true token's content is signed again as a plain message."""
    stamp(flags="-token_out")
    content = cms.ContentInfo.load(Path("reply").read_bytes())["content"]["encap_content_info"]["content"]
    Path("content").write_bytes(bytes(content))
    certify("web", middle, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]))
    signing = "-signer web.pem -inkey web.key -certfile middle.pem -econtent_type 1.2.840.113549.1.9.16.1.4"
    openssl(f"cms -sign -cades -binary -nodetach -md sha256 -in content {signing} -outform DER -out reply")
    assert "time-stamping alone" in record(cockpit, "--ca", "root.pem", status=1)["error"]["message"]


def test_no_damage_to_a_token_is_a_crash_or_changes_its_time(cockpit, middle):
    stamp(flags="-token_out")
    true, trusted = Path("reply").read_bytes(), x509.load_pem_x509_certificates(Path("root.pem").read_bytes())
    digest = rfc3161.digest_in(true)
    time = rfc3161.check(true, digest, trusted).time
    for place in range(0, len(true), 17):
        try:
            assert (
                rfc3161.check(true[:place] + bytes([true[place] ^ 0x21]) + true[place + 1 :], digest, trusted).time
                == time
            )
        except rfc3161.BadToken:
            continue
    with pytest.raises(rfc3161.BadToken):
        rfc3161.check(core.Null().dump(), digest, trusted)


def test_other_receipts_are_only_recorded_and_shown_as_unverified(cockpit):
    digest = bytes.fromhex(cockpit.json("anchor", "digest")["digest"])
    opening = bytes.fromhex("004f70656e54696d657374616d7073000050726f6f6600bf89e2e884e892940108")
    Path("ots").write_bytes(opening + bytes(32) + b"\xf0")
    assert cockpit.error("anchor", "record", "opentimestamps", "--file", "ots", status=1)["code"] == "BAD_RECEIPT"
    Path("ots").write_bytes(opening + digest + b"\xf0")
    cockpit.json("anchor", "record", "OpenTimestamps", "--file", "ots")
    for _ in range(2):
        cockpit.json("anchor", "record", "ethereum", "--epoch", 1, "--tx-hash", "AB" * 32, "--block-number", 7)
    assert cockpit.error("anchor", "record", "ethereum", "--epoch", 1, "--tx-hash", "0x12")["code"] == "BAD_RECEIPT"
    assert cockpit.error("anchor", "list", "--epoch", 2)["code"] == "UNKNOWN_EPOCH"
    found = [(one["proof_type"], one["status"], one["tx_hash"]) for one in cockpit.json("anchor", "list", "--epoch", 1)]
    assert found == [("opentimestamps", "unverified", ""), ("ethereum", "unverified", "0x" + "ab" * 32)]
