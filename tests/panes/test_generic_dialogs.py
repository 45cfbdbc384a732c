"""Dialogs that any program may show, under the `generic` profile."""

import pytest

from cockpit.lab.profiles import Profiles
from panes.classify import classify
from panes.screen import Screen


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        ("Allow this command?\n❯ Yes\n  No", "blocked"),
        ("Allow this command?\n  Yes\n❯ No", "blocked"),
        ("Run shell command? (Y)es/(N)o/(D)on't ask again [Yes]: ", "blocked"),
        ("Are you sure you want to continue connecting (yes/no/[fingerprint])? ", "blocked"),
        ("Press Enter to approve rm -rf, or Esc to cancel", "blocked"),
        ("Overwrite? [y/N] ", "blocked"),
        ("Shall I go on?\n> yes\nDone.\n> ", "idle"),
        ("It asked (y/n) earlier.\n> ", "idle"),
    ],
)
def test_a_question_at_the_foot_of_the_screen_is_a_dialog(ending, state):
    assert classify(Profiles().get("generic"), Screen(f"Some output.\n{ending}\n\n")).state == state
