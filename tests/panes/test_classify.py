"""The built-in rules, on screens from the real CLIs and on changed copies of them."""

import json
import re
from functools import cache
from pathlib import Path

import pytest

from cockpit.lab.profiles import Profiles
from panes.classify import Clues, classify, obstacle
from panes.dialogs import read_request
from panes.screen import Screen
from tests.support import write_profile

SCREENS = Path(__file__).with_name("screens")
INDEX = json.loads((SCREENS / "index.json").read_bytes())
CLIS = ("claude", "codex", "gemini")
# The end of the reply in each CLI's after-reply.txt.
LAST_LINE = "  Mock reply."


def sample(name):
    return (SCREENS / name).read_text(encoding="utf-8")


@cache
def profile(name):
    return Profiles().get(name)


def judge(name, capture=None, title="", clues=None):
    screen = Screen(sample(name) if capture is None else capture, title)
    return classify(profile(name.partition("/")[0]), screen, clues)


def samples(*states):
    return [entry["screen"] for entry in INDEX if entry["state"] in states]


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["screen"])
def test_each_screen_has_its_state_with_or_without_colour_and_title(entry):
    name = entry["screen"]
    plain = Screen(sample(name)).text
    padded = "\n".join(line.ljust(200) for line in [*plain.split("\n"), *[""] * 20])
    states = [judge(name, capture, title).state for capture in (None, plain, padded) for title in (entry["title"], "")]
    assert states == [entry["state"]] * 6


@pytest.mark.parametrize("indent", ["  ", ""], ids=["indented", "unindented"])
@pytest.mark.parametrize("cli", CLIS)
def test_a_reply_that_quotes_any_screen_is_still_idle(cli, indent):
    resting = sample(f"{cli}/after-reply.txt")
    assert LAST_LINE in resting
    wrong = []
    for name in (name for name in samples("approval", "blocked", "limited", "working") if name.startswith(cli)):
        lines = [line for line in Screen(sample(name)).lines if line]
        # The whole foot of the screen, and each of its lines alone.
        for quote in (lines[-14:], *([line] for line in lines[-14:])):
            quoted = "\n".join(indent + line for line in quote)
            verdict = judge(name, resting.replace(LAST_LINE, f"  It showed:\n{quoted}"))
            if (verdict.state, verdict.draft) != ("idle", ""):
                wrong.append((name, verdict.rule, quote))
    # Gemini ends a reply with no line of its own, so a whole error with its notice can't be told from a real one.
    assert [one for one in wrong if not (one[0].startswith("gemini/limit-stopped") and len(one[2]) > 1)] == []


@pytest.mark.parametrize("name", samples("approval", "blocked"))
def test_a_dialog_below_a_quoted_input_box_or_spinner_is_still_a_dialog(name):
    cli, expected = name.partition("/")[0], judge(name)
    quoted = "\n".join(Screen(sample(f"{cli}/working.txt")).lines[-9:])
    assert judge(name, f"{quoted}\n\n{sample(name)}").state == expected.state
    assert obstacle(expected, released=True)


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize(
    "dialog",
    [
        "",
        "$ ",
        " Send usage data?\n\n   ( ) Share\n   (•) Keep",
        " Update now?\n ❯ 1. Yes\n   2. Later",
        " Update now?\n › Sure\n   Later",
        " Overwrite it? [y/N]",
        " Press Enter to continue",
    ],
)
def test_a_screen_that_no_rule_knows_is_never_idle(cli, dialog):
    name = f"{cli}/after-reply.txt"
    title = next(entry["title"] for entry in INDEX if entry["screen"] == name)
    reply = sample(name).partition(LAST_LINE)[0]
    for capture in (dialog, f"{reply}\n{dialog}"):
        assert judge(name, capture, title, Clues("finished")).state in ("unknown", "blocked")


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize("menu", [" ❯ 1. Yes\n   2. No", " › Sure\n   Later", " Overwrite it? [y/N]"])
def test_a_menu_under_the_input_box_is_not_idle(cli, menu):
    name = f"{cli}/after-reply.txt"
    assert judge(name, f"{sample(name).rstrip()}\n{menu}").state != "idle"


@pytest.mark.parametrize("cli", CLIS)
def test_drafts_are_read_and_placeholders_are_not(cli):
    for size in ("100x36", "160x45-light"):
        assert judge(f"{cli}/draft-{size}.ansi").draft == "half a\n\nthought"
    assert judge(f"{cli}/bigpaste-100x36.ansi").draft.startswith("[Pasted")
    assert judge(f"{cli}/idle-160x45-light.ansi").draft == judge(f"{cli}/idle.txt").draft == ""


@pytest.mark.parametrize(
    ("typed", "draft"),
    [
        ("run the tests", "run the tests"),
        ("\x1b[2mrun the tests\x1b[0m", ""),
        ("\x1b[7mr\x1b[0;2mun the tests\x1b[0m", ""),
        ("run\x1b[2m the tests\x1b[0m", "run"),
    ],
)
def test_a_draft_is_told_from_a_dim_suggestion(typed, draft):
    capture, count = re.subn("^❯\\s*$", f"❯\xa0{typed}", sample("claude/idle.txt"), flags=re.MULTILINE)
    verdict = judge("claude/idle.txt", capture)
    assert (count, verdict.state, verdict.draft) == (1, "idle", draft)


