"""Only text, colours and attributes get out of a capture."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from panes.ansi import Pen, Run, parse
from panes.screen import Screen
from tests.support import wait_for

ESCAPES = {
    "link ended by ESC \\": ("see \x1b]8;;file:///a.py\x1b\\src/a.py\x1b]8;;\x1b\\ now", "see src/a.py now"),
    "link ended by BEL": ("see \x1b]8;id=1;file:///a.py\x07src/a.py\x1b]8;;\x07 now", "see src/a.py now"),
    "title": ("a\x1b]0;my title\x07b", "ab"),
    "clipboard": ("a\x1b]52;c;c2VjcmV0\x1b\\b", "ab"),
    "device string": ("a\x1bP+q544e\x1b\\b", "ab"),
}


@pytest.mark.parametrize(
    ("capture", "text"),
    [
        *ESCAPES.values(),
        ("kept\x1b]8;;file:///never-ended\nnext line", "kept\nnext line"),
        ("kept\x1b[38;5\nnext\x1b", "kept\nnext"),
        ("a\x1b[2J\x1b[?1049h\x1b(0\x0e\x9b\u202eb", "ab"),
    ],
)
def test_pitfall_file_paths_vanish_from_the_preview(capture, text):
    assert Screen(capture).text == text


@pytest.mark.parametrize(("before", "gap"), [("ab", 6), ("日本", 4), ("e\u0301", 7), ("12345678", 8)])
def test_a_tab_reaches_the_next_stop_by_cells_and_not_by_characters(before, gap):
    assert Screen(f"{before}\x1b[1m\tx\ty").text == f"{before}{' ' * gap}x{' ' * 7}y"


def test_pitfall_file_paths_vanish_from_a_real_pane(crew):
    (crew.lab.root / "output").write_text("".join(f"{written}\n" for written, _ in ESCAPES.values()) + "\x1b[31mend")
    crew.run("Ann", "sh", "-c", "cat output; exec cat")
    wait_for(lambda: crew.screen("Ann").endswith("end"))
    assert crew.screen("Ann").split("\n") == [*(text for _, text in ESCAPES.values()), "end"]


def test_an_unreset_colour_runs_on_to_the_next_line_and_not_into_another_capture():
    assert parse("\x1b[1;31mred\nstill")[1] == (Run("still", Pen(1, None, frozenset({"bold"}))),)
    assert parse("still") == [(Run("still", Pen()),)]


@pytest.mark.parametrize(
    ("codes", "pen"),
    [
        ("38;5;208;48;2;1;2;3", Pen(208, (1, 2, 3))),
        ("38:2::10:20:30", Pen((10, 20, 30))),
        ("91;104", Pen(9, 12)),
        ("58;5;2;4:3", Pen(attributes=frozenset({"underline"}))),
        ("1;2;22;31;39", Pen()),
    ],
)
def test_styles_are_read(codes, pen):
    assert parse(f"\x1b[{codes}mx") == [(Run("x", pen),)]


@pytest.mark.parametrize("codes", ["38;:", "48;5;1:2", "38;2;:;;"])
def test_a_colour_that_mixes_its_separators_costs_no_text(codes):
    assert [text for text, _ in parse(f"\x1b[{codes}mword")[0]] == ["word"]


@given(st.text(alphabet="\x1b[]\\;:m0238\x07\x9b\t\rPa", max_size=40))
def test_no_control_character_gets_through(capture):
    assert all(run.text.isprintable() for row in parse(capture) for run in row)
