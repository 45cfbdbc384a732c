"""The command table as one design. What is released is kept for ever, so a new command is held to the same rules."""

import argparse
import re

import pytest

from cockpit.cli import COMMANDS, FIRST_STEPS
from cockpit.cli.catalog import every_command
from cockpit.cli.framework import seconds
from cockpit.cli.parsing import EVERYWHERE

# The name of each idea, and the spellings that may only come after it.
MAIN_SPELLINGS = {
    "--reason": "--rationale --why",
    "--note": "--notes",
    "--test-id": "--test",
    "--out-file": "--out --output",
    "--text": "--content",
    "--tags": "--tag",
    "--status": "--state",
    "--limit": "--max --max-confounds",
    "--sender": "--from",
    "--agent": "--agent-id",
    "--member": "--member-id",
    "--statement": "--claim",
    "--thread-id": "--thread",
}
# An assumption's `test` is a field, which says in words how to check it.
ANOTHER_IDEA = {(("assumption", "create"), "--test")}
ODD_VERBS = {"ls", "get", "view", "new", "rm", "delete"}


@pytest.fixture(scope="module")
def arguments():
    return [(words, names, options) for words, found in every_command().items() for names, options in found.arguments]


def test_an_idea_has_one_flag_name_everywhere(arguments):
    lesser = {other for others in MAIN_SPELLINGS.values() for other in others.split()}
    assert {(words, names[0]) for words, names, _ in arguments if names[0] in lesser} == ANOTHER_IDEA
    assert all("--out" in names for _, names, _ in arguments if names[0] == "--out-file")
    assert {options.get("type") for _, names, options in arguments if names[0] in ("--wait", "--timeout")} == {seconds}


def test_names_are_lower_case_words_and_verbs_are_the_usual_ones(arguments):
    names = {name for _, names, _ in arguments for name in names if name.startswith("-")}
    names |= {word for words in every_command() for word in words}
    assert {name for name in names if not re.fullmatch(r"-[a-z]|(--)?[a-z]+(-[a-z]+)*", name)} == set()
    assert {words for words in every_command() if ODD_VERBS & set(words)} == set()


def test_every_flag_has_help_and_is_declared_once(arguments):
    assert [(words, names) for words, names, options in arguments if options["help"] in ("", argparse.SUPPRESS)] == []
    for words, found in every_command().items():
        names = [name for names, _ in (*found.arguments, *EVERYWHERE) for name in names]
        assert len(names) == len(set(names)), words


def test_help_is_one_screen_and_every_command_is_two_steps_from_it(cockpit):
    first, listed = cockpit("--help").out, cockpit("help").out
    assert len(first.splitlines()) < 24
    assert max(map(len, (first + listed).splitlines())) <= 80
    assert cockpit("--help", "--all").out == listed
    assert {tuple(step.split()) for group in FIRST_STEPS.values() for step in group} <= {*every_command()}
    assert {words[0] for words in every_command() if words} == {noun for group in COMMANDS.values() for noun in group}
    for words, found in every_command().items():
        if words:
            assert f"\n  {words[-1]} " in (cockpit("help", words[0]).out if words[1:] else listed)
            shown = cockpit(*words, "--help")
            assert shown.out.startswith(f"usage: cockpit {' '.join(words)}")
            assert all(name in shown.out for names, _ in found.arguments for name in names if name.startswith("-"))


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("sesion start", "`cockpit session`?"),
        ("session strat", "`cockpit session start`?"),
        ("status", "`cockpit session status`"),
        ("report", "`cockpit session export`?"),
        ("queue rm p-1", "`cockpit queue cancel`?"),
        ("xyzzy", "`cockpit help` lists them"),
        ("session start --qestion Why", "Did you mean --question?"),
        ("session status --thread T", "Did you mean --thread-id?"),
        ("experiment run T1", "Give --test-id (the test"),
        ("send two words", "in quotes"),
        ("send --to", "--to: give it a value"),
    ],
)
def test_a_slip_is_answered_with_what_was_meant(cockpit, line, fix):
    error = cockpit.error(*line.split())
    assert (error["code"], fix in error["message"]) == ("USAGE", True), error


def test_add_works_where_create_does_and_flags_may_stand_anywhere(cockpit, thread):
    cockpit.json("hypothesis", "add", "--statement", "The cache is cold.", "--note", "Seen twice.")
    cockpit.json("comment", "add", "H1", "--field", "claim", "Which cache?")
    assert cockpit.json("hypothesis", "show", "H1")["notes"] == "Seen twice."
    source = cockpit.json("evidence", "add", "--type", "paper", "--title", "Caches", "--source", "doi:10.1/x")
    assert cockpit.json("evidence", "show", source["id"]) == source


@pytest.mark.parametrize("written", ["much", "nan", "1.5"])
def test_a_bad_fraction_is_answered_with_its_range(cockpit, written):
    error = cockpit.error("rules", "attest", "--delta-in", written, "--delta-out", "0")
    assert "is not a number from -1 to 1" in error["message"]
