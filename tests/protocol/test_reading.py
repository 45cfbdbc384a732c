import json

import pytest

from cockpit.protocol.reading import Setting, digests_in, looks_like_attempt, read_message
from tests.protocol.building import codes, hypothesis
from tests.support import fence

PLAIN = '{"operation": "ADD", "section": "hypothesis_slate", "payload": {"name": "Cache", "claim": "It misses."}}'
PRETTY = json.dumps(json.loads(PLAIN), indent=2)
GOOD, OTHER = hypothesis("disk"), hypothesis("clock")


def block(text, label="delta", run="```"):
    return f"{run}{label}\n{text}\n{run}\n"


def read(text, **setting):
    return read_message(text, Setting(**setting))


def names(reading):
    return [delta.payload["name"] for delta in reading.deltas]


NEAR_MISSES = {
    "plain": (block(PLAIN), None),
    "colons": (block(PLAIN, run=":::"), None),
    "long fence": (block(PRETTY, run="`````"), None),
    "words after the label": (block(PLAIN, "delta the first one"), None),
    "crlf": (block(PRETTY).replace("\n", "\r\n"), None),
    "one line": (f"Here: ```delta {PLAIN}``` and that is all.", None),
    "opens mid-line": (f"Here it is: {block(PRETTY)}", None),
    "under a prose heading": (f"DELTA[hypothesis]: the cache\n{block(PLAIN)}", None),
    "json fence": (block(PRETTY, "json"), "FENCE"),
    "bare fence": (block(PRETTY, ""), "FENCE"),
    "json fence mid-line": (f"Here: {block(PRETTY, 'json')}", "FENCE"),
    "label on the next line": (block(f"delta\n{PLAIN}", ""), "FENCE"),
    "null as text": (block(PLAIN.replace('"payload"', '"target_id": "null", "payload"')), None),
    "tildes": (block(PLAIN, run="~~~"), "FENCE"),
    "label case": (block(PLAIN, "DELTA"), "FENCE"),
    "two labels": (block(PLAIN, "json delta"), "FENCE"),
    "joined labels": (block(PLAIN, "delta-json"), "FENCE"),
    "in a list": ("1. First:\n\n" + "".join(f"    {line}\n" for line in block(PRETTY).splitlines()), "FENCE"),
    "no fence": (f"I propose:\n\n{PRETTY}\n\nThanks.", "FENCE"),
    "in tags": (f"<delta>\n{PRETTY}\n</delta>", "FENCE"),
    "after a prose tag": (f"DELTA[hypothesis]: {PLAIN}", "FENCE"),
    "never closed": (f"```delta\n{PRETTY}", "UNCLOSED_FENCE"),
    "array": (block(f"[{PLAIN}]"), "ARRAY"),
    "wrapper": (block(f'{{"deltas": [{PLAIN}]}}', "json"), "ARRAY"),
    "wrapper with a summary": (block(f'{{"summary": "One.", "deltas": [{PLAIN}]}}', "json"), "ARRAY"),
    "trailing comma": (block(PLAIN.replace('."}', '.",},')), "TRAILING_COMMA"),
    "line comment": (block(PRETTY.replace('"ADD",', '"ADD", // it\'s new {')), "COMMENT"),
    "block comment": (block(f"/* first */ {PLAIN}"), "COMMENT"),
    "single quotes": (block(PLAIN.replace('"', "'")), "QUOTES"),
    "curly quotes": (block(PLAIN.replace('"ADD"', "“ADD”").replace('"name"', "“name”")), "QUOTES"),
    "bare keys": (block(PLAIN.replace('"operation"', "operation")), "BARE_KEY"),
    "python literal": (block(PLAIN.replace('"payload"', '"target_id": None, "payload"')), "LITERAL"),
    "operation case": (block(PLAIN.replace("ADD", "add")), "OPERATION"),
    "key case": (block(PLAIN.replace('"operation"', '"Operation"')), "FIELD_NAME"),
    "short section": (block(PLAIN.replace("hypothesis_slate", "hypotheses")), "SECTION_NAME"),
    "section as a heading": (block(PLAIN.replace("hypothesis_slate", "2. Hypothesis Slate")), "SECTION_NAME"),
    "statement": (block(PLAIN.replace('"claim"', '"statement"')), "FIELD_NAME"),
    "flat": (block(PLAIN.replace('"payload": {', "").replace("}}", "}")), "FLAT_PAYLOAD"),
    "id in the name": (block(PLAIN.replace("Cache", "H1: Cache")), "ID_IN_NAME"),
    "reserved key": (block(PLAIN.replace('"name"', '"killed": true, "name"')), "RESERVED_KEY"),
}


