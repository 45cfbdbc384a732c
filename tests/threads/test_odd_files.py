"""Files as other editors and terminals save them."""

import pytest

from cockpit.protocol import front_matter
from cockpit.threads.sending import subject_line


def test_a_subject_is_the_first_line_whatever_ends_or_colours_it():
    assert subject_line("\x1b[32mFirst\x1b[0m\rSecond") == "First"


def test_a_template_is_found_with_its_extension_in_capitals(lab, cockpit):
    (folder := lab.folder / "templates").mkdir(exist_ok=True)
    (folder / "kickoff.MD").write_text("Our own words.\n")
    assert "Our own words." in cockpit("prompt", "compose", "--question", "Why?").out


def test_front_matter_too_deep_to_parse_names_the_limit():
    with pytest.raises(ValueError, match="limit of 64"):
        front_matter.split('---json\n{"a": ' + "[" * 20_000 + "\n---\n")
