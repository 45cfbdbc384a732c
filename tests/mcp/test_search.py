"""The corpus."""

from tests.mcp.clients import add


def test_a_passage_is_found_read_and_cited(blue, cockpit, tmp_path):
    passage = "The linker reads every object file twice, naïvely."
    (tmp_path / "notes.md").write_text(f"# Build notes\n\nCompiling is quick.\n\n## Linking\n\n{passage}\n")
    cockpit.json("corpus", "add", tmp_path / "notes.md")

    (hit,) = blue("search_corpus", query="linkers", category="Document")
    printed = cockpit.json("corpus", "search", "linkers", "--category", "document")[0]
    assert hit == {key: printed[key] for key in hit} and {"anchor", "source", "title", "snippet"} <= hit.keys()
    assert passage in blue("search_corpus", anchor=hit["anchor"])["text"]
    blue("submit_deltas", deltas=[add("Linker", anchors=[hit["anchor"]]), add("Other", anchors=["D-0123456789#L1"])])
    assert [one["item"] for one in blue("lint_artifact")["violations"] if "D-" in one["message"]] == ["H2"]

    for arguments, code in [
        ({}, "BAD_ARGUMENTS"),
        ({"query": "x", "category": "films"}, "UNKNOWN_CATEGORY"),
        ({"anchor": "../../etc/passwd"}, "UNKNOWN_ANCHOR"),
        ({"anchor": "EV-009"}, "UNKNOWN_EVIDENCE"),
    ]:
        assert blue.error("search_corpus", **arguments)["code"] == code
    assert isinstance(blue("search_corpus", query='title:( "AND * \\ \0', limit=10**30), list)


def test_hits_past_the_limit_wait_behind_a_cursor(blue, red):
    sent = {blue("send_message", to=["RedForest"], body_md=f"The linker, take {n}.")["id"] for n in range(5)}
    pages = [page["result"] for page in red.pages("search_messages", query="linker", limit=2)]
    assert ([len(page) for page in pages], {one["id"] for page in pages for one in page}) == ([2, 2, 1], sent)
