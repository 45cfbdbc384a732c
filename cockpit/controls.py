"""The characters by which outside text could drive a terminal, reorder a line or fail to be written."""

import re

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
CONTROL = re.compile(f"[{_CONTROLS}]")
# Where the cockpit lays out the line itself, the marks of direction go too.
CONTROL_OR_MARK = re.compile(f"[{_CONTROLS}\u061c\u200e\u200f]")
