"""Keeps pydantic from looking for plugins. The cockpit uses none, and the search is a fifteenth of most commands.

Pydantic's own switch is an environment variable, which agents and experiments would inherit.
"""

import sys

_LOADER = "pydantic.plugin._loader"


def turn_off() -> None:
    def from_the_real_one(name: str) -> object:
        """In case a later pydantic wants more of it."""
        import importlib

        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(_LOADER) is stand_in:
            del sys.modules[_LOADER]
        return getattr(importlib.import_module(_LOADER), name)

    stand_in = type(sys)(_LOADER)
    vars(stand_in).update(get_plugins=tuple, __getattr__=from_the_real_one)
    sys.modules.setdefault(_LOADER, stand_in)
