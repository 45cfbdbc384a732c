"""Reviewing and steering by keyboard, on a thread of external agents."""

import pytest

from tests.support import fence, until
from tests.tui.driving import investigate, running


@pytest.fixture
async def ui(cockpit, thread):
    investigate(cockpit)
    async with running(cockpit.root) as driver:
        yield driver


def hypothesis(cockpit, item):
    return cockpit.json("hypothesis", "show", item)


async def test_the_main_screen_follows_a_dropped_file(cockpit, ui):
    await ui.see("Cold cache", "2 of 3 alive", "rejected", "round 2")
    cockpit.drop("BlueLake", "more.md", fence("ADD", "hypothesis_slate", name="Bad mirror", claim="It is far away."))
    await ui.see("3 of 4 alive", "+ H4 Bad mirror")


async def test_enter_goes_to_the_thing_itself_and_back_returns(ui):
    home = ui.rows
    await ui.press("tab", "enter")
    assert (ui.main.line.item, ui.main.workspace.arrangement.focused.ref.kind) == ("H1", "artifact")
    await ui.go_to("EV-001#E1")
    await ui.press("enter")
    await ui.see("▌ cache: 0 hits, 412 misses")
    await ui.press("escape", "escape", "shift+tab")
    assert ui.rows == home


async def test_a_lint_finding_leads_to_its_item_and_a_rejection_to_its_message(ui):
    await ui.press("tab", "tab", "enter")
    await ui.see("from GreenValley", "✗ rejected, line 5", '"section": "musings"')
    await ui.press("escape")
    await ui.go_to("T1 has no potency")
    await ui.press("enter")
    assert (ui.main.line.item, ui.main.workspace.arrangement.focused.ref.kind) == ("T1", "artifact")


async def test_a_version_beside_a_diff_scrolls_with_it(ui):
    await ui.press("r", "v")
    await ui.answer("artifact v1")
    await ui.press("tab", "v")
    await ui.answer("diff v1..now")
    await ui.see("Artifact v1", "- claim: The cache is emptied every night.", "+ claim: The cache key changes daily.")
    await ui.go_to("H2 Slow runner")
    await ui.press("down")
    assert ui.main.workspace.page_in(0).line.item == "H2"


async def test_two_contributions_side_by_side(ui):
    await ui.choose("Compare two")
    await ui.answer("BlueLake")
    await ui.answer("RedForest")
    left, right = ("\n".join(row[start : start + 60] for row in ui.rows) for start in (0, 60))
    assert "Only the clock" in left and "Warm build" not in left
    assert "Warm build" in right and "The cache key changes daily." in right and "Only the clock" not in right


async def test_comments_reach_each_author_in_one_prompt_and_show_later_changes(cockpit, ui):
    await ui.press("r")
    for place, text in (("cache key", "Which key?"), ("counts the queue", "Since when?"), ("Build twice", "Where?")):
        await ui.go_to(place)
        await ui.press("c")
        await ui.answer(text)
    cockpit.say("BlueLake", fence("EDIT", "hypothesis_slate", "H3", claim="The timer is wrong."))
    await ui.press("C")
    await ui.see("changed since", "3 not sent")
    await ui.press("S", "enter")
    sent = {one["to"][0]: one["body"] for one in cockpit.json("mail", "thread") if "Review comments" in one["body"]}
    assert sent.keys() == {"BlueLake", "RedForest"}
    assert all(text in sent["BlueLake"] for text in ("Since when?", "has changed since"))
    # H1 is BlueLake's, but RedForest wrote its claim.
    assert all(text in sent["RedForest"] and text not in sent["BlueLake"] for text in ("Where?", "Which key?"))
    assert [(one["sent"], one["changed"]) for one in cockpit.json("comment", "list")] == [
        (True, False),
        (True, True),
        (True, False),
    ]


async def test_a_comment_on_a_line_of_mail_can_go_to_a_chosen_agent(cockpit, ui):
    await ui.press("m", "home", "f")
    await ui.answer("Three rivals")
    await ui.press("enter", "c")
    await ui.answer("Too few.")
    await ui.press("S")
    await ui.answer("RedForest")
    last = cockpit.json("mail", "thread")[-1]
    assert last["to"] == ["RedForest"] and "from BlueLake" in last["body"] and "Too few." in last["body"]


