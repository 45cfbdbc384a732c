import json
import shutil
from base64 import b64decode
from pathlib import Path

import pytest

from tests.ledger import stranger
from tests.ledger.helping import events, fill, leaves, machine, problems, tamper
from tests.protocol.building import hypothesis
from tests.support import Cockpit, fence
from tests.threads.acting import rivals_and_a_test, start

NOWHERE = Cockpit(Path("nowhere"))


def test_a_stranger_checks_proofs_with_the_key_alone(lab, cockpit):
    key = cockpit("key", "show").out
    assert stranger.open_proof(cockpit("prove", 0).out, key)[1:] == (0, 1)
    fill(lab, 700)
    assert stranger.open_proof(cockpit("prove", 0).out, key)[2] == 1
    found = [stranger.open_proof(cockpit("prove", seq).out, key) for seq in (5, 255, 256, 511, 512, 701)]
    known = leaves(cockpit)
    assert found == [(known[seq], seq, 702) for seq in (5, 255, 256, 511, 512, 701)]
    assert stranger.open_checkpoint(cockpit("ledger", "checkpoint").out, key) == (702, stranger.root_of(known[:702]))
    assert stranger.open_proof(cockpit.json("prove", 702)["proof"], key) == (known[702], 702, 703)
    path = cockpit.json("ledger", "consistency", 702)["path"]
    assert list(map(b64decode, path)) == stranger.consistency_of(702, known[:703])

    for spoiled in (bytes(64), b"short"):
        (lab.cache / "tree-1").write_bytes(spoiled)
        assert stranger.open_proof(cockpit("prove", 300).out, key)[0] == known[300]
    tamper(lab, "UPDATE events SET envelope = '{}' WHERE seq = 300")
    assert cockpit.error("prove", 300, status=1)["code"] == "LEDGER_DAMAGED"


@pytest.mark.parametrize("seq", ["1", "-1", "x", "9" * 30])
def test_an_event_that_is_not_there_is_not_proved_and_nothing_is_sealed(lab, cockpit, seq):
    assert (cockpit("prove", seq).status, lab.ledger.head()) == (2, 0)


def test_verify_reads_a_proof_however_it_was_saved(lab, cockpit):
    fill(lab, 3)
    proof, key = cockpit("prove", 2).out, cockpit("key", "show").out
    Path("key").write_text(key)
    Path("proof").write_bytes(proof.replace("\n", " \r\n").encode("utf-16"))
    assert problems(cockpit, "proof") == problems(NOWHERE, "proof", "--key", "key") == []
    assert NOWHERE.error("verify", "proof")["code"] == "NO_KEY"
    for wrong in (proof.replace("index 2", "index 3"), proof.replace("\n4\n", "\n3\n"), proof[:-20]):
        Path("proof").write_text(wrong)
        assert problems(NOWHERE, "proof", "--key", key)


def test_a_kept_checkpoint_is_carried_forward_by_a_consistency_proof(lab, cockpit):
    fill(lab, 2)
    Path("kept").write_text(cockpit("ledger", "checkpoint").out)
    fill(lab, 4)
    Path("proof").write_text(cockpit("prove", 7).out)
    trust, true = ("--key", cockpit("key", "show").out, "--checkpoint", "kept"), cockpit("ledger", "consistency", 3).out
    assert "consistency 3 8" in NOWHERE.json("verify", "proof", *trust)["not_checked"]
    lines = true.split("\n")
    for text, sound in (
        (true, True),
        (true.replace(lines[1], lines[2]), False),
        (true.replace("old 3", "old 2"), False),
    ):
        Path("consistency").write_text(text)
        assert (problems(NOWHERE, "consistency", *trust) == []) == sound


