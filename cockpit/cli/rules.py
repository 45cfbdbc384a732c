"""`cockpit rules`. Its commands are declared in the order of the loop."""

from cockpit.cli import rules_learning as rules_learning  # isort: skip
from cockpit.cli import rules_releasing as rules_releasing  # isort: skip
from cockpit.cli import rules_signing as rules_signing  # isort: skip
