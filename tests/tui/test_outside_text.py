"""Text from agents, mail, names and files stays text."""

import base64
import json
from html.parser import HTMLParser

from cockpit.tui.page import PANELS, Ref
from panes.ansi import parse
from tests.support import fence
from tests.tui.driving import Terminal, add_pane, investigate, running

MARKUP = "[/] [b + [x=-1-] [@click=app.quit]{quit}"
CLIPBOARD = f"\x1b]52;c;{base64.b64encode(b'stolen').decode()}\x07"
ESCAPES = f"\x1b[31m\x1b]2;owned\x07{CLIPBOARD}\u202e\x9b2J"
# Views that show the text of an item, a message or a program. The others are held only to showing no control.
QUOTING = {
    *("artifact", "changes", "hypotheses", "lint", "mail", "timeline", "matrix", "comments"),
    *("next_test", "arena", "confidence", "programs"),
}


def send_nasty(cockpit, nasty):
    item = fence("ADD", "hypothesis_slate", name=nasty, claim=nasty, anchors=[nasty], **{nasty: nasty})
    test = fence(
        "ADD", "discriminative_tests", name=nasty, procedure=nasty, expected_outcomes={"H1": nasty}, command=nasty
    )
    cockpit.say("BlueLake", f"{nasty}\n{item}{test}{fence('ADD', nasty)}", subject=nasty)
    cockpit.json("comment", "add", "H1", nasty)
    cockpit.json("program", "create", "--name", nasty)


async def test_a_bracket_shows_literally_in_every_view_title_toast_and_dialog(cockpit, thread, tmp_path):
    send_nasty(cockpit, MARKUP + ESCAPES)
    (tmp_path / "doc.md").write_text(f"# {MARKUP}\n\nzebra\n")
    cockpit.json("corpus", "add", tmp_path / "doc.md")
    async with running(cockpit.root, (240, 50)) as ui:

        async def literal(expected=True):
            await ui.see("[/] [b + [x=-1-]" * expected)
            assert not set(ui.text) & set("\x1b\x07\u202e\x9b")

        await ui.press("z")
        for kind in PANELS.keys() - {"panes", "pane"}:
            ui.main.replace(Ref(kind))
            ui.main.redraw()
            await ui.settle()
            await literal(expected=kind in QUOTING)
        await ui.press("v")
        await ui.answer("threads")
        await ui.press("x", "enter")
        await literal()
        await ui.press("n", "/")
        await ui.answer("zebra")
        assert "[/] [b + [x=-1-]" in ui.rows[2]
        await ui.press("escape")
        await ui.choose("Add to the corpus")
        await ui.answer(MARKUP)
        await ui.see("does not exist")
        await literal()


def test_escapes_and_wide_characters_move_nothing_in_a_real_terminal(cockpit, thread):
    wide = "漢字 1️⃣ ❤️ 👩‍👩‍👧 👍🏽 e\u0301"
    send_nasty(cockpit, wide + ESCAPES)
    link = "\\033]8;;file:///a\\033\\\\src/a.py\\033]8;;\\033\\\\ \\033]8;;file:///b\\007src/b.py\\033]8;;\\007"
    add_pane(cockpit, "Wide", f"{wide} end\\n{link}\\n\\033]2;owned\\007\\033[41mnever reset")
    terminal = Terminal((120, 30), "--lab", cockpit.root)
    terminal.tmux("set", "-s", "set-clipboard", "on")
    terminal.see("src/a.py src/b.py", "never reset", "漢字", "H1")
    widths = {"漢": 2, "字": 2, "👩": 2, "👧": 2, "👍": 2, "🏽": 2, "\u0301": 0, "\ufe0f": 0, "\u20e3": 0, "\u200d": 0}
    rows = terminal.text.splitlines()[2:26]
    assert {sum(widths.get(character, 1) for character in row) for row in rows} == {120}
    assert all(row[-1] in "│╮╯" for row in rows)
    terminal.press("m")
    terminal.see("Message")
    assert "owned" not in terminal.fact("pane_title") and terminal.tmux("list-buffers") == ""


def test_no_color_is_honoured(cockpit, thread):
    investigate(cockpit)
    terminal = Terminal((80, 24), "--lab", cockpit.root, NO_COLOR="1", COLORTERM="truecolor")
    terminal.see("killed", "rejected")
    pens = {run.pen for row in parse(terminal.tmux("capture-pane", "-p", "-e")) for run in row}
    assert {colour for pen in pens for colour in pen[:2]} == {None}


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_html_report_is_inert_and_whole(cockpit, thread):
    investigate(cockpit)
    nasty = '</style><script>alert(1)</script><img src=x onerror="alert(1)"> [a](javascript:alert(1))'
    send_nasty(cockpit, nasty + ESCAPES)
    cockpit.json("evidence", "add", "--type", "paper", "--title", nasty, "--source", "javascript:alert(1)")
    with open(cockpit.json("session", "export")["path"], encoding="utf-8") as file:
        page = Tags(file.read())
    assert nasty in page.text and not set(page.text) & set("\x1b\x07\u202e\x9b")
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "iframe"}
    ids = {attributes.get("id") for _, attributes in page.tags}
    assert {attributes["href"] for tag, attributes in page.tags if tag == "a"} <= {f"#{one}" for one in ids}
    for expected in ("Cold cache", "1 killed", "cache: 0 hits, 412 misses", "published v1", "✗ violated"):
        assert expected in page.text


def test_markdown_and_json_reports(cockpit, thread, tmp_path):
    investigate(cockpit)
    for name in ("report.md", "report.json"):
        cockpit.json("session", "export", "--out-file", tmp_path / name)
    markdown, data = (tmp_path / "report.md").read_text(), json.loads((tmp_path / "report.json").read_text())
    assert all(text in markdown for text in ("### H1: Cold cache", "| 2 | 2 | 1 |", "### EV-001", "## History"))
    assert [(row["round"], row["proposed"], row["killed"]) for row in data["funnel_by_round"]] == [(1, 3, 0), (2, 2, 1)]
    assert (
        cockpit.json("lint", tmp_path / "report.json", status=1)["summary"]["errors"]
        == data["lint"]["summary"]["errors"]
    )
