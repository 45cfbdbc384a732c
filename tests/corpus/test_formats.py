import io
import sys
from pathlib import Path

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from corpus.html import html_text
from corpus.quote_bank import bank_entries
from tests.corpus.sources import BANK, anchors, write

PAGE = """<!DOCTYPE html><html><head><meta charset="{}"><title>Caf&eacute; notes</title>
<style>p {{ color: red }}</style><script>var hidden = "<p>script</p>";</script></head>
<body><nav><a href="/">Home</a></nav><h2>The <b>oven</b></h2><p>It ran
   hot &amp; dry, at 250&nbsp;°C.<p>Unclosed <i>para</i>graph<br>next line
<table><tr><td>one</td><td>two</td></tr></table><blockquote><p>Said so.</p></blockquote>
<pre># not a heading
  indented</pre></body></html>"""


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        content.set_data(
            ("BT /F 12 Tf 50 700 Td 14 TL " + "".join(f"({line}) Tj T* " for line in lines) + "ET").encode()
        )
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_html_gives_its_readable_text(encoding):
    assert html_text(PAGE.format(encoding).replace("\n", "\r\n").encode(encoding)) == (
        "# Café notes\n\n## The oven\n\nIt ran hot & dry, at 250 °C.\n\nUnclosed paragraph\nnext line\n\n"
        "one two\n\n> Said so.\n\n```\n# not a heading\n  indented\n```\n"
    )


def test_html_in_a_declared_legacy_encoding():
    assert html_text('<meta charset="koi8-r"><p>печь</p>'.encode("koi8-r")) == "печь\n"


def test_each_kind_of_file_is_found_under_its_own_heading(cockpit):
    write("d/page.HTML", PAGE.format("utf-8"))
    write("d/tool.py", "# the kilnwatch daemon\ndef poll_sensor(): ...\n")
    write("d/paper.pdf", pdf(["An opening page about nothing."], ["Slow cooling prevents crazing."], password=""))
    assert len(cockpit.json("corpus", "add", "d")["added"]) == 3
    found = {word: cockpit.json("corpus", "search", word)[0]["title"] for word in ("dry", "sensor", "crazing")}
    assert found == {"dry": "Café notes › The oven", "sensor": "tool.py", "crazing": "paper.pdf › page 2"}
    assert anchors(cockpit, "hidden red Home") == []


def test_what_cannot_be_read_says_why_and_the_rest_is_added(cockpit):
    whole = pdf(["Slow cooling prevents crazing."])
    files = {"cut.pdf": whole[:200], "locked.pdf": pdf(["secret"], password="x"), "scan.pdf": pdf([], [])}
    files |= {"empty.html": "<html><script>1</script></html>", "notes.asc": "-----BEGIN PGP MESSAGE-----\nhQ\n"}
    files["login.PDF"] = "<html><body><p>Sign in to download this paper.</p></body></html>"
    for name, content in (files | {"whole.pdf": whole}).items():
        write(f"d/{name}", content)
    done = cockpit.json("corpus", "add", "d")
    reasons = {Path(one["source"]).name: one["reason"] for one in done["skipped"]}
    signs = {"cut.pdf": "damaged", "locked.pdf": "encrypted", "scan.pdf": "OCR", "empty.html": "no text"}
    signs["login.PDF"] = "web page"
    assert all(sign in reasons[name] for name, sign in (signs | {"notes.asc": "encrypted"}).items()), reasons
    assert [Path(source).name for source in done["added"]] == ["whole.pdf"]


def test_a_pdf_without_the_extra_names_it(cockpit, monkeypatch):
    source = write("a.pdf", pdf(["Some words on a page."]))
    monkeypatch.setitem(sys.modules, "pypdf", None)
    assert "`pdf` extra" in cockpit.json("corpus", "add", source, status=2)["skipped"][0]["reason"]


def test_a_quote_bank_is_read_in_each_of_its_forms():
    assert [(one.anchor, one.title, one.takeaway, one.tags) for one in bank_entries(BANK)] == [
        ("§1", "Check the flue", "Look at the dull parts first.", ["root-cause", "maintenance"]),
        ("§2-3", "Glass, and apprentices", "Names hide sameness.", ["reframing", "root-cause"]),
        ("§1", "Sleep", "", ["effort"]),
    ]
    assert bank_entries("## Intro\n## Method\n## §4 — One aside\n> quoted\n") == []


def test_an_unknown_marked_section_is_a_comment():
    assert html_text(b"<p>a<![ if IE]>b<![word]>c</p>") == "abc\n"


def test_a_character_with_an_endless_number_is_replaced():
    assert html_text(b"a&#" + b"9" * 5000 + b";b") == "a\ufffdb\n"
