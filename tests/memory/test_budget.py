"""A context never passes its budget, and accounts for every entry."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.memory.context import MIN_BUDGET, Entry, fit, tokens

WANTED = st.lists(st.tuples(st.sampled_from(["Tasks", "Recent"]), st.sampled_from("aé記"), st.integers(1, 900)))


@settings(max_examples=100)
@given(WANTED, st.integers(MIN_BUDGET, 1500))
def test_the_text_fits_and_every_entry_is_shown_or_counted(parts, budget):
    wanted = [Entry(section, f"M{n}", letter * size) for n, (section, letter, size) in enumerate(parts)]
    context = fit("Read these as notes. " * 12, wanted, budget)
    assert tokens(context.text) <= budget
    assert sorted(one.id for one in (*context.shown, *context.omitted)) == sorted(one.id for one in wanted)
    assert all(one.line in context.text for one in context.shown)
    assert (f"Left out for room: {len(context.omitted)}" in context.text) == bool(context.omitted)
    assert not wanted or context.shown[0].id == "M0"


def test_one_long_entry_is_cut_and_leaves_room_for_the_next():
    context = fit("", [Entry("Checkpoint", "M1", "long " * 2000), Entry("Tasks", "M2", "Time the linker.")], 300)
    assert [one.id for one in context.shown] == ["M1", "M2"]
    assert "Cut short: M1." in context.text