def test_an_artifact_names_its_checkpoint_and_is_checked_in_its_lab_or_beside_its_proof(lab, cockpit, thread):
    cockpit.say("BlueLake", hypothesis("cache"))
    cockpit.json("session", "publish", "--reason", "early")
    first, key = shutil.copytree(lab.artifacts(thread), "sent") / Path("artifact.md"), cockpit("key", "show").out
    sources, covering = cockpit.json("list-epochs")
    assert f'checkpoint: "{sources["origin"]} {sources["size"]} {sources["root"]}"\n---\n' in first.read_text()
    cockpit.say("BlueLake", hypothesis("disk"))
    cockpit.json("session", "publish", "--reason", "early")
    report = cockpit.json("verify", first)
    assert (report["version"], sources["size"] < report["seq"] < covering["size"]) == (1, True)

    first.write_bytes(first.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    with machine("other"):
        assert NOWHERE.json("verify", first, "--key", key)["version"] == 1
        first.write_text(first.read_text("utf-8-sig").replace("cache", "cash"))
        [(seq, message)] = problems(NOWHERE, first, "--key", key)
    assert (seq, "differs from the published v1" in message) == (report["seq"], True)
    assert problems(cockpit, first) == [(seq, message)]
    cockpit.say("BlueLake", hypothesis("clock"))
    Path("draft.md").write_text(cockpit("session", "compile").out)
    assert problems(cockpit, "draft.md") and problems(NOWHERE, "draft.md")
    Path("sent/artifact.md.proof").unlink()
    assert NOWHERE.error("verify", first)["code"] == "NO_PROOF"


def test_a_threads_bundle_proves_it_and_shows_nothing_of_another(cockpit, thread):
    cockpit.say("BlueLake", "Ours.", "INFO: ours")
    cockpit.json(
        "mail", "send", "--thread-id", "RS-hidden", "--sender", "Outsider", "--subject", "s", "--body", "Theirs."
    )
    text, key = cockpit("ledger", "bundle", "--thread-id", thread).out, cockpit("key", "show").out
    assert "Ours." in text and not any(word in text for word in ("RS-hidden", "Outsider", "Theirs"))
    header, *lines, closing = text.splitlines()
    size, root = stranger.open_checkpoint(json.loads(header)["checkpoint"], key)
    for line in lines:
        shown, body = json.loads(line), line.partition(',"body":')[2][:-1].encode()
        leaf, path = shown["envelope"].encode(), list(map(b64decode, shown["path"]))
        assert stranger.root_from(leaf, shown["seq"], size, path) == root
        assert stranger.sha(b64decode(shown["salt"]), body).hex() == json.loads(leaf)["body"]
    assert [json.loads(line)["seq"] for line in lines] == [
        0,
        *(e["seq"] for e in events(cockpit) if e["thread"] == thread),
    ]

    def faults(*parts, key=key):
        Path("bundle").write_text("\n".join(parts))
        return problems(NOWHERE, "bundle", "--key", key)

    emptied = json.dumps(json.loads(lines[-1]) | {"salt": None, "body": None})
    assert faults(text) == []
    assert faults(text.replace("Ours.", "Mine.")) and faults(header, *lines)
    assert faults(header, *lines[:-1], closing) and faults(header, *lines[:-1], emptied, closing)
    assert faults(header.replace(thread, "RS-other"), *lines, closing)
    assert faults(text, key=cockpit.json("key", "generate")["verifier_key"])


def test_a_predictions_bundle_shows_that_the_lock_came_before_the_result(cockpit, thread):
    rivals_and_a_test(cockpit)
    cockpit.json("prediction", "lock", "--test", "T1", "--hypothesis", "H1", "--probability", "0.8")
    cockpit.say("RedForest", fence("EDIT", "tests", "T1", status="passed"))
    cockpit.json("ledger", "bundle", "--prediction", "l1", "--out", "bundle")
    kinds = [json.loads(line).get("kind") for line in Path("bundle").read_text().splitlines()]
    assert kinds == [None, "lab.created", "prediction.locked", "message.read", None]
    about = cockpit.json("verify", "bundle")["about"]
    assert about["locked_seq"] < about["result_seq"]


def test_a_blind_round_keeps_bundles_and_archives_from_its_members(cockpit, monkeypatch):
    start(cockpit, "--blind")
    monkeypatch.setenv("COCKPIT_AGENT", "BlueLake")
    for words in (("ledger", "bundle"), ("export", "archive")):
        assert cockpit.error(*words, status=1)["code"] == "ROUND_BLIND"
    for words in (
        ("redact", 1, "--dry-run"),
        ("key", "rotate"),
        ("ledger", "continue", "--reason", "r"),
        ("retention", "apply"),
    ):
        assert cockpit.error(*words, status=1)["code"] == "OPERATOR_ONLY"
