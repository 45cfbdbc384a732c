import shutil

import pytest

from cockpit.protocol.quotations import quotations_in
from corpus.documents import Document
from corpus.wording import Wording
from tests.corpus.sources import BANK, INTERVIEW, anchors, write
from tests.protocol.building import hypothesis
from tests.support import fence, shared


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('It "ran hot" (§58).', [("ran hot", "§58")]),
        ("“ran hot,” (Smith, § 58–60)", [("ran hot,", "§58-60")]),
        ("'it didn't run' [EV-1#E2]", [("it didn't run", "EV-001#E2")]),
        ("‘the potters’ rule held’ (§2)", [("the potters’ rule held", "§2")]),
        ('"he said "no" twice" — §3', [('he said "no" twice', "§3")]),
        ("„heiß“ (§1) and «chaud» D-0123456789#L4", [("heiß", "§1"), ("chaud", "D-0123456789#L4")]),
        ('"one" and "two" (§1, §2)', [("one", "§1 §2"), ("two", "§1 §2")]),
        ('> **§1**: "one"\n\n> **§2**: "two"', [("one", "§1"), ("two", "§2")]),
        ('§1: "one". §2: "two"', [("one", "§1"), ("two", "§2")]),
        ('A 3" pipe, the users\' view, and "ran\nhot" (§1)', [("ran\nhot", "§1")]),
        ('"... ran hot" (§1) or ". . . cold" (§2)', [("... ran hot", "§1"), (". . . cold", "§2")]),
        ('"a" [verbatim] (§1), "b" (my emphasis) (§2), "c" `§3`', [("a", "§1"), ("b", "§2"), ("c", "§3")]),
        ('"a" — Ada Smith (§1); "b"… ([§2](x.md)); 「c」（§3）', [("a", "§1"), ("b", "§2"), ("c", "§3")]),
        ('"it ran too hot", she says (§1)', [("it ran too hot", "§1")]),
        ('"it ran too hot" in §1. §2 says "it ran too cold"', [("it ran too hot", "§1"), ("it ran too cold", "§2")]),
        ('"a" (Protein synthesis, §1, cf. §2); "b" (EV-001 §2)', [("a", "§1"), ("b", "EV-001")]),
        ("'Tis \"a\" (§1) for the worms' sake", [("a", "§1")]),
        ('“he thinks "most are” (§1)', [('he thinks "most are', "§1")]),
        ('"a" (RFC 9110 §5); "b" (§5.2); "c" §5.2; "d" (cf. §1)', []),
        ('The "weak link" in EV-001; the "cache" - slow as ever (§4)', []),
        ('The "cache" is slow, as §4 shows.', []),
        ('"ran hot" (paraphrasing §1); "cold" [inference] from §2; "" (§3)', []),
    ],
)
def test_which_words_are_cited_quotations(text, wanted):
    assert [(one.words, " ".join(one.cited)) for one in quotations_in(text)] == wanted


@pytest.mark.parametrize(
    "quotation",
    [
        "bricks, and it cracked in the third firing",
        "from second-hand bricks",
        "from secondhand bricks",
        "third firing -- nobody had",
        "third firing–nobody had",
        "Then we didn’t sleep",
        "[w]e built the first KILN … nobody had checked [...] 3.5 metres long.",
        "shrinkage must be <12%",
        "the ﬁrst kiln [sic] from",
        "natural selection at the cafe",
        "神经系统",
    ],
)
def test_what_is_no_difference(quotation):
    assert Wording(INTERVIEW + "\nnatural selec-\ntion at the café. 线虫的神经系统很小").find(quotation)


@pytest.mark.parametrize(
    "quotation",
    [
        "it cracked in the second firing",
        "it cracked in third firing",
        "it never cracked in the third firing",
        "it [never] cracked",
        "racked in the third firing",
        "no body had checked",
        "It was 35 metres long",
        "It was 3 metres long",
        "It was -3.5 metres long",
        "shrinkage must be > 12%",
        "Then we did sleep",
        "nobody had checked … We built the first kiln",
        "the flue … the flue",
    ],
)
def test_what_is_a_difference(quotation):
    assert not Wording(INTERVIEW).find(quotation)


@pytest.mark.parametrize(
    ("source", "quotation", "stands"),
    [
        ("a non-toxic gas", "toxic gas", False),
        ("slave-making ants", "making ants", True),
        ("10³ cells", "103 cells", False),
        ("10⁻³ M", "10^-3 M", True),
        ("take .5 mg", "take 5 mg", False),
        ("It failed.[12] Then", "It failed. Then", True),
        ("use a[1] here", "use a[2] here", False),
        ("the larvæ donʼt", "the larvae [emphasis added] don't", True),
    ],
)
def test_small_marks_that_do_and_do_not_change_a_word(source, quotation, stands):
    assert Wording(source).find(quotation) is stands


def test_an_anchor_inside_a_code_block_names_the_passage_that_was_indexed():
    words = "word " * 45
    document = Document("a.md", f"```sh\n{words}\n\nmake\n# a comment\nmake test\n```\n# Next\nMore.")
    assert [document.passage_at(one.line).text for one in document.passages()] == [
        one.text for one in document.passages()
    ]


def test_an_agent_cannot_choose_the_transcript(lab, cockpit, monkeypatch):
    monkeypatch.setenv("COCKPIT_AGENT", "BlueLake")
    talk = write("talk.md", INTERVIEW)
    assert cockpit.json("corpus", "add", talk)["transcript"] is None
    for arguments in (("add", "--transcript", talk), ("remove", talk)):
        assert cockpit.json("corpus", *arguments, status=1)["error"]["code"] == "OPERATOR_ONLY"


