"""The cache of a large group never changes an answer."""

import shutil

import pytest

from cockpit.workgroup import keeping
from tests.workgroup.working import BLUE, RED, fill


@pytest.fixture
def cache(team, lab, thread):
    team("join", "--member", RED, "--role", "reviewer")
    fill(lab, thread, 210, words=3)
    path = lab.cache / "workgroups" / thread
    assert path.exists()
    return path


def test_a_damaged_or_missing_cache_gives_the_same_context(team, cache):
    team.write(RED, "resolve", "WG-2", "--text", "Settled.")
    given, saved = team.context(), cache.read_bytes()
    for content in (saved[:-99], saved.replace(b"run-1", b"run-X"), b""):
        cache.write_bytes(content)
        assert team.context() == given
    shutil.rmtree(cache.parent)
    cache.parent.write_text("not a folder")
    assert team.context() == given


def test_redacted_text_leaves_the_cache(team, lab, cache):
    entry = team("get-entry", "WG-3")
    assert entry["text"].encode() in cache.read_bytes()
    lab.ledger.redact({entry["seq"]: None}, actor="operator", reason="a secret")
    assert "WG-3" not in [one["id"] for one in team.context()["entries"]]
    assert b'"WG-3"' not in cache.read_bytes()


def test_a_cache_of_events_that_were_rolled_back_is_not_used(team, lab, thread):
    with pytest.raises(KeyError), lab.ledger.transaction():
        fill(lab, thread, 210, words=3)
        raise KeyError
    assert (lab.cache / "workgroups" / thread).exists()
    assert team.post(BLUE, "HYPOTHESIS", "x") == "WG-1"


def test_verify_notices_a_cache_that_is_well_formed_and_wrong(team, lab, thread, cache):
    group = keeping.group_of(lab, thread)
    group.entries[2] = group.entries[2]._replace(author="Someone")
    keeping._save(lab, thread, group)
    assert "the cached view" in team("verify", status=1)["problems"][0]["message"]
