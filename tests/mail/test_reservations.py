"""Advisory reservations, and whether two globs overlap."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product

import pytest

from cockpit.lab.lab import Lab
from cockpit.mail import globs, reservations
from cockpit.threads.mail import reserving


def reserve(cockpit, name, *arguments, status=0):
    return cockpit.json("reservation", "add", *arguments, "--agent", name, status=status)


def test_two_globs_overlap_exactly_when_some_path_matches_both():
    names = ["a", "ab", "*", "a*", "*b", "?", "[!a]", "[a-b]?"]
    patterns = [*names, "**", *(f"{one}/{other}" for one, other in product(["a", "*b", "**"], ["ab", "?", "**"]))]
    words = ["".join(letters) for size in (1, 2) for letters in product("abc", repeat=size)]
    paths = ["/".join(parts) for depth in (1, 2, 3) for parts in product(words, repeat=depth)]

    def matched(pattern):
        parts = {"**/": "(.+/)?", "**": ".+", "*": "[^/]*", "?": "[^/]", "[!": "[^/"}
        rule = re.compile(re.sub(r"\*\*/|\*\*|\*|\?|\[!", lambda found: parts[found[0]], pattern))
        return set(filter(rule.fullmatch, paths))

    matches = {pattern: matched(pattern) for pattern in patterns}
    for one, other in combinations(patterns, 2):
        assert globs.overlap(one, other) == globs.overlap(other, one) == bool(matches[one] & matches[other])
    assert globs.overlap("src/*.{c,h}", "src/a.h") and not globs.overlap("src/*.{c,h}", "src/a.py")
    assert globs.overlap("app/[id]/*", "app/[id]/page.tsx")
    assert not globs.overlap("*a" * 60 + "b", "*a" * 60 + "c")


def test_a_conflict_is_granted_and_shown_until_it_is_released_or_expires(cockpit, lab, thread, monkeypatch):
    (lab.root / "src").mkdir()
    [held] = reserve(cockpit, "BlueLake", "./src", "--reason", "A refactor", "--ttl", "10m")["granted"]
    assert held["path_pattern"] == "src/**"
    reserve(cockpit, "BlueLake", "docs/*.md", "--shared")
    reserve(cockpit, "RedForest", "docs/a.md", "--shared")
    clash = reserve(cockpit, "redforest", "*.py", status=1)
    assert clash["conflicts"] == [{"path": "**/*.py", "holders": [held]}]
    assert "BlueLake holds src/**, RedForest **/*.py" in cockpit("session", "status").out
    assert cockpit("reservation", "list").out.count("Conflict:") == 1
    monkeypatch.chdir(lab.root / "src")
    assert cockpit.json("reservation", "check", "a.c", "--agent", "RedForest", status=1)[0]["path"] == "src/a.c"
    monkeypatch.chdir(lab.root)
    stolen = cockpit.error("reservation", "release", "--id", held["id"], "--agent", "RedForest", status=1)
    assert stolen["code"] == "NOT_THE_HOLDER"
    [renewed] = cockpit.json("reservation", "renew", "src/", "--agent", "BlueLake", "--extend", "2h")
    with monkeypatch.context() as later:
        later.setattr(reservations, "timestamp", lambda: clash["granted"][0]["expires_ts"])
        assert cockpit.json("reservation", "list") == [renewed | {"conflicts_with": []}]
        assert cockpit.json("reservation", "renew", "--agent", "RedForest", status=1) == []
    cockpit.json("reservation", "release", "--id", held["id"])
    assert cockpit.json("session", "status")["notices"] == []
    reserve(cockpit, "RedForest", "*.py")
    assert len(cockpit.json("reservation", "release", "--agent", "RedForest")) == 2


def test_of_agents_that_race_for_a_file_only_one_finds_it_free(lab):
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda name: reserving.reserve(Lab(lab.root), name, ["a.py"]), "ABCD"))
    assert sorted(sum(len(conflict.holders) for conflict in one.conflicts) for one in done) == [0, 1, 2, 3]


@pytest.mark.parametrize("arguments", [["../up"], ["/etc/passwd"], [" "], ["{a,b}" * 9], ["b", "--ttl", "0"]])
def test_a_bad_reservation_reserves_nothing(cockpit, arguments):
    assert cockpit.error("reservation", "add", "fine", *arguments)["code"] in ("BAD_PATTERN", "BAD_EXPIRY")
    assert cockpit.json("reservation", "list") == []