async def test_kill_undo_and_redo(cockpit, ui):
    await ui.press("r")
    await ui.go_to("H3 Only")
    await ui.press("K")
    await ui.answer("The queue was empty.")
    assert hypothesis(cockpit, "H3")["kill_reason"] == "The queue was empty."
    await ui.press("u")
    assert hypothesis(cockpit, "H3")["state"] == "proposed"
    await ui.press("U")
    assert hypothesis(cockpit, "H3")["state"] == "killed"


async def test_edit_move_and_exclude(cockpit, ui):
    await ui.press("r")
    await ui.go_to("counts the queue")
    await ui.press("e")
    await ui.answer(" Since May.")
    await ui.answer("More exact.")
    assert hypothesis(cockpit, "H3")["claim"] == "The timer now counts the queue. Since May."
    await ui.press("w")
    await ui.answer("activate")
    await ui.press("enter")
    assert hypothesis(cockpit, "H3")["state"] == "active"
    await ui.go_to("H2 Slow runner")
    await ui.press("X")
    await ui.answer("One build proves little.")
    assert hypothesis(cockpit, "H2")["killed"] is False
    assert [one["type"] for one in cockpit.json("intervention", "list")][-1] == "delta_exclusion"


async def test_a_proposed_command_runs_only_on_a_yes(cockpit, ui):
    await ui.press("x", "enter")
    await ui.see("RedForest proposes", "echo second build: fast")
    await ui.press("n")
    assert "last_run" not in cockpit.json("test", "show", "T1")
    await ui.press("x", "enter", "p")
    await ui.see("Exit code 0: second build: fast")
    assert "results" not in cockpit.json("mail", "thread")[-1]["subject"]
    await ui.press("E", "s")
    assert cockpit.json("mail", "thread")[-1]["subject"] == "DELTA[results]: T1 passed"


async def test_advance_and_publish_with_a_reason(cockpit, ui):
    await ui.press("N")
    await ui.answer("Look at the runners.")
    await ui.see("round 3")
    assert "Look at the runners." in cockpit.json("mail", "thread")[-1]["body"]
    await ui.press("P", "enter")
    await ui.see("lint errors")
    assert cockpit.json("session", "status")["version"] == 1
    await ui.press("P")
    await ui.answer("The team needs it today.")
    assert cockpit.json("session", "status")["version"] == 2


async def test_the_timeline_steps_through_the_artifact(ui):
    await ui.press("H", "f")
    await ui.answer("opened round 2")
    await ui.see("The cache is emptied every night.")
    assert "The cache key changes daily." not in ui.text


