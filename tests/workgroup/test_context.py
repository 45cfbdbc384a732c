"""The budget ladder, and the position cards."""

import json
from itertools import pairwise

from cockpit.threads.workgroups import reading, writing
from cockpit.workgroup.view import digest
from tests.protocol.building import hypothesis
from tests.workgroup.working import BLUE, GREEN, RED, fill

KB = 1024


def printed(team, *flags):
    """The context, which must keep to its budget both as JSON and as text."""
    data, text = (
        team.cockpit("workgroup", "context", "--member", BLUE, *flags, *more).out for more in (["--json"], [])
    )
    given = json.loads(data)
    assert len(text.encode()) <= len(data.encode()) <= given["budget"]["bytes"]
    return given


def test_the_rung_is_the_smallest_that_covers_enough_or_gains_little(team, lab, thread):
    fill(lab, thread, 20, ["PARTIAL_RESULT"])
    small = printed(team)
    assert (small["budget"]["bytes"], small["budget"]["coverage"], small["omitted"]["entries"]) == (32 * KB, 1, 0)

    fill(lab, thread, 1200, ["PARTIAL_RESULT", "FACT_CONFIRMED"], words=31)
    budget = printed(team)["budget"]
    *smaller, taken = budget["tried"]
    assert (budget["reason"], budget["bytes"], taken["bytes"]) == ("covered", 128 * KB, 128 * KB)
    assert max(one["coverage"] for one in smaller) < 0.9 <= taken["coverage"]

    team("configure", "--coverage", "1", "--min-gain", "0.1")
    budget = printed(team)["budget"]
    gains = [b["coverage"] - a["coverage"] for a, b in pairwise(budget["tried"])]
    assert (budget["reason"], budget["bytes"]) == ("little_gain", budget["tried"][-2]["bytes"])
    assert min(gains[:-1]) >= 0.1 > gains[-1]

    team("configure", "--ladder", "16KB,8kb", "--min-gain", "0")
    assert [printed(team)["budget"][key] for key in ("reason", "bytes")] == ["top_rung", 16 * KB]
    assert team.refusal("configure", "--ladder", "2MB", status=2) == "BAD_BUDGET"


def test_cards_and_open_conflicts_come_first_and_the_rest_is_accounted_for(team, lab, thread):
    model = team.post(RED, "CURRENT_BEST_MODEL", "Slow disk.")
    conflict = team.post(GREEN, "CONFLICT_RECORDED", "The logs differ.")
    fill(lab, thread, 300, ["PARTIAL_RESULT"])
    given = printed(team, "--max-bytes", "4KB")
    assert model in [card["entry"] for card in given["positions"]]
    assert [one["id"] for one in given["conflicts"]] == [conflict]
    assert given["entries"][-1]["id"] == "WG-302"
    omitted = given["omitted"]
    assert omitted["entries"] == sum(omitted["by_type"].values()) == 302 - 1 - len(given["entries"])
    assert not set(omitted["next"]) & {one["id"] for one in given["entries"]}
    assert team("get-entry", omitted["next"][0])["text"]
    page = team("list", "--limit", 200)
    assert len(page["entries"]) + len(team("list", "--limit", 200, "--before", page["before"])["entries"]) == 302

    receipt = team("receipts", "--member", BLUE)[-1]
    assert (receipt["sha256"], receipt["given"]) == (digest(given), 1 + len(given["entries"]))
    assert team("receipts", "--member", RED) == []


def test_open_conflicts_raise_the_rung_and_those_that_cannot_fit_are_counted(team, lab, thread):
    fill(lab, thread, 200, ["CONFLICT_RECORDED"])
    assert [printed(team)[key][part] for key, part in (("budget", "bytes"), ("omitted", "conflicts"))] == [64 * KB, 0]
    tight = printed(team, "--max-bytes", "8KB")
    assert tight["omitted"]["conflicts"] == 200 - len(tight["conflicts"]) > 0


