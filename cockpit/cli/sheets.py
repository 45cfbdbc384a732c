"""An instrument's answer."""

import shutil
from typing import Any

from cockpit.cli.framework import Answer
from cockpit.threads.sheet import Sheet


def sheet_answer(data: Any, sheet: Sheet) -> Answer:
    return Answer(data, sheet.text(max(60, min(110, shutil.get_terminal_size((110, 24)).columns))))
