"""An exported report can be checked, in its lab and by a stranger."""

import shutil
from pathlib import Path

import pytest

from cockpit.lab import places
from tests.protocol.building import hypothesis
from tests.support import Cockpit


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_a_report_verifies_anywhere_until_a_word_is_changed(cockpit, thread, tmp_path, form):
    cockpit.say("BlueLake", hypothesis("cache"))
    written = cockpit.json("session", "export", "--format", form)
    path, key = Path(written["path"]), cockpit("key", "show").out.strip()
    checked = cockpit.json("verify", path)
    assert (checked["ok"], checked["subject"], checked["thread_id"]) == (True, "report", thread)

    stranger, copy = Cockpit(tmp_path / "elsewhere"), tmp_path / "copy"
    copy.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert stranger.error("verify", copy)["code"] == "NO_PROOF"
    shutil.copy(written["proof"], f"{copy}.proof")
    assert stranger.json("verify", copy, "--key", key)["ok"]

    for file, checker in ((path, cockpit), (copy, stranger)):
        file.write_text(path.read_text().replace("BlueLake", "RedForest"))
        assert "changed since" in checker.json("verify", file, status=1)["problems"][0]["message"]


def test_without_the_key_a_report_is_written_unsigned_and_loses_its_old_proof(cockpit, thread):
    proof = Path(cockpit.json("session", "export")["proof"])
    shutil.rmtree(places.user_keys())
    ran = cockpit("session", "export")
    assert (ran.status, "not signed" in ran.err, proof.exists()) == (0, True, False)
    assert cockpit.json("verify", proof.with_suffix(""), status=1)["subject"] == "report"
