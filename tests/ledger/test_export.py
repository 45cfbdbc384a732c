"""The format is written out again here, from docs/formats.md, so that the code can't drift from it unseen."""

import hashlib
import json
import shutil
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tests.ledger.helping import tamper
from tests.support import Cockpit


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def spelled(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


class Key:
    def __init__(self):
        self.private = Ed25519PrivateKey.generate()
        raw = self.private.public_key().public_bytes_raw()
        self.id, self.public = sha256(raw)[:16], b64encode(raw).decode()


class Chain(list):
    def __init__(self):
        self.key = Key()
        self.add("lab.created", {"lab_id": "ab", "public_key": self.key.public})

    def add(self, kind, body, signer=None, **members):
        key, body, salt = signer or self.key, {"v": 1, **body}, bytes(range(16))
        shown = {"seq": len(self), "kind": kind, "time": "2026-01-15T10:00:00.000Z", "actor": "operator"}
        previous = sha256(self[-1]["envelope"].encode()) if self else "0" * 64
        links = {"v": 1, "key": key.id, "prev": previous, "body": sha256(salt + spelled(body).encode())}
        envelope = spelled(shown | links | members)
        proof = {"signature": b64encode(key.private.sign(envelope.encode())).decode(), "salt": b64encode(salt).decode()}
        self.append(shown | proof | {"thread": None, "envelope": envelope, "body": body})


@pytest.fixture
def chain():
    chain = Chain()
    for number in range(3):
        chain.add("future.kind", {"n": number})
    return chain


@pytest.fixture
def problems(cockpit):
    def verify(lines):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        Path("export.jsonl").write_text(text)
        ran = cockpit("verify", "export.jsonl", "--json")
        report = json.loads(ran.out)
        assert (ran.status, report["ok"]) == ((1, False) if report["problems"] else (0, True))
        return [(problem["seq"], problem["message"]) for problem in report["problems"]]

    return verify


def test_an_export_can_be_checked_with_no_code_of_ours(cockpit, thread):
    cockpit.say("BlueLake", 'Héllo \\ "you" \u2028 😀', "INFO: hello")
    lines, previous = cockpit("ledger", "export").out.splitlines(), "0" * 64
    key = Ed25519PublicKey.from_public_bytes(b64decode(json.loads(lines[0])["body"]["public_key"]))
    for seq, line in enumerate(lines):
        shown = json.loads(line)
        envelope, body = json.loads(shown["envelope"]), line.partition(',"body":')[2][:-1]
        key.verify(b64decode(shown["signature"]), shown["envelope"].encode())
        assert (shown["seq"], envelope["seq"], envelope["prev"]) == (seq, seq, previous)
        assert envelope["body"] == sha256(b64decode(shown["salt"]) + body.encode())
        previous = sha256(shown["envelope"].encode())
    assert "Héllo" in lines[-2]


def test_unknown_kinds_and_envelope_members_verify(chain, problems):
    chain.add("future.kind", {"v": 7}, host="elsewhere")
    assert problems(chain) == []


def test_a_signed_envelope_may_not_repeat_a_key(lab, cockpit):
    true = lab.ledger.store.get(0).envelope
    twofold = b'{"actor":"intruder",' + true[1:]
    signature = lab.ledger.signer().sign(twofold)
    tamper(lab, f"UPDATE events SET envelope = x'{twofold.hex()}', signature = x'{signature.hex()}'")
    assert cockpit.json("verify", status=1)["problems"] == [{"seq": 0, "message": "its envelope is malformed"}]


def test_a_signed_envelope_may_not_name_a_path(chain, problems):
    chain.add("future.kind", {}, thread="../../out")
    chain[-1]["thread"] = "../../out"
    assert problems(chain) == [(4, "its envelope is malformed")]


CHANGES = {
    "seq": 7,
    "kind": "mail.sent",
    "time": "2020-01-01T00:00:00.000Z",
    "actor": "intruder",
    "thread": "other",
    "envelope": "{}",
    "signature": b64encode(bytes(64)).decode(),
    "salt": b64encode(bytes(16)).decode(),
    "body": {"v": 1, "n": True},
    "unsigned": "a remark",
}


@pytest.mark.parametrize("member", CHANGES)
def test_every_shown_member_is_checked(chain, problems, member):
    whole = chain[2]
    for value in (CHANGES[member], [], 2.0, "é"):
        chain[2] = whole | {member: value}
        assert [seq for seq, _ in problems(chain)] == [2]
    if member in whole:
        chain[2] = {name: value for name, value in whole.items() if name != member}
        assert [seq for seq, _ in problems(chain)] == [2]


@pytest.mark.parametrize(
    ("order", "first_fault"), [([0, 1, 3], 2), ([0, 2, 1, 3], 1), ([0, 1, 1, 2], 2), ([1, 2, 3], 0), ([], 0)]
)
def test_dropped_swapped_and_doubled_events(chain, problems, order, first_fault):
    assert problems([chain[seq] for seq in order])[0][0] == first_fault


def test_a_repeated_key_and_a_torn_line(chain, problems):
    last = json.dumps(chain.pop())
    assert "repeated" in problems([*chain, '{"actor": "intruder", ' + last[1:]])[0][1]
    assert problems([*chain, last[:-9]])[0][0] == 3
    assert problems([*chain, "[" * 100_000])[0][0] == 3


def test_a_cut_tail_cannot_be_seen_and_verify_says_so(chain, problems, cockpit):
    assert problems(chain[:2]) == []
    assert "cut from the end" in cockpit("verify", "export.jsonl").out


def test_a_key_signs_only_between_its_enrolment_and_its_revocation(chain, problems):
    second = Key()
    chain.add("key.enrolled", {"public_key": second.public}, second)
    chain.add("future.kind", {}, second)
    chain.add("key.enrolled", {"public_key": second.public})
    chain.add("key.revoked", {"key_id": chain.key.id}, second)
    chain.add("future.kind", {})
    chain.add("future.kind", {}, second)
    chain.add("lab.created", {"lab_id": "cd", "public_key": second.public}, second)
    found = problems(chain)
    assert [seq for seq, _ in found] == [4, 5, 8, 10]
    assert ("never enrolled" in found[0][1], "revoked" in found[2][1]) == (True, True)


def test_a_newer_envelope_asks_for_an_upgrade(chain, cockpit):
    chain.add("future.kind", {}, v=2)
    Path("new.jsonl").write_text("\n".join(map(json.dumps, chain)))
    assert cockpit.error("verify", "new.jsonl")["code"] == "NEWER_FORMAT"


def test_a_whole_forgery_is_caught_inside_the_lab_that_it_claims(lab, problems):
    forged = Chain()
    forged.clear()
    forged.add("lab.created", {"lab_id": lab.ledger.keyring().lab_id, "public_key": forged.key.public})
    assert problems(forged) == [(0, "it is not the event that this lab holds")]


def test_an_export_shows_that_its_lab_was_rolled_back(lab, cockpit, tmp_path):
    shutil.copytree(lab.root, tmp_path / "backup")
    cockpit.say("BlueLake", "Hello.", "INFO: hello")
    Path("later.jsonl").write_text(cockpit("ledger", "export").out)
    report = Cockpit(tmp_path / "backup").json("verify", "later.jsonl", status=1)
    assert "ends before it" in report["problems"][0]["message"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=2).encode(),
    ],
    ids=["powershell", "byte-order mark", "indented array"],
)
def test_an_export_verifies_as_it_is_saved_even_when_its_lab_is_ruined(lab, cockpit, thread, save):
    text = cockpit("ledger", "export").out
    assert len(cockpit.json("ledger", "export")) == len(text.splitlines())
    Path("saved").write_bytes(save(text))
    (lab.folder / "ledger.db").unlink()
    assert cockpit.json("verify", "saved")["events"] == len(text.splitlines())