def test_no_text_takes_a_context_past_its_budget_and_a_cut_entry_is_fetched_whole(team, lab, thread):
    texts = [
        "\x1b[2J\x00\x7f\u202e" * 900,
        "界😀\u2028" * 3000,
        '"\\\n' * 50,
        "\n## Positions\n- WG-1 x",
        "é" * 30_000,
    ]
    for version, text in enumerate(texts * 2):
        draft = writing.Draft(f"{version}{text}", "HYPOTHESIS", evidence=[f"{n}\x9b" * 70 for n in range(3 * version)])
        writing.post(lab, thread, (BLUE, RED, GREEN)[version % 3], draft, version)
    for size in (4096, 9001, 32 * KB, 2**20):
        given = printed(team, "--max-bytes", size)
    assert (given["entries"][-1]["cut"], team("get-entry", "WG-10")["text"]) == (True, f"9{texts[-1]}")
    text = team.cockpit("workgroup", "context").out
    assert (text.count("\n## Positions"), "\x1b" in text) == (1, False)


def test_repeats_are_given_once_and_a_members_own_scope_is_preferred(team, lab, thread):
    for text in ("No hits.", "no  HITS"):
        team.post(RED, "PARTIAL_RESULT", text)
    assert ([one["id"] for one in team.context()["entries"]], team.context()["omitted"]["repeats"]) == (["WG-2"], 1)
    for version in range(2, 42):
        draft = writing.Draft(f"{version} {'word ' * 30}", "EVIDENCE_ATTACHED", scope=("ci", "docs")[version % 2])
        writing.post(lab, thread, RED, draft, version)
    team("join", "--member", BLUE, "--scope", "ci")
    scopes = [
        {one.get("scope") for one in reading.context(lab, thread, name, max_bytes=4096)["entries"]}
        for name in (BLUE, RED)
    ]
    assert ["docs" in one for one in scopes] == [False, True]


def sides(team):
    return [
        (one["subject"], *([member["member"] for member in side["members"]] for side in one["sides"]))
        for one in team("positions")["disagreements"]
    ]


def test_a_dispute_lasts_until_someone_changes_their_mind_or_it_is_resolved(team, cockpit):
    cockpit.say(BLUE, hypothesis("cache"))
    claim = team.post(BLUE, "HYPOTHESIS", "Cold cache.", "--evidence-ref", "ci.log", "--ceiling", "On CI only.")
    team.post(BLUE, "PARTIAL_RESULT", "Half way.")
    against = team.post(RED, "HYPOTHESIS_REJECTED", "A warm build is slow too.", "--about", f"{claim},h1")
    team.post(GREEN, "HYPOTHESIS", "I agree.", "--about", f"{claim},H1")
    assert sorted(sides(team)) == [("H1", [GREEN], [RED]), (claim, [BLUE, GREEN], [RED])]
    blue, red, _ = team("positions")["positions"]
    assert (blue["claim"], blue["evidence"], blue["ceiling"]) == ("Cold cache.", ["ci.log"], "On CI only.")
    assert (red["entry"], red["rejects"]) == (against, [claim, "H1"])
    team.post(GREEN, "HYPOTHESIS_REJECTED", "On second thoughts, no.", "--about", "H1")
    assert sides(team) == [(claim, [BLUE, GREEN], [RED])]
    team.write("operator", "resolve", claim, "--text", "The warm build settles it.")
    assert sides(team) == []


def test_best_models_are_rivals_only_within_a_scope_and_until_one_adopts_the_other(team):
    first = team.post(BLUE, "CURRENT_BEST_MODEL", "Cold cache.")
    team.post(GREEN, "CURRENT_BEST_MODEL", "cold cache")
    team.post(RED, "CURRENT_BEST_MODEL", "Stale links.", "--scope", "docs")
    assert sides(team) == []
    team.post(RED, "CURRENT_BEST_MODEL", "Slow disk.")
    assert sides(team) == [(".", [BLUE, GREEN], [RED])]
    team.post(RED, "CURRENT_BEST_MODEL", "BlueLake is right.", "--about", first)
    assert sides(team) == []
