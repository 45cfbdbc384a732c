import json
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.errors import CockpitError
from cockpit.ledger.canonical import canonical_json
from cockpit.protocol.document import Document
from cockpit.protocol.lint import Context, lint
from cockpit.protocol.parse import parse_artifact
from cockpit.protocol.reading import Setting, read_message
from cockpit.protocol.render import render
from tests.protocol.building import META, Group, sound_reply
from tests.protocol.hostile import HOSTILE, OPEN, hostile_text
from tests.protocol.strategies import replies, texts

PIECES = [*"{}[]:,\"'“”\\\n >", "```", "```delta\n", "~~~", "/*", "//", "<!--", "\ud800", "\\ud800", "1e999", "null"]


def built(messages):
    group = Group()
    for message in messages:
        group.say(message)
    return Document(META, group.artifact)


@st.composite
def damaged(draw, original):
    text = original
    for _ in range(draw(st.integers(1, 12))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(PIECES) | texts) + text[start + draw(st.integers(0, 30)) :]
    return text


@settings(max_examples=40)
@given(st.lists(replies, max_size=3))
def test_render_then_parse_loses_nothing(messages):
    document = built([sound_reply(), *messages])
    for text in (render(document), json.dumps(document.to_json())):
        parsed = parse_artifact(text)
        assert parsed.meta == META
        assert canonical_json(parsed.artifact.sections_json()) == canonical_json(document.artifact.sections_json())
    assert all(found.message for found in lint(document, Context(transcript={1})).violations)


@settings(max_examples=100)
@given(damaged(sound_reply()) | st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_no_text_crashes_the_reader(text):
    reading = read_message(text, Setting(expected=True))
    assert reading.deltas or reading.rejections or reading.passed
    assert canonical_json([delta.model_dump() for delta in reading.deltas])


SOUND = built([sound_reply()])


@settings(max_examples=60)
@given(damaged(render(SOUND)) | damaged(json.dumps(SOUND.to_json())))
def test_no_file_crashes_the_linter(text):
    with suppress(CockpitError):
        assert "IP-P03" in [found.id for found in lint(parse_artifact(text), Context()).violations]


def steps_to_read(text):
    """Lines of Python that run. Time inside a regular expression is for the benchmark to see."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        read_message(text, Setting(expected=True))
    finally:
        sys.settrace(earlier)
    return count


@pytest.mark.parametrize("piece", ["{run}\n", "{run}\n{{}}\nx\n"])
def test_ever_shorter_fences_do_not_each_cost_a_scan(piece):
    def text(count):
        return "".join(piece.format(run="~" * length) for length in range(count + 3, 3, -1)) + "x\n" * 20 * count

    assert steps_to_read(text(80)) < 4.5 * steps_to_read(text(20))


@pytest.mark.parametrize("name", HOSTILE)
def test_work_grows_in_step_with_the_text(name):
    assert steps_to_read(hostile_text(name, 8000)) < 4.5 * steps_to_read(hostile_text(name, 2000))


def test_hopeless_nesting_is_refused_without_reading_to_its_end():
    deep, deeper = (steps_to_read(OPEN + "[" * depth + "]" * depth + "}\n```\n") for depth in (2000, 8000))
    assert deeper < 1.1 * deep
