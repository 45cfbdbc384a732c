"""Replies with awkward values, for the property tests."""

import json

from hypothesis import strategies as st

from cockpit.protocol.lifecycle import LIFECYCLES
from cockpit.protocol.schema import SECTIONS

_AWKWARD = [*'\n\r\t |,:`*~—\\\x1b\u2028é("', "\n\n", "- ", "### H1", "**Claim**: ", "---", "<br/>", "true", "H1", "a"]
_AWKWARD += ["inference", "[KILLED]", " (Third Alternative)", " (Score: 3/12)", "`json 1`", "If H1", "None registered."]
texts = st.lists(st.sampled_from(_AWKWARD), max_size=4).map("".join) | st.text(max_size=8)
_keys = st.sampled_from(["H1", "H2", "H9", "cost", "exit_code", "summary"]) | texts
_leaves = texts | st.booleans() | st.integers(-1, 4) | st.none() | st.just(0.5)
_values = texts | st.recursive(
    _leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_keys, inner, max_size=3), max_leaves=4
)


@st.composite
def _delta(draw):
    section = draw(st.sampled_from(list(SECTIONS.values())))
    payload = draw(st.dictionaries(st.sampled_from([*section.fields, "reason"]) | texts, _values, max_size=4))
    if section.state and draw(st.booleans()):
        payload[section.state] = draw(st.sampled_from(LIFECYCLES[section.name].states))
    delta = {
        "operation": draw(st.sampled_from(["ADD", "EDIT", "EDIT", "KILL"])),
        "section": section.name,
        "target_id": f"{section.prefix}{draw(st.integers(1, 3))}",
        "payload": payload | {"replace": draw(st.booleans())},
        "rationale": "Because.",
    }
    return f"```delta\n{json.dumps(delta)}\n```\n"


replies = st.lists(_delta(), min_size=1, max_size=4).map("".join)