@pytest.mark.parametrize(("text", "repair"), NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_a_near_miss_is_read_and_its_repair_listed(text, repair):
    reading = read(text, expected=True)
    assert reading.rejections == []
    assert [(one.target, one.payload) for one in reading.deltas] == [("H1", {"name": "Cache", "claim": "It misses."})]
    assert repair in codes(reading.repairs) if repair else reading.repairs == []


@pytest.mark.parametrize(
    ("written", "claim", "repair"),
    [
        ("Run ```make``` twice", "Run ```make``` twice", "INNER_FENCE"),
        ("one\ntwo", "one\ntwo", "LINE_BREAK"),
        (r"\d+ matches", r"\d+ matches", "BACKSLASH"),
        ("see http://a/b, ] /* x */ “so”", "see http://a/b, ] /* x */ “so”", None),
    ],
)
def test_text_inside_a_string_is_kept(written, claim, repair):
    reading = read(block(PLAIN.replace("It misses.", written)))
    assert reading.deltas[0].payload["claim"] == claim
    assert codes(reading.repairs) == ([repair] if repair else [])


def test_a_repair_leaves_strings_alone():
    reading = read(block(PLAIN.replace('It misses."', "a, } // b 'c'\",")))
    assert reading.deltas[0].payload["claim"] == "a, } // b 'c'"


BAD = {
    "cut off": (PLAIN[:-20], "CUT_OFF"),
    "a brace short": (PLAIN[:-1], "CUT_OFF"),
    "missing comma": (PLAIN.replace('"ADD",', '"ADD"'), "INVALID_JSON"),
    "inner quotes": (PLAIN.replace("It misses.", 'It "misses" now'), "INVALID_JSON"),
    "two values": (PLAIN.replace('"ADD"', '"ADD", "operation": "KILL"'), "INVALID_JSON"),
    "not a number": (PLAIN.replace('"Cache"', "NaN"), "INVALID_JSON"),
    "operation": (PLAIN.replace("ADD", "DELETE"), "INVALID_OPERATION"),
    "section": (PLAIN.replace("hypothesis_slate", "memo"), "INVALID_SECTION"),
    "no target": (PLAIN.replace("ADD", "EDIT"), "MISSING_TARGET"),
    "unknown target": (PLAIN.replace('"ADD"', '"EDIT", "target_id": "H9"'), "INVALID_TARGET"),
    "no reason": ('{"operation": "KILL", "section": "tests", "target_id": "T1", "payload": {}}', "MISSING_REASON"),
    "kill the thread": ('{"operation": "KILL", "section": "research_thread", "payload": {}}', "INVALID_TARGET"),
    "empty": ('{"operation": "ADD", "section": "tests", "payload": {"status": "untested"}}', "EMPTY_PAYLOAD"),
    "placeholders": (PLAIN.replace("Cache", "…").replace("It misses.", "<your claim>"), "EMPTY_PAYLOAD"),
    "payload type": ('{"operation": "ADD", "section": "tests", "payload": [1]}', "INVALID_PAYLOAD"),
    "too deep": (PLAIN.replace('"Cache"', "[" * 70 + "]" * 70), "TOO_DEEP"),
}
PACKINGS = {
    "fences": lambda *deltas: "".join(map(block, deltas)),
    "json fences": lambda *deltas: "".join(block(one, "json") for one in deltas),
    "lines": lambda *deltas: block("\n".join(deltas)),
    "array": lambda *deltas: block("[\n" + ",\n".join(deltas) + "\n]"),
    "wrapper": lambda *deltas: block('{"deltas": [\n' + ",\n".join(deltas) + "\n]}"),
}


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
@pytest.mark.parametrize(("bad", "code"), BAD.values(), ids=BAD)
def test_one_bad_delta_never_costs_the_good_ones(bad, code, pack):
    text = pack(GOOD.splitlines()[1], bad, OTHER.splitlines()[1])
    reading = read(text)
    assert names(reading) == ["disk", "clock"]
    [rejection] = reading.rejections
    assert rejection.code == code
    assert rejection.fix
    assert text.splitlines()[rejection.line - 1].startswith(bad)


@pytest.mark.parametrize(
    "before",
    [
        f"```delta\n{PRETTY[:-30]}\n",
        "```python\nprint(1)\n",
        "```\n\nA stray fence.\n",
        "<!-- left open\n",
        "[\n\n",
        "Run this: ```sh\nmake\n```\nand then\n",
        "A title\n~~~~~~~\nText.\n",
        ":::tip\nText.\n",
        f"```text\nAn example:\n{OTHER}Now mine.\n",
    ],
)
def test_something_left_open_does_not_swallow_the_next_delta(before):
    assert names(read(before + GOOD)) == ["disk"]


@pytest.mark.parametrize("after", [f"> {PLAIN}\n", f"\n> {PLAIN}\n```\n", f"Unlike `{PLAIN}`, {{this}} is mine.\n"])
def test_prose_after_a_fence_left_open_is_prose(after):
    reading = read(GOOD.removesuffix("```\n") + after)
    assert (names(reading), reading.rejections) == (["disk"], [])


def test_a_longer_fence_holds_shorter_ones_or_ends_at_one():
    inner = block(PLAIN.replace("It misses.", "Run:\n```sh\nmake\n```\ntwice"), run="````")
    assert read(inner).deltas[0].payload["claim"] == "Run:\n```sh\nmake\n```\ntwice"
    assert names(read(f"````delta\n{PLAIN}\n```\nNext.\n{GOOD}")) == ["Cache", "disk"]


def test_outcomes_beside_the_condition_and_a_name_beside_the_target():
    text = GOOD + fence("ADD", "predictions", condition="Warm", H1="up") + fence("KILL", None, "H1: disk", reason="No.")
    _, prediction, kill = read(text).deltas
    assert (prediction.payload["predictions"], kill.target) == ({"H1": "up"}, "H1")


def test_no_prefix_of_a_delta_applies():
    whole = f"```delta\n{PRETTY}"
    assert not any(read(whole[:end]).deltas for end in range(len(whole)))


def test_a_delta_in_yaml_is_rejected_and_not_passed_over():
    reading = read(GOOD + block("operation: ADD\nsection: hypothesis_slate", "yaml"))
    assert (names(reading), codes(reading.rejections)) == (["disk"], ["INVALID_JSON"])


EXAMPLES = {
    "quotation": "".join(f"> {line}\n" for line in block(PRETTY).splitlines()),
    "quoted bare": f"> {PLAIN}\n",
    "markdown fence": block(block(PLAIN), "markdown", "````"),
    "fence of the same length": block(block(PLAIN), "text"),
    "source code": block(f"delta = {PLAIN}", "python"),
    "code span": f"Write `{PLAIN}` to add one.\n",
    "fence in a code span": f"Write `` ```delta {PLAIN}``` `` to add one.\n",
    "quotation marks": f'You said "{block(PLAIN).rstrip()}" before.\n',
    "html comment": f"<!--\n{block(PLAIN)}-->\n",
    "example tag": f"<example>\n{block(PLAIN)}</example>\n",
    "thinking": f"<thinking>\nPerhaps:\n{block(PLAIN)}</thinking>\n",
}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_never_applies(example):
    assert names(read(f"{example}\n{GOOD}")) == ["disk"]
    assert codes(read(example, expected=True).rejections) in (["ONLY_EXAMPLES"], ["NO_DELTAS"])


def test_a_delta_inside_a_payload_is_only_data():
    reading = read(hypothesis("disk", notes=block(PLAIN), more=[json.loads(PLAIN)]).replace("}}\n", "},}\n"))
    assert (names(reading), reading.rejections) == (["disk"], [])


def test_a_prompts_example_is_known_however_it_is_respelled():
    reading = read(block(PRETTY.replace("ADD", "add"), "json") + GOOD, examples=digests_in(block(PLAIN)))
    assert (names(reading), codes(reading.repairs)) == (["disk"], ["EXAMPLE"])


@pytest.mark.parametrize(
    "talk",
    [
        "I will send a ```delta fence later.",
        "The fence opens with ```delta\nand then the JSON follows.",
        block('{"action": "resize", "section": "header"}', "json"),
        block('{"action": "update", "section": "header", "data": {}}', "json"),
        block('{"op": "move", "section": 3, ...}', "json"),
        block("operation: backup\nsection: 4", "yaml"),
    ],
)
def test_plain_talk_is_never_rejected(talk):
    reading = read(talk)
    assert (reading.deltas, reading.rejections) == ([], [])


def test_a_reply_that_should_hold_deltas_is_rejected_unless_it_passes():
    [prose] = read("Well.\n\nDELTA[test]: time it", expected=True).rejections
    assert (prose.code, prose.line, "```delta" in prose.fix) == ("PROSE_DELTA", 3, True)
    assert codes(read("Sounds good.", expected=True).rejections) == ["NO_DELTAS"]
    passing = read("I agree.\n\n**NO DELTAS**\n", expected=True)
    assert (passing.passed, passing.rejections) == (True, [])


@pytest.mark.parametrize(
    ("subject", "attempt"),
    [("DELTA[x]: a", True), ("re: KICKOFF: a", True), ("Re: ROUND 2: a", True), ("QUESTION: a delta?", False)],
)
def test_subjects_that_promise_deltas(subject, attempt):
    assert looks_like_attempt(subject, "text") is attempt


def test_a_repeat_applies_once():
    reading = read(GOOD + GOOD)
    assert (names(reading), codes(reading.repairs)) == (["disk"], ["REPEATED"])


def test_the_limit_on_deltas():
    many = [hypothesis(f"n{number}") for number in range(1001)]
    assert len(read("".join(many[:1000])).deltas) == 1000
    over = read("".join(many))
    assert (over.deltas, codes(over.rejections)) == ([], ["TOO_MANY_DELTAS"])
    assert "1,000" in over.rejections[0].message


def test_payloads_are_typed_and_what_is_unknown_is_kept():
    text = fence("ADD", "tests", name="a", potency={"x": 1}, score={"LR": "2", "cost": 9}, if_H001="up", colour=[1])
    assert read(text).deltas[0].payload == {
        "name": "a",
        "potency_check": {"x": 1},
        "score": {"likelihood_ratio": 2, "cost": 9},
        "expected_outcomes": {"H1": "up"},
        "colour": [1],
    }


def test_a_kill_finds_its_reason_and_section():
    kill = '{"operation": "KILL", "target_id": "H1", "payload": {}, "reason": "Refuted."}'
    last = read(GOOD + block(kill, "json")).deltas[-1]
    assert (last.operation, last.section, last.payload) == ("KILL", "hypothesis_slate", {"reason": "Refuted."})


def test_a_vast_item_is_kept_but_takes_no_edits():
    vast = fence("ADD", "hypothesis_slate", name="Vast", anchors=[f"§{number}" for number in range(2000)])
    edit, kill = (
        fence("EDIT", "hypothesis_slate", "H1", anchors=["§0"]),
        fence("KILL", "hypothesis_slate", "H1", reason="Big."),
    )
    reading = read_message(vast + edit + kill, Setting())
    assert [delta.operation for delta in reading.deltas] == ["ADD", "KILL"]
    assert [rejection.code for rejection in reading.rejections] == ["ITEM_TOO_LARGE"]


@pytest.mark.parametrize(
    ("written", "read"),
    [(r"\alpha \gamma", r"\alpha \gamma"), (r"a\n\@b", "a\n\\@b"), (r"\alpha \times", None), (r"C:\new\dir", None)],
)
def test_a_stray_backslash_is_kept_only_where_it_has_one_meaning(written, read):
    reading = read_message(fence("ADD", "hypothesis_slate", claim="TEXT").replace("TEXT", written), Setting())
    assert [delta.payload["claim"] for delta in reading.deltas] == ([read] if read else [])
    assert [rejection.code for rejection in reading.rejections] == ([] if read else ["INVALID_JSON"])


def test_a_prose_delta_after_a_good_one_is_rejected_but_a_caption_is_not():
    body = f"DELTA[hypothesis]: one\n{fence('ADD', 'hypothesis_slate', claim='So.')}DELTA[test]: in prose\n"
    reading = read_message(body, Setting())
    assert (len(reading.deltas), [(one.code, one.line) for one in reading.rejections]) == (1, [("PROSE_DELTA", 5)])
