import pytest

from cockpit.instruments.debates import FORMATS, MARKS, STAGES, schedule
from cockpit.instruments.speeches import MOST_MARKS, Mark, read_speech

OBJECTION = Mark("objection", "The key is stable.", "", "serious", "Two logs agree.")


@pytest.mark.parametrize(
    "text",
    [
        "OBJECTION (serious): The key is stable.\nEVIDENCE: Two logs agree.",
        "So.\r\n- **Objection (Serious):** The key\r\n  is stable.\r\n- **Evidence**: Two logs agree.\r\n\r\nBye.",
        "1. objection 1 [serious]: The key is stable.\n\n   evidence: Two logs agree.\nNO DELTAS",
        "### Objection (serious):\n\nThe key is stable.\n\nEVIDENCE: Two logs agree.",
        "```\nOBJECTION (serious): The key is stable.\nEVIDENCE: Two logs agree.\n```",
    ],
)
def test_a_mark_is_read_however_it_is_dressed(text):
    assert read_speech(text) == [OBJECTION]


def test_a_mark_names_its_item_before_the_colon_only():
    said = read_speech("Answer to c2: H1 survives.\nCONCEDE C3:\nWITHDRAW C4: Fine.\nPOINT: C1 is moot.")
    assert [(mark.kind, mark.about) for mark in said] == [
        ("answer", "C2"),
        ("concession", "C3"),
        ("concession", "C4"),
        ("point", ""),
    ]


def test_quotations_code_prose_and_the_prompts_own_forms_are_not_marks():
    text = "> OBJECTION: theirs\n```python\npoint: int\n```\nMy objection is: none\nPointless: yes\nOBJECTION: none.\n"
    assert read_speech(text + "\n".join(MARKS.values())) == []


def test_a_flood_is_bounded():
    said = read_speech("".join(f"POINT: {n} {'x' * 3000}\n" for n in range(100)) + "ANSWER" + " " * 100_000)
    assert (len(said), len(said[0].text)) == (MOST_MARKS, 2000)


def test_the_formats_order_their_turns():
    def stages(name, positions=("a", "b", "judge")):
        found = schedule(FORMATS[name], 2, positions)
        assert all(stage in STAGES for _, _, stage in found)
        return " ".join(f"{number}{'ABJ'[seat]}" for number, seat, _ in found)

    assert stages("oxford_style") == "1A 1B 2A 2B 3J"
    assert stages("socratic") == "1A 1B 2A 2B 3A 3J"
    assert stages("steelman_contest", ("a", "b")) == "1A 1B 2A 2B"
