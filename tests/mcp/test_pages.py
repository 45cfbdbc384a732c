"""No reply is over the bound, and all that was cut can be had."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.mcp.pages import REPLY_BYTES, Pages, as_json
from tests.mcp.clients import add

_TEXT = st.builds(str.__mul__, st.text('a\n"\\é🧪\x01', max_size=4), st.sampled_from([1, 40, 900, 3000]))
_VALUES = st.recursive(
    st.one_of(_TEXT, st.integers(0, 9), st.none()),
    lambda inner: st.one_of(st.lists(inner, max_size=6), st.dictionaries(st.sampled_from("abcdefghijk"), inner)),
    max_leaves=14,
)


def whole(pages, value):
    """What a reader puts together by following every cursor."""
    page = pages.first(value)
    assert len(as_json([page.value, page.more]).encode()) <= REPLY_BYTES - 100
    root = {"result": page.value}
    for cut in page.more:
        holder, key = root, "result"
        for step in cut["of"].removeprefix("result").replace("[0]", ".0").strip(".").split("."):
            if step:
                holder, key = holder[key], 0 if step == "0" else step
        rest = whole(pages, pages.behind(cut["cursor"]))
        holder[key] = holder[key] + (rest["text"] if isinstance(holder[key], str) else rest)
    return json.loads(root["result"]["json_text"]) if "json_text" in page.value else root["result"]


@settings(max_examples=25)
@given(_VALUES)
def test_any_value_comes_through_whole(value):
    assert whole(Pages(), {"a": value}) == {"a": value}


def test_shapes_that_cannot_be_cut_along_their_lines():
    deep = "x" * 30_000
    for _ in range(60):
        deep = {"a": [deep], "b": 1}
    for value in ({"k" * 30_000: 1}, dict.fromkeys(map(str, range(5000)), "v"), deep):
        assert whole(Pages(), value) == value


def test_a_long_message_is_read_a_page_at_a_time(blue, red):
    body = "".join(f"{number} naïve 🧪\n" for number in range(4000))
    number = blue("send_message", to=["RedForest"], body_md=body)["id"]
    first, *rest = red.pages("mail", action="read", message_id=number)
    assert first["body_md"] + "".join(page["text"] for page in rest) == body
    cursor = first["more"][0]["cursor"]
    assert red("read_more", cursor=cursor)["text"] == rest[0]["text"]
    assert blue.error("read_more", cursor=cursor)["code"] == "UNKNOWN_CURSOR"


def test_mail_that_arrives_between_pages_moves_nothing(blue, red):
    sent = [blue("send_message", to=["RedForest"], body_md=f"{n}", topic="t")["id"] for n in range(5)]
    first = red.raw("fetch_inbox", limit=2, topic="t").structured_content
    blue("send_message", to=["RedForest"], body_md="late", topic="t")
    pages = [first, *red.pages("read_more", cursor=first["more"][0]["cursor"])]
    assert [[one["id"] for one in page["result"]] for page in pages] == [sent[:2:-1], sent[2:0:-1], sent[:1]]


def test_a_rejection_is_on_the_first_page_of_a_long_answer(blue):
    first, *rest = blue.pages("submit_deltas", deltas=[*(add(f"Cause {n}") for n in range(200)), {}])
    assert [one["index"] for one in first["rejected"]] == [200]
    assert len(first["applied"]) + sum(len(page["result"]) for page in rest) == 200
    first, *rest = blue.pages("read_artifact")
    assert (first["markdown"] + "".join(page["text"] for page in rest)).count("### H") == 200
