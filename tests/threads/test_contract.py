"""What scripts rely on: JSON shapes, exit statuses, and never a traceback."""

import importlib
import json
from pathlib import Path

import pytest

from cockpit.cli import COMMANDS
from cockpit.cli.framework import REGISTRY
from tests.protocol.building import hypothesis
from tests.support import Cockpit, fence
from tests.threads.acting import items, lint_ids, rivals_and_a_test

NOUNS = {*COMMANDS["Research"], *COMMANDS["Stepping in"], *COMMANDS["The record"], "lint", "mail", "corpus", "prompt"}


def test_the_shapes_of_compile_lint_and_mail(cockpit, thread):
    message = cockpit.say("BlueLake", hypothesis("cache").replace("ADD", "add") + "```delta\n{\n```")
    cockpit.say("RedForest", fence("EDIT", "hypothesis_slate", "H1", claim="Mine."))
    compiled = cockpit.json("session", "compile")
    assert (len(compiled["artifact"]["sections"]), compiled["applied"]) == (7, 2)
    assert compiled["rejected"][0].keys() >= {"sender", "code", "fix", "line", "message_id"}
    assert [one["code"] for one in compiled["repairs"]] == ["OPERATION"]
    assert compiled["conflicts"][0]["earlier"] == {"author": "BlueLake", "value": "It is the cache."}
    cockpit.say("GreenValley", "NO DELTAS")
    report = cockpit.json("lint", status=1)
    assert (report["valid"], list(report["summary"])) == (False, ["errors", "warnings", "info"])
    assert report["violations"][0].keys() == {"id", "severity", "message", "fix", "item"}
    [sent] = [one for one in cockpit.json("mail", "thread") if one["id"] == message]
    assert (sent["sender"], sent["to"], sent["subject"]) == ("BlueLake", ["operator"], "DELTA[x]: reply")
    assert "rejected from BlueLake" in cockpit("session", "compile").err


def test_lint_reads_our_own_files_with_no_lab(cockpit, thread, tmp_path):
    rivals_and_a_test(cockpit)
    cockpit.say("GreenValley", "NO DELTAS")
    Path("a.md").write_text(cockpit("session", "compile").out)
    Path("a.json").write_text(cockpit("session", "compile", "--json").out)
    elsewhere = Cockpit(tmp_path / "no-lab")
    assert lint_ids(elsewhere, "a.md") == lint_ids(elsewhere, "a.json") == lint_ids(cockpit)
    assert elsewhere.json("lint", "--explain", "eh-003")["severity"] == "error"
    assert elsewhere.error("lint")["code"] == "NO_LAB"


def test_lint_settings_apply_and_a_misspelt_rule_is_pointed_out(lab, cockpit, thread):
    rivals_and_a_test(cockpit)
    cockpit.say("GreenValley", "NO DELTAS")
    (lab.root / "cockpit.toml").write_text('[lint]\nmax_hypotheses = 1\n[lint.severity]\nEH-003 = "off"\nEH-3 = "off"')
    ran = cockpit("lint")
    assert ("EH-002" in ran.out, "EH-003" in ran.out, "EH-3," in ran.err) == (True, False, True)


@pytest.mark.parametrize(
    "words",
    [
        ["hypothesys"],
        ["hypothesis"],
        ["hypothesis", "kill", "H1"],
        ["lint", "missing.md"],
        ["lint", "."],
        ["lint", "~nobody-here/a.md"],
        ["lint", "--explain", "nothing"],
        ["verify", "."],
        ["session", "status", "--thread-id", "../x"],
        ["session", "compile", "--at", "9" * 30],
        ["session", "policy", "--rounds", "0"],
        ["mail", "show", "9" * 30],
        ["mail", "send", "--sender", "a/b", "--body", "x"],
        ["mail", "send", "--body", "x" * (4 * 2**20 + 1)],
        ["delta", "edit", "H1", "size:=1e999", "--reason", "Why not."],
        ["delta", "exclude", "1", "--reason", "Why not."],
        ["blame", "H1", "colour"],
        ["prediction", "lock", "--test", "T1", "--hypothesis", "H1", "--probability", "nan"],
    ],
    ids=lambda words: " ".join(words)[:40],
)
def test_bad_usage_is_status_2_with_a_message(lab, cockpit, thread, words):
    rivals_and_a_test(cockpit)
    head = lab.ledger.head()
    assert cockpit.error(*words).keys() == {"code", "message"}
    plain = cockpit(*words)
    assert (plain.status, plain.out, plain.err[:9], lab.ledger.head()) == (2, "", "cockpit: ", head)


def research_commands():
    for group in COMMANDS.values():
        for noun in group.keys() & {*NOUNS, "session"}:
            importlib.import_module(f"cockpit.cli.{group[noun][0]}")
    return sorted(words for words in REGISTRY if words and words[0] in {*NOUNS, "session"})


def test_every_command_has_help(cockpit):
    for words in research_commands():
        ran = cockpit(*words, "--help")
        assert (ran.status, ran.out[:14]) == (0, "usage: cockpit")


@pytest.mark.parametrize("text", ["\udcff \x1b[2J {x} %s", ""])
def test_every_command_answers_odd_text_in_json(cockpit, thread, text):
    rivals_and_a_test(cockpit)
    ids = {"id": "H1", "item": "H1", "--test": "T1", "--test-id": "T1", "--hypothesis": "H1", "--target": "H1"}
    for words in research_commands():
        flags = []
        for (name, *_), options in REGISTRY[words].arguments if words[-1] != "close" else ():
            if options.get("required") or not name.startswith("-") or name in ("--reason", "--body", "--note"):
                flags += [name] * name.startswith("-") + [ids.get(name, next(iter(options.get("choices", [text]))))]
        ran = cockpit(*words, *flags, "--json")
        assert (ran.status in (0, 1, 2), json.loads(ran.out) is None, "\x1b" in ran.out + ran.err) == (
            True,
            False,
            False,
        )
        cockpit("session", "reopen")
    assert cockpit.json("verify")["ok"]
    assert "\x1b" not in cockpit("session", "log").out + cockpit("session", "compile").out


def test_agent_name_names_the_sender_and_a_short_id_the_thread(cockpit, thread, monkeypatch):
    monkeypatch.setenv("AGENT_NAME", "BlueLake")
    sent = cockpit.json("mail", "send", "--thread-id", "RS20260115", "--body", hypothesis("cache"))
    assert (sent["thread_id"], cockpit.json("blame", "H1")[0]["author"]) == (thread, "BlueLake")
    assert "H1" in items(cockpit)
    assert [one["name"] for one in cockpit.json("mail", "agents")] == ["BlueLake", "RedForest", "GreenValley"]
