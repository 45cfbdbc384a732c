"""`python -m cockpit.supervisor.start LAB`: what the restarter runs to start a supervisor, if one is still needed."""

import sys
from pathlib import Path

from cockpit import collector, leave_ascii

leave_ascii()
collector.pause()

from cockpit.agents import supervision  # noqa: E402
from cockpit.lab.lab import Lab  # noqa: E402

supervision.ensure_running(Lab(Path(sys.argv[1])))