def test_a_query_may_start_with_a_dash_and_an_anchor_be_pasted_in_brackets(lab, cockpit):
    cockpit.json("corpus", "add", write("flags.txt", "Build with -fno-inline."))
    [anchor] = anchors(cockpit, "-fno-inline")
    assert cockpit.json("corpus", "show", f"({anchor.lower()})")["anchor"] == anchor


def misquotes(cockpit, *arguments):
    ran = cockpit.json("lint", *arguments, status=1)
    return {one["item"]: one for one in ran["violations"] if one["id"] == "EP-Q01"}


def test_lint_gives_the_item_the_nearest_wording_and_the_right_anchor(cockpit, thread):
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW))
    claims = (
        '"nobody had checked the flue" (§1)',
        '"it cracked in the second firing" (§1)',
        '"an apprentice who had read the manual" (§2)',
        '"I never took an apprentice who had read the book" (§1)',
        '"an apprentice who had read the manual" (§2-3) and "told where to sit" (§1, §2)',
    )
    cockpit.say("BlueLake", "".join(hypothesis(f"h{n}", claim=claim) for n, claim in enumerate(claims)))
    cockpit.say(
        "RedForest", fence("ADD", "predictions_table", condition="c", predictions={"H1": '"Wholly made up" (§9)'})
    )
    found = misquotes(cockpit)
    assert {item: (one["nearest_at"], one["belongs_at"]) for item, one in found.items() if item != "P1"} == {
        "H2": ("§1", ""),
        "H3": ("§3", "§3"),
        "H4": ("§3", ""),
    }
    assert (found["H2"]["nearest"], found["H2"]["severity"]) == ("it cracked in the third firing", "error")
    assert "“it cracked in the third firing” (§1)" in found["H2"]["message"] and "but in §3" in found["H3"]["message"]
    assert found["P1"]["field"] == "predictions"
    assert misquotes(cockpit, write("artifact.md", cockpit("session", "compile").out)).keys() == found.keys()
    cockpit.say("RedForest", fence("KILL", "hypothesis_slate", "H2", reason="No."))
    cockpit.say("RedForest", fence("KILL", "hypothesis_slate", "H1", reason='"The flue was fine" (§1)'))
    assert misquotes(cockpit).keys() == {"H1", "H3", "H4", "P1"}


def test_evidence_excerpts_are_sources_too(cockpit, thread):
    cockpit.json("evidence", "add", "--type", "paper", "--title", "On kilns", "--source", "doi:10.1/x")
    for text in ("Cracks began at the flue.", "Cooling took nine hours."):
        cockpit.json("evidence", "add-excerpt", "--evidence-id", "EV-001", "--text", text, "--verbatim")
    claims = (
        '"began at the flue" (EV-001#E1)',
        '"nine hours" (EV-001)',
        '"nine hours" (EV-001#E1)',
        '"took ten hours" (EV-001#E2)',
    )
    cockpit.say("BlueLake", "".join(hypothesis(f"h{n}", claim=claim) for n, claim in enumerate(claims)))
    found = misquotes(cockpit)
    assert (list(found), found["H3"]["belongs_at"], found["H4"]["nearest"]) == (
        ["H3", "H4"],
        "EV-001#E2",
        "took nine hours",
    )


def test_a_citation_outlives_a_change_to_its_file_and_the_cache(lab, cockpit, thread):
    first, second = "The oven door was open all night. " * 8, "So the loaves never rose at all. " * 8
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW), write("log.txt", f"{first}\n\n{second}\n"))
    [anchor] = anchors(cockpit, "oven")
    claims = (
        f'"open all night. So the loaves" ({anchor})',
        '"had read the manual" (§3)',
        f'"loaves never rose" ({anchor})',
    )
    written = cockpit.say("BlueLake", "".join(hypothesis(f"h{n}", claim=claim) for n, claim in enumerate(claims)))
    assert misquotes(cockpit)["H3"]["belongs_at"] == anchor.replace("#L1", "#L3")
    write("log.txt", "Rewritten.")
    write("talk.md", INTERVIEW.partition("## 3")[0])
    cockpit.json("corpus", "sync")
    shutil.rmtree(lab.cache)
    cockpit.say("RedForest", hypothesis("late", claim='As before, "had read the manual" (§3)'))
    found = [
        (one["id"], one["item"])
        for one in cockpit.json("lint", status=1)["violations"]
        if one["id"][:4] in ("EP-P", "EP-Q")
    ]
    assert found == [("EP-P01", "H4"), ("EP-Q01", "H3"), ("EP-Q01", "H4")]
    assert "manual" in cockpit.json("corpus", "show", "§3", "--at", written)["text"]


def test_with_no_transcript_only_what_a_quote_bank_shows_is_an_error(cockpit, thread):
    claims = ('"nobody had checked the flue" (§1)', '"nobody had cleaned the flue" (§1)', '"We built a kiln" (§1)')
    cockpit.say("BlueLake", "".join(hypothesis(f"h{n}", claim=claim) for n, claim in enumerate(claims)))
    assert misquotes(cockpit) == {}
    cockpit.json("corpus", "add", write("bank.md", BANK))
    assert list(misquotes(cockpit)) == ["H2"]


def test_a_hard_wrapped_book(cockpit, thread):
    cockpit.json("corpus", "add", shared("data/corpus"))
    [hit, *_] = cockpit.json("corpus", "search", "entangled bank")
    words = cockpit.json("corpus", "show", hit["anchor"])["text"].split()[:40]
    claims = [f"“{' '.join(some)}” ({hit['anchor']})" for some in (words, [*words[:20], "not", *words[20:]])]
    cockpit.say("BlueLake", "".join(hypothesis(f"h{n}", claim=claim) for n, claim in enumerate(claims)))
    assert {item: one["nearest"].split()[:39] for item, one in misquotes(cockpit).items()} == {"H2": words[:39]}
