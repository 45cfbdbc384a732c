import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.instruments.operators import cards
from cockpit.protocol.lint import RULES
from cockpit.threads.citing import handbook
from cockpit.threads.citing.search import search, search_typed
from cockpit.threads.roles import ROLES
from corpus.entries import Entry
from corpus.handbook import shipped, slug
from corpus.index import Index
from tests.corpus.sources import INTERVIEW, anchors, write
from tests.protocol.building import hypothesis
from tests.support import fence


def found(cockpit, *arguments):
    return {hit["category"]: hit for hit in cockpit.json("corpus", "search", *arguments)}


def test_documents_mail_artifacts_and_memories_are_searched_together(cockpit, thread):
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW))
    message = cockpit.say("BlueLake", hypothesis("blocked flue"))
    memory = cockpit.json("memory", "add", "The flue is swept in spring.", "--agent", "RedForest")["id"]
    hits = found(cockpit, "flue")
    wanted = {"transcript": "§1", "mail": f"mail:{message}", "artifact": f"{thread}#H1", "memory": memory}
    assert {category: hit["anchor"] for category, hit in hits.items()} == wanted
    assert "unverified" in hits["memory"]["title"]
    assert all("flue" in cockpit.json("corpus", "show", anchor)["text"] for anchor in wanted.values())
    assert list(found(cockpit, "flue", "--category", "raw-response")) == ["mail"]
    assert list(found(cockpit, "flue", "--author", "redforest")) == ["memory"]
    assert list(found(cockpit, "flue", "--source", "TALK.")) == ["transcript"]
    assert "transcript" not in found(cockpit, "flue", "--thread-id", thread)
    cockpit.say("RedForest", fence("KILL", "hypothesis_slate", "H1", reason="The chimney drew well."))
    cockpit.json("memory", "reject", memory, "--reason", "It never was.")
    assert "(killed)" in found(cockpit, "chimney")["artifact"]["title"]
    assert "memory" not in found(cockpit, "flue")


def test_kickoffs_are_found_only_as_mail(cockpit, thread):
    assert "mail" not in found(cockpit, '"small research group"')
    assert "mail" in found(cockpit, '"small research group"', "--category", "mail")


def test_a_blind_round_holds_in_search(lab, cockpit, monkeypatch):
    agents = ("--agent", "Ann=external:generator", "--agent", "Bob=external:critic")
    cockpit.json("session", "start", "--thread-id", "T", "--question", "Why?", "--blind", *agents)
    message = cockpit.say("Ann", hypothesis("gremlins"))
    assert [len(search(lab, "gremlins", reader=reader)) for reader in ("operator", "Ann", "Bob")] == [2, 2, 0]
    monkeypatch.setenv("COCKPIT_AGENT", "Bob")
    for anchor in (f"mail:{message}", "T#H1"):
        assert cockpit.error("corpus", "show", anchor, status=1)["code"] == "ROUND_BLIND"
    cockpit.say("Bob", hypothesis("elves"))
    assert len(search(lab, "gremlins", reader="Bob")) == 2


def test_a_redacted_message_leaves_the_index(lab, cockpit, thread):
    message = cockpit.say("BlueLake", "The password is hunter2hunter2.", subject="note")
    assert search(lab, "hunter2hunter2")
    lab.ledger.redact({message: None}, actor="operator", reason="pasted")
    assert search(lab, "hunter2hunter2") == []


def test_a_heading_outweighs_the_body_and_a_question_is_ranked_by_its_subject(cockpit):
    write("d/body.md", "# Notes\n\n## Firing\n\nSlip was mentioned in passing here today.\n")
    write("d/head.md", "# Notes\n\n## Slip\n\nLiquid clay is poured here today.\n")
    write("d/chat.md", "Why? What does it do? How would you know? Why does it, and what did you say?\n")
    cockpit.json("corpus", "add", "d")
    for query in ("slip", "What does slip do, and why would you say so?"):
        hits = cockpit.json("corpus", "search", query, "--category", "document")
        assert [hit["title"] for hit in hits] == ["Notes › Slip", "Notes › Firing"]
    assert len(anchors(cockpit, "why does it")) == 1


def test_filters_can_be_typed_among_the_words(lab, cockpit, thread):
    cockpit.say("BlueLake", hypothesis("blocked flue"))
    assert [hit.category for hit in search_typed(lab, "in:ma flu", limit=9)] == ["mail"]
    [hit] = search_typed(lab, "by:bluelake in:artifact bloc", limit=9)
    assert ("blocked", True) in hit.pieces()


def test_no_text_breaks_a_search(lab, cockpit):
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW))

    @settings(max_examples=150)
    @given(st.text(st.sampled_from('"“”§1 \\*:()^~-+/\0\udcff神éflue') | st.characters(), max_size=30))
    def run(typed):
        hits = [*search_typed(lab, typed, limit=3), *search(lab, "flue", source=typed, tags=[typed], author=typed)]
        assert all(0 <= start < end <= len(hit.snippet) for hit in hits for start, end in hit.highlights)

    run()


def test_the_handbook_is_whole_and_its_links_lead_somewhere():
    topics, own = handbook.topics(), [*shipped("guide"), *shipped("glossary")]
    assert len(list(shipped("glossary"))) >= 100
    assert len(topics) == len(own) + len(cards()) + len(RULES)
    assert all(topic.summary and topic.text for topic in topics.values())
    assert [name for topic in own for name in topic.related if slug(name) not in topics] == []
    assert {handbook.topic_named(role).chapter for role in ROLES} == {"roles"}


@pytest.mark.parametrize(
    ("written", "term"),
    [
        ("potency check", "Potency-Check"),
        ("⊘", "Level-Split"),
        ("ep-q01", "EP-Q01"),
        ("Bayes factor", "Likelihood ratio"),
    ],
)
def test_help_reaches_the_handbook(cockpit, written, term):
    assert cockpit.json("help", *written.split())["term"] == term


def test_the_handbook_is_indexed_from_the_start(cockpit):
    assert cockpit.json("corpus", "search", "sweeping inconvenient facts")[0]["anchor"] == "handbook:occams-broom"
    assert "Did you mean" in cockpit.error("handbook", "hypotesis")["message"]
    assert "Morphogen" in cockpit("handbook").out and "concentration" in cockpit("handbook", "biology").out


def test_an_index_file_that_was_cut_short_is_noticed_before_tantivy_panics(tmp_path):
    Index(tmp_path / "index").replace([("a", [Entry("a", "a", "a", "", "Some words.", ["document"])])], 1)
    next((tmp_path / "index").glob("*.idx")).write_bytes(b"junk\n")
    with pytest.raises(ValueError, match="cut short"):
        Index(tmp_path / "index")
