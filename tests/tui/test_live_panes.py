"""Live panes, approvals and attention, against real tmux."""

import subprocess

from cockpit.tui.text import plain
from cockpit.tui.widgets.fit import visible_rows
from panes.screen import Screen
from tests.support import until
from tests.tui.driving import add_asker, add_pane, running, wait_idle


def pane_sizes(cockpit):
    return cockpit.json("tmux", "list-panes", "-a", "-F", "#{@cockpit_agent} #{pane_width}x#{pane_height}")["stdout"]


async def test_panes_show_in_colour_and_external_agents_take_no_tile(cockpit, thread):
    add_pane(cockpit, "Painter", "\\033[38;2;1;2;3;48;5;196mpainted\\033[0m 漢字\\n")
    async with running(cockpit.root) as ui:
        await ui.see("painted 漢字")
        segment = next(s for strip in ui.app.screen._compositor.render_strips() for s in strip if s.text == "painted")
        assert (segment.style.color.triplet, segment.style.bgcolor.triplet) == ((1, 2, 3), (255, 0, 0))
        assert [cell.agent for cell, _ in ui.main.workspace.shown if cell.agent] == ["Painter"]


def test_a_small_tile_ends_at_the_last_row_that_is_not_blank():
    screen = Screen("one\ntwo\nthree\n\n\n\n\n")
    assert list(map(plain, visible_rows(screen, 20, 2))) == ["two", "three"]


def test_a_narrow_tile_shrinks_padding_and_wraps_words_but_loses_none():
    screen = Screen(f"╭{'─' * 40}╮\n│ left{' ' * 29}right │\nalpha beta gamma delta epsilon")
    assert [plain(row).rstrip() for row in visible_rows(screen, 20, 9)] == [
        f"╭{'─' * 18}╮",
        "│ left       right │",
        "alpha beta gamma",
        "delta epsilon",
    ]


async def test_typing_reaches_the_pane_until_the_one_way_out(cockpit, thread, tmp_path):
    log = tmp_path / "keys"
    add_pane(cockpit, "Typed", "ready\\n", f"stty raw -echo; exec cat > {log}")
    async with running(cockpit.root) as ui:
        await until(log.exists)
        await ui.see("ready")
        await ui.press("i")
        await ui.see("TYPING INTO Typed")
        await ui.type("q;é")
        await ui.press("ctrl+q", "ctrl+c", "up", "enter", "escape", "ctrl+right_square_bracket", "z")
        await until(lambda: log.read_bytes() == "q;é\x11\x03\x1b[A\r\x1b".encode())
        assert "TYPING" not in ui.text and ui.main.workspace.arrangement.zoomed


async def test_a_dialog_says_how_it_is_answered_and_enter_on_it_types(cockpit, thread):
    add_pane(cockpit, "Locked", "Password: ", "read word; echo let in with $word; exec cat")
    async with running(cockpit.root) as ui:
        await ui.see("n then i answers it")
        await ui.press("n", "enter", "x", "enter")
        await ui.see("let in with x")


async def test_scrollback_can_be_searched_and_copied_and_no_resize_reaches_the_pane(cockpit, thread):
    add_pane(cockpit, "Counter", "", "seq -f 'line %g.' 300; exec cat")
    wait_idle(cockpit, "Counter")
    sizes = pane_sizes(cockpit)
    async with running(cockpit.root) as ui:
        await ui.see("line 300.")
        await ui.press("f")
        await ui.answer("line 7.")
        await ui.press("V", "down", "y")
        assert ui.app.clipboard == "line 7.\nline 8."
        await ui.press("escape", "escape", "z")
        await ui.pilot.resize_terminal(60, 16)
        await ui.see("line 300.")
    assert pane_sizes(cockpit) == sizes


async def test_attention_approvals_and_a_held_prompt(cockpit, thread, tmp_path):
    add_pane(cockpit, "Calm", "calm\\n")
    async with running(cockpit.root, (80, 24)) as ui:
        rung = []
        ui.app.bell = lambda: rung.append(True)
        add_asker(cockpit, "Asker", log := tmp_path / "answer")
        await ui.see("1 needs you", "Asker asks for an approval")
        assert rung == [True]
        await ui.press("n")
        await ui.see("rm -r build/")
        await ui.press("B")
        await ui.answer("Later.")
        await ui.see("Asker ! held")
        await ui.press("Q", "o")
        await ui.see("Only a rate limit")
        await ui.press("e")
        await ui.answer(" Please.")
        assert [one["text"] for one in cockpit.json("queue", "list")] == ["Later. Please."]
        await ui.press("d", "escape")
        assert cockpit.json("queue", "list") == []
        await ui.type("a1")  # pressed before the request could be read
        await ui.see("Asker asks", "Do you want to proceed?")
        assert log.read_text() == ""
        await ui.press("2")
        await ui.see("answered")
        assert log.read_text() == "2"


async def test_a_dead_pane_says_why_and_can_be_restarted(cockpit, thread, tmp_path):
    add_pane(cockpit, "Frail", "", f"if mkdir {tmp_path}/once; then echo last words; exit 3; fi; echo back; exec cat")
    async with running(cockpit.root) as ui:
        await ui.see("exited with status 3")
        await ui.press("R")
        await ui.see("│back", "○ idle")


async def test_a_worktree_diff_beside_the_pane(cockpit, thread):
    git = ["git", "-C", cockpit.root, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    cockpit.json(
        "agent", "add", "--name", "Coder", "--worktree", "--", "sh", "-c", "echo mended > fix.txt; echo done; cat"
    )
    async with running(cockpit.root) as ui:
        await ui.see("│done")
        await ui.press("r", "v")
        await ui.answer("worktree Coder")
        await ui.see("+mended", "│done")


async def test_the_selected_agent_is_the_one_acted_on_and_typing_never_falls_through(cockpit, thread):
    add_pane(cockpit, "Brief", "ready\\n")
    async with running(cockpit.root) as ui:
        await ui.see("│ready")
        await ui.press("2", "B")
        await ui.see("to RedForest")
        await ui.press("escape", "4", "i")
        cockpit.json("tmux", "kill-server")
        await ui.see("It has no pane now")
        await ui.type("quit")
        await ui.see("that key went nowhere", "TYPING")
