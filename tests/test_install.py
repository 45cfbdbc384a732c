"""Installed outside the checkout, the demo runs to its end."""

import json
import os

import pytest

from tests.installing import install, run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo_kills_a_hypothesis_with_no_lint_error(tmp_path, source):
    venv, site = install(tmp_path, source)
    status = json.loads(
        run(venv / "bin/cockpit", "demo", "--no-ui", "--json", env=os.environ | {"TMPDIR": str(tmp_path)})
    )
    assert (status["funnel"]["killed"], status["lint"]["errors"], status["round"]) == (1, 0, 2)
    assert all(agent["scripted"] and agent["state"] == "dead" for agent in status["agents"])
    shipped = (
        "from cockpit.tui.looks.preferences import Preferences as P; "
        "p = P(None, {}); print(len(p.themes), len(p.layouts))"
    )
    assert run(venv / "bin/python", "-c", f"import cockpit; print(cockpit.__file__); {shipped}").split() == [
        str(site / "cockpit/__init__.py"),
        "4",
        "5",
    ]