def test_geminis_input_box_is_not_ready_before_its_banner():
    names = ("gemini/booting-100x36.ansi", "gemini/idle.txt", "gemini/idle-50x14.ansi")
    assert [judge(name, clues=Clues(quiet_for=3)).state for name in names] == ["starting", "idle", "idle"]
    # The banner can be switched off.
    assert judge(names[0], clues=Clues(quiet_for=20)).state == "idle"


def test_gemini_is_working_from_the_moment_that_it_shows_our_prompt():
    name = "gemini/after-reply.txt"
    taken = sample(name).replace(LAST_LINE, "\n > Cockpit prompt p-0123abcd:\n   Think.\n   End of prompt.")
    assert [judge(name, taken, clues=Clues(quiet_for=quiet)).state for quiet in (1, 20)] == ["working", "idle"]


def test_a_hook_counts_only_briefly_since_an_interrupt_fires_none():
    states = [judge("claude/after-reply.txt", clues=Clues("submitted", age)).state for age in (0.1, 1)]
    assert states == ["working", "idle"]


@pytest.mark.parametrize(
    ("name", "reset"),
    [("claude/http-429.txt", "in 8s"), ("codex/usage-limit.txt", "at 8:10 AM"), ("gemini/http-429.txt", "in 8s")],
)
def test_a_limit_gives_its_reset_time(name, reset):
    assert judge(name).reset == reset


@pytest.mark.parametrize("cli", CLIS)
def test_a_command_that_speaks_of_trust_is_still_an_approval(cli):
    for words in ("Trust this folder?", "Do you trust the files in this folder?"):
        name = f"{cli}/approval.txt"
        assert judge(name, sample(name).replace("touch made.txt", words)).state == "approval"


@pytest.mark.parametrize("name", samples("approval"))
def test_an_approvals_choices_are_the_clis_own(name):
    request = read_request(judge(name).tail)
    assert [choice.key for choice in request.choices] == ["1", "2", "3", "4"][: len(request.choices)]
    assert re.match("Yes|Allow", request.choices[0].label)
    assert "milk" not in request.choices[0].label
    # The smallest pane hides Codex's last choice.
    assert request.choices[-1].refuses == (name != "codex/approval-50x14.ansi")
    assert request.cut == (name.endswith("50x14.ansi") or ("longedit" in name and not name.startswith("codex")))


@pytest.mark.parametrize("cli", CLIS)
def test_a_report_is_matched_to_its_own_dialog_only(cli):
    command = "touch made.txt && echo " + "-".join(map(str, range(100, 150)))
    change = "+++ /srv/lab/list.txt\n+Shopping\n+1. Yes, milk\n+2. No, bread"
    for size in ("100x36", "50x14"):
        request = read_request(judge(f"{cli}/approval-{size}.ansi").tail)
        assert [request.is_about(text) for text in (command, "touch", "rm -r made.txt", change)] == [True] + [False] * 3
    request = read_request(judge(f"{cli}/edit-100x36.ansi").tail)
    assert [request.is_about(text) for text in (change, change.replace("list", "other"), command)] == [
        True,
        False,
        False,
    ]


def test_one_file_adds_a_cli(cockpit, lab, tmp_path):
    write_profile(lab, "mine", "[[rule]]\nname = 'ready'\nstate = 'idle'\ntext = '^mine>\\Z'\n")
    write_profile(lab, "claude", "extends = 'claude'\n[[rule]]\nname = 'nag'\nstate = 'blocked'\ntext = 'Rate us'\n")

    def explain(name, text):
        (tmp_path / "screen.txt").write_text(text, encoding="utf-8")
        found = cockpit.json("agent", "explain", "--profile", name, "--screen", tmp_path / "screen.txt")
        return found["state"], found["rule"]

    assert explain("mine", "Hello\nmine> \n") == ("idle", "ready")
    assert explain("mine", "mine> \nSure? ") == ("unknown", None)
    assert explain("claude", "Rate us") == ("blocked", "nag")
    assert explain("claude", sample("claude/idle.txt")) == ("idle", "input-box")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("description = 'x'\n[launch\n", 2, "TOML"),
        ("\n[[rule]]\nname = 'a'\nstate = 'working'\ntext = '(oops'\n", 5, "regular expression"),
        ("[[rule]]\nname = 'a'\nstate = 'working'\n[[rule]]\nname = 'b'\nstate = 'asleep'\n", 6, "'idle'"),
        ("\n[[rule]]\nname = 'a'\nstate = 'idle'\n", 2, "every screen"),
        ("[typing]\nenter_dealy = 1\n", 2, "enter_delay"),
        ("[typing]\nenter_delay = -1\n", 2, "greater"),
        ("[typing]\nclear_key = 'ctrl+u'\n", 2, "key name"),
        ("\nextends = 'broken'\n", 2, "no other profile"),
    ],
)
def test_a_broken_profile_names_its_file_and_line_and_the_others_load(cockpit, lab, text, line, cause):
    write_profile(lab, "broken", text)
    listed = cockpit("agent", "profiles", "--json")
    assert f"broken.toml, line {line}:" in listed.err
    assert cause in listed.err
    assert {one["name"] for one in json.loads(listed.out)} >= {*CLIS, "codex-hooks", "generic", "external"}
