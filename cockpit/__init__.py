"""Brenner Cockpit. This is an application: script it through the `cockpit` command, not these modules."""

import os
import sys

__all__ = ["__version__"]
__version__ = "0.2.0"


def leave_ascii() -> None:
    """In an ASCII locale Python can't name a file with an accent, so the process starts again in UTF-8 mode."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