async def test_search_opens_the_passage(cockpit, ui, tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n\n## Disks\n\nSpinning disks seek slowly.\n")
    await ui.choose("Add to the corpus")
    await ui.answer(str(tmp_path / "notes.md"))
    await ui.press("/")
    await ui.type("spinn")
    await ui.see("Notes › Disks")
    await ui.press("enter")
    await ui.see("▌ Spinning disks seek slowly.")


async def test_a_broadcast_to_a_role_with_history_and_snippets(cockpit, ui):
    (cockpit.root / "cockpit.toml").write_text('[snippets]\nagain = "Try again."\n')
    await until(lambda: ui.app.preferences.settings.snippets)
    await ui.press("b", *["tab"] * 5)
    await ui.answer("Design more.")
    await ui.see("RedForest ✓ delivered")
    await ui.press(
        "b", "up", "ctrl+j", "ctrl+o", "enter", "ctrl+t", "enter", "down", "down", "enter", "escape", "enter"
    )
    sent = [
        (one["text"], [receipt["agent"] for receipt in one["receipts"]]) for one in cockpit.json("send", "--history")
    ]
    assert sent == [("Design more.", ["RedForest"]), ("Design more.\nTry again.", ["BlueLake", "GreenValley"])]


async def test_keys_typed_ahead_reach_the_box_that_they_open(cockpit, ui):
    await ui.type("bquit undoing, Publish Nothing")
    await ui.press("enter")
    assert [one["text"] for one in cockpit.json("send", "--history")] == ["quit undoing, Publish Nothing"]


async def test_drafts_survive_a_quit(cockpit, thread):
    investigate(cockpit)
    async with running(cockpit.root) as ui:
        await ui.press("b")
        await ui.type("half a prompt")
        await ui.press("escape", "N")
        await ui.type("half a note")
    async with running(cockpit.root) as ui:
        await ui.see("half a prompt  (draft)")
        await ui.press("N")
        await ui.see("half a note")


async def test_an_empty_folder_leads_to_a_running_thread(tmp_path):
    root = tmp_path / "new"
    async with running(root, (80, 24)) as ui:
        await ui.press("enter")
        await ui.see("The question is empty")
        assert not root.exists()
        await ui.answer("Why are the leaves yellow?")
        await ui.see("leaves-yellow", "BlueLake @ external", "Waiting for BlueLake and RedForest")
    (kickoff,) = await until(lambda: list((root / ".cockpit/mail/RedForest/inbox").glob("*.md")))
    assert "Why are the leaves yellow?" in kickoff.read_text()


async def test_several_threads_open_on_the_overview(cockpit, thread):
    cockpit.json(
        "session", "start", "--thread-id", "COORD-other", "--question", "What else?", "--agent", "Ann=external:critic"
    )
    for name in ("BlueLake", "RedForest", "GreenValley"):
        cockpit.json("mail", "send", "--thread-id", thread, "--sender", name, "--body", "NO DELTAS")
    async with running(cockpit.root) as ui:
        assert ui.main.thread == "COORD-other"
        assert ui.main.line.targets[0].arg == thread  # its round is complete, so it comes first
        await ui.press("enter")
        await ui.see(f"{thread} ", "Everyone has answered")


async def test_exclude_takes_the_delta_that_wrote_the_field(cockpit, ui):
    edits = [fence("EDIT", "hypothesis_slate", "H3", **{name: f"New {name}."}) for name in ("mechanism", "claim")]
    cockpit.say("RedForest", "".join(edits))
    await ui.press("r")
    await ui.see("New claim")
    await ui.go_to("New claim")
    await ui.press("X")
    await ui.answer("Worse than before.")
    shown = hypothesis(cockpit, "H3")
    assert (shown["mechanism"], shown["claim"]) == ("New mechanism.", "The timer now counts the queue.")


async def test_an_edit_starts_from_the_present_value_and_keeps_a_lists_entries(cockpit, ui):
    await ui.press("r")
    await ui.go_to("counts the queue")
    await ui.press("e")
    await ui.type(" Abandoned.")
    await ui.press("escape")
    cockpit.say("RedForest", fence("EDIT", "hypothesis_slate", "H3", claim="Rewritten.", anchors=["[external: a, b]"]))
    await ui.see("Rewritten.")
    await ui.press("e")
    assert "Abandoned" not in ui.text
    await ui.press("escape")
    await ui.go_to("external: a")
    await ui.press("e", "ctrl+j")
    await ui.answer("inference")
    await ui.press("enter")
    assert hypothesis(cockpit, "H3")["anchors"] == ["EV-001#E1", "[external: a, b]", "inference"]


async def test_a_draft_outlasts_a_recalled_prompt_even_one_that_is_edited_and_sent(cockpit, ui):
    cockpit.json("send", "Earlier")
    await ui.press("b")
    await ui.type("My draft")
    await ui.press("up", "!", "down", "up", "?")
    await ui.pilot.click(offset=(ui.rows[-1].index("send"), len(ui.rows) - 1))
    await ui.see("My draft  (draft)")
    await ui.settle()
    assert cockpit.json("send", "--history")[-1]["text"] == "Earlier?"


async def test_close_and_reopen(cockpit, ui):
    await ui.choose("Close this thread")
    await ui.press("enter")
    await ui.see("This thread is closed")
    await ui.choose("Reopen")
    await ui.press("enter")
    assert cockpit.json("session", "status")["phase"] == "partially_complete"
