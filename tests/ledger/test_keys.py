import shutil
from pathlib import Path

import pytest

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.record import keychain
from tests.ledger import stranger
from tests.ledger.helping import Note, copy_of, fill, machine, problems
from tests.support import Cockpit


def test_after_a_rotation_old_proofs_hold_and_new_ones_need_the_new_key(lab, cockpit):
    old_key, old_proof = cockpit("key", "show").out, cockpit("prove", 0).out
    rotated = cockpit.json("key", "rotate")
    assert rotated["verifier_key"] == cockpit("key", "show").out.strip() != old_key.strip()
    assert (
        stranger.open_proof(old_proof, old_key)[0]
        == stranger.open_proof(cockpit("prove", 0).out, rotated["verifier_key"])[0]
    )
    assert [key["revoked"] is None for key in cockpit.json("key", "list")] == [False, True]
    assert problems(cockpit) == problems(cockpit, "--quick") == problems(cockpit, "--key", old_key) == []
    assert cockpit.error("key", "revoke", rotated["id"], status=1)["code"] == "LAST_KEY"
    assert cockpit.error("key", "revoke", rotated["revoked"])["code"] == "UNKNOWN_KEY"


def test_a_key_that_was_copied_carelessly_is_made_private_again(cockpit):
    [key] = places.user_keys().iterdir()
    key.chmod(0o644)
    cockpit.json("seal-epoch")
    assert key.stat().st_mode & 0o777 == 0o600


def test_a_copy_with_no_key_verifies_and_proves_and_says_how_to_write(lab, cockpit, thread):
    cockpit.json("seal-epoch")
    key, keys, copy = cockpit("key", "show").out, places.user_keys(), Cockpit(copy_of(lab, "copy"))
    with machine("other"):
        assert (problems(copy), copy("key", "show").out) == ([], key)
        assert stranger.open_proof(copy("prove", 2).out, key)[1] == 2
        assert "key recover" in copy.error("seal-epoch", status=1)["message"]
        shutil.copytree(keys, places.user_keys())
        copy.say("BlueLake", "Moved.", "INFO: moved")
        assert copy.json("seal-epoch") and problems(copy) == []


def test_two_machines_share_a_ledger_each_with_its_own_key_and_checkpoints(lab, cockpit):
    with machine("second"):
        second = cockpit.json("key", "generate")["verifier_key"]
    cockpit.json("key", "enroll", second, "--name", "laptop")
    first, size = cockpit("key", "show").out, cockpit.json("seal-epoch")["size"]
    with machine("second"):
        proof = cockpit("prove", 1).out
        assert stranger.open_proof(proof, second) == stranger.open_proof(proof, first)
        assert cockpit.json("verify")["checkpoint"] == size
        cockpit.json("prove", size)
    assert (cockpit.json("verify")["checkpoint"], len(cockpit.json("verify")["keys"])) == (size, 2)
    cockpit.json("key", "revoke", "Laptop")
    with machine("second"):
        assert cockpit.error("seal-epoch", status=1)["code"] == "NO_KEY"


def test_a_recovery_key_lets_a_new_machine_in_and_signs_nothing_else(lab, cockpit, passphrase, monkeypatch):
    assert cockpit.error("key", "add", "recovery", "--out", lab.root / "key")["code"] == "BAD_PATH"
    cockpit.json("key", "add", "recovery", "--out", "recovery")
    assert (Path("recovery").stat().st_mode & 0o777, b"PRIVATE" in Path("recovery").read_bytes()) == (0o600, False)
    with machine("new"):
        Path("wrong").write_text("wrong\n")
        assert cockpit.error("key", "recover", "recovery", "--passphrase-file", "wrong")["code"] == "WRONG_PASSPHRASE"
        key = cockpit.json("key", "recover", "recovery", "--revoke-others")["verifier_key"]
        assert stranger.open_proof(cockpit("prove", 0).out, key) and problems(cockpit) == []
    with pytest.raises(CockpitError, match="not written"):
        fill(lab, 1)
    with lab.ledger.store.transaction():
        lab.ledger._insert(keychain.unlock(Path("recovery"), passphrase), Note(), "a", None, None)
    assert "role (recovery) does not allow" in problems(cockpit)[0][1]


def test_an_approvers_key_opens_only_with_its_passphrase_and_recovers_nothing(lab, cockpit, passphrase):
    added = cockpit.json("key", "add", "approver", "--name", "Ada")
    assert cockpit.error("key", "add", "approver", "--name", "ada", status=1)["code"] == "NAME_TAKEN"
    public = keychain.approver(lab, "ada")
    assert public.signed(b"yes", keychain.unlock(public, passphrase).sign(b"yes"))
    with pytest.raises(CockpitError, match="does not open"):
        keychain.unlock(public, "a guess")
    assert cockpit.error("key", "recover", added["path"], status=1)["code"] == "BAD_KEY"
    cockpit.json("key", "revoke", "Ada")
    assert keychain.approver(lab, "Ada") is None
