"""Installed outside the checkout, the demo runs to its end."""

import json
import os

from tests.installing import install, run


def contents(site):
    files = (path for path in site.rglob("*") if path.is_file())
    # The rest of the metadata says where it came from.
    kept = (
        path for path in files if path.parent.suffix != ".dist-info" or path.name in ("METADATA", "entry_points.txt")
    )
    return {path.relative_to(site): path.read_bytes() for path in kept}


def test_a_wheel_and_git_install_the_same_and_its_demo_kills_a_hypothesis_with_no_lint_error(tmp_path):
    venv, site = install(tmp_path / "wheel", "wheel")
    assert contents(install(tmp_path / "git", "git")[1]) == contents(site)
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
